"""The one process that serves the web and runs the worker."""
