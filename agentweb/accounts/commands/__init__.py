"""Importing this fills the command table."""

from agentweb.accounts.commands import access, audit, shares, tokens, users, webhooks

__all__ = ["access", "audit", "shares", "tokens", "users", "webhooks"]
