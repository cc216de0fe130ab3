"""The pages on which a team reviews traces and failures."""
