"""What every layer shares: errors, verdicts, permissions, the command table and dispatch."""
