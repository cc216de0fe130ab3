"""Maestro's flows and workspaces: their YAML, their commands and their JavaScript."""
