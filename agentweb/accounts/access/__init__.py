"""Who may come in: people, tokens, invitations and shared links."""
