"""The command line. Sending a command imports only the standard library, because agents do it in a loop."""
