"""The state of the phone, and what input does to it."""
