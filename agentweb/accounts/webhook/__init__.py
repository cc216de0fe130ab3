"""Tells a team's chat of each new failure."""
