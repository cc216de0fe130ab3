"""Encrypts what goes through the broker, since a command's fields may hold typed text."""

import base64
import json
from functools import cache
from typing import Any

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


@cache
def _cipher() -> Fernet:
    key = salted_hmac("agentweb.broker", "sealing", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def seal(message: dict[str, Any]) -> str:
    return _cipher().encrypt(json.dumps(message).encode()).decode()


def unseal(sealed: str) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(_cipher().decrypt(sealed))
    return message
