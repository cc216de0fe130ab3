"""What happened: each step of a session, and the files that it left."""
