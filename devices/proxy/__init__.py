"""mitmproxy as a separate process, and the way from a device to it."""
