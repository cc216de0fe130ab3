"""The uiautomator2 server, as its jar behaves."""
