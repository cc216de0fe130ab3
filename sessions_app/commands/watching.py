"""What the dashboard asks of a device."""
