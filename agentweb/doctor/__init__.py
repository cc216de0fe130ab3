"""`agentweb doctor`. It runs without the server and without Django, since either may be what is broken."""
