"""HTTP and websockets: who is let in, and the REST API."""
