"""The pages in which people watch devices and sessions."""
