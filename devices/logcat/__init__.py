"""A device's log: reading it, filtering it, and watching it for crashes."""
