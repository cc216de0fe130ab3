"""Finished traces: archives, exports, comparison and retention."""
