"""Django's Postgres backend, for a process with many more threads than it may have connections."""
