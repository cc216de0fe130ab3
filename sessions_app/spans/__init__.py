"""Measuring a span: replays of the flow that owns it, each tied to its own line in the log."""
