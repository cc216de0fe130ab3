"""JDWP as bytes: packets, their fields, and one connection."""
