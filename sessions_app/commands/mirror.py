"""A person's input in the mirror."""
