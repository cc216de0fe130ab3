"""Bundles, the signatures that group them, and the inbox."""
