"""Pure functions from what a device prints to what it means."""
