"""What the reliability commands share: their text, and the keeping of their files."""
