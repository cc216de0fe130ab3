"""Views, windows and their pictures."""
