"""Backups: one zip of rows and files, the same for SQLite and for Postgres."""
