"""Reads the pages of WebViews through DevTools, into the dump of the screen."""
