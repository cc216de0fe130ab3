"""Running a server: the team's file store, probes, metrics, logs and backups."""
