"""The fixed rules for what is never stored: credentials that are known by their name or their place."""

import re
from collections.abc import Callable
from typing import Any

MASK = "***REDACTED***"

_NAMES = r"token|secret|password|authorization|api[_-]?key|credential|private[_-]?key"
_SECRET_NAME = re.compile(_NAMES, re.IGNORECASE)
_RULES = [
    re.compile(r"(\bBearer +)[^\s\"']+", re.IGNORECASE),
    re.compile(r"(Authorization\W{1,6}Basic +)[^\s\"']+", re.IGNORECASE),
    # "Basic plan" is a label, so the word must not read as one.
    re.compile(r"(\b(?i:Basic) +)(?![A-Z]?[a-z]+\b(?![=+/]))[A-Za-z0-9+/=_-]{4,}"),
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    re.compile(r"([?&#](?:code|sig|signature)=)[^\s&#\"']+", re.IGNORECASE),
    re.compile(rf"((?:{_NAMES})[\w.-]{{0,40}}=)[^\s&#\"']+", re.IGNORECASE),
]
# Our own words and ids, which a password such as "error" must not change.
_FIXED_FIELDS = frozenset(["status", "verdict", "session_id", "diagnostic_id", "file", "command"])
_NOT_A_TOKEN = "token_usage_estimate"

# One for each device whose secrets this process knows.
secret_maskers: list[Callable[[str], str]] = []


def redact_text(text: str) -> str:
    lowered = text.lower()
    if "=" in text or "://" in text or "bearer " in lowered or "basic " in lowered:
        for rule in _RULES:
            text = rule.sub(rf"\1{MASK}", text)
    return text


def mask_everything_known(text: str) -> str:
    """For text that is about no one device, such as a comment or a line of the request log."""
    for mask in list(secret_maskers):
        text = mask(text)
    return redact_text(text)


def redact_json(value: Any, mask: Callable[[str], str] = redact_text) -> Any:
    """Masks the values whose name marks them as secret, and passes all other text through `mask`."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list | tuple):
        return [redact_json(item, mask) for item in value]
    if not isinstance(value, dict):
        return value
    masked = {}
    for key, item in value.items():
        name = _name_of(value) if key in ("value", "result") else str(key)
        if _SECRET_NAME.search(name) and name != _NOT_A_TOKEN and not isinstance(item, bool | None):
            item = MASK
        elif not (key in _FIXED_FIELDS and isinstance(item, str) and _is_ours(item)):
            item = redact_json(item, mask)
        masked[key if str(key).isidentifier() else mask(str(key))] = item
    return masked


def _name_of(entry: dict[Any, Any]) -> str:
    """A debugger's variable, map entry or expression has its name beside its value."""
    names = (entry.get(field) for field in ("name", "key", "variable_path", "expression"))
    return next((name for name in names if isinstance(name, str)), "")


def _is_ours(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z -]{1,30}|(?:s-)?[0-9a-f]{8,64}[.a-z-]*", text))
