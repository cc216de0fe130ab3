"""The way to a device: the adb server, shell commands and the automation server."""
