"""What a device can tell of an app's health, and the long work of recording it."""
