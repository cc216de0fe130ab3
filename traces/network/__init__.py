"""The requests that a device's apps made: masked, stored with their steps, and exported."""
