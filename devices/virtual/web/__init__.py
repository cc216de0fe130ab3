"""WebViews, whose pages run in a Chromium of the host."""
