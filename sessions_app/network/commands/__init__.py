from sessions_app.network.commands import capturing, checks, reading, stubs

__all__ = ["capturing", "checks", "reading", "stubs"]
