"""The command line. It starts on the standard library alone, because agents run it in a loop."""
