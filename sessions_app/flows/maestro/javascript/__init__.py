"""JavaScript, in a child process that can be ended."""
