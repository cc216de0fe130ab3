"""A report that needs no server. Nothing here uses the database, so the CLI can write one too."""
