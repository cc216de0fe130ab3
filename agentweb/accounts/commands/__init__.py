"""Importing this fills the command table."""

from agentweb.accounts.commands import audit, shares, tokens, users, webhooks

__all__ = ["audit", "shares", "tokens", "users", "webhooks"]
