"""Stored measurements of spans, and how two of them compare."""
