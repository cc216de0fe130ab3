"""The pages of accounts. Those that are not about a password change things through the commands."""
