"""The long-running processes: the server, a team's worker and the virtual phone."""
