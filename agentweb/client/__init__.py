"""Drive an Android device from Python. docs/python.md is the manual; `__all__` is what is public."""

from agentweb.client.calling import Client, Session
from agentweb.client.errors import Error, Failed, InvalidRequest, Undetermined

__all__ = ["Client", "Error", "Failed", "InvalidRequest", "Session", "Undetermined"]
