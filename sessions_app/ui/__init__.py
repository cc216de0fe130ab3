"""Snapshots, actions, checks, settling and scrolling."""
