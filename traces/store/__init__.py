"""Files stored by content, with their uploads and downloads."""
