"""Changing a device: gestures, the clipboard, settings, files and packages."""
