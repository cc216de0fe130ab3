"""The skill that teaches a coding agent to use agentweb, and its installation."""
