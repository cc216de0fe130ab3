"""Reads the words that only pixels show, into the dump of the screen."""
