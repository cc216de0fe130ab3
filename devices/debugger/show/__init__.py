"""Values, stacks and events as a caller sees them."""
