"""Running flows on a device, and what is kept of each run."""
