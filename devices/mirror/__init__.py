"""The mirror on the worker: one capture per device, and a person's input."""
