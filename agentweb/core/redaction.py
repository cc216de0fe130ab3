"""The fixed rules for what is never stored: credentials that are known by their name or their place."""

import re
from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.conf import settings
from django.utils.module_loading import import_string

from agentweb.core.wording import MASK

_NAMES = r"token|secret|password|authorization|api[_-]?key|credential|private[_-]?key"
_SECRET_NAME = re.compile(_NAMES, re.IGNORECASE)
# A switch, or a flow's variable.
_NO_VALUE = r"(?:true|false|null|\$\{\w+\})"
_RULES = [
    re.compile(r"(\bBearer +)[^\s\"']+", re.IGNORECASE),
    re.compile(r"(Authorization\W{1,6}Basic +)[^\s\"']+", re.IGNORECASE),
    # "Basic plan" is a label, so the word must not read as one.
    re.compile(r"(\b(?i:Basic) +)(?![A-Z]?[a-z]+\b(?![=+/]))[A-Za-z0-9+/=_-]{4,}"),
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    re.compile(r"([?&#](?:code|sig|signature)=)[^\s&#\"']+", re.IGNORECASE),
    re.compile(rf"((?:{_NAMES})[\w.-]{{0,40}}=)(?!{_NO_VALUE}(?![^\s&#\"',;)}}]))[^\s&#\"']+", re.IGNORECASE),
]
# Our own words and ids, and the names of apps, which a password such as "error" must not change.
_OUR_WORDS = re.compile(r"[a-z -]{1,30}")
_OUR_ID = re.compile(r"(?:[a-z]{1,2}-)?[0-9a-f]{8,64}[.a-z-]*")
_CODE_NAME = re.compile(r"[\w$]*(?:\.[\w$]+)+")
_FIXED_FIELDS = {
    **dict.fromkeys(["status", "verdict", "command", "kind", "role", "text_result"], _OUR_WORDS),
    **dict.fromkeys(["session_id", "diagnostic_id", "trace_id", "bundle_id", "run_id", "file"], _OUR_ID),
    **dict.fromkeys(["package", "process", "activity", "class"], _CODE_NAME),
    "code": re.compile(r"ERR_[A-Z_]+"),
    "time": re.compile(r"\d\d-\d\d [\d:.]+"),
    "resource_id": re.compile(r"[\w.]+:id/\w+"),
    "ref": re.compile(r"id:\w+"),
}
_NOT_A_TOKEN = "token_usage_estimate"


def redact_text(text: str) -> str:
    lowered = text.lower()
    if "=" in text or "://" in text or "bearer " in lowered or "basic " in lowered:
        for rule in _RULES:
            text = rule.sub(rf"\1{MASK}", text)
    return text


def mask_everything_known(text: str) -> str:
    """For text that is about no one device, such as a comment or a line of the request log."""
    # Until Django has loaded its apps, no secret is known.
    if apps.ready:
        text = import_string(settings.SECRET_MASKER)(text)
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
        if _SECRET_NAME.search(name) and name != _NOT_A_TOKEN and not _is_switch(item):
            item = MASK
        elif not (isinstance(item, str) and key in _FIXED_FIELDS and _FIXED_FIELDS[key].fullmatch(item)):
            item = redact_json(item, mask)
        masked[key if str(key).isidentifier() else mask(str(key))] = item
    return masked


def _name_of(entry: dict[Any, Any]) -> str:
    """A debugger's variable, map entry or expression has its name beside its value."""
    names = (entry.get(field) for field in ("name", "key", "variable_path", "expression"))
    return next((name for name in names if isinstance(name, str)), "")


def _is_switch(value: object) -> bool:
    return isinstance(value, bool | None) or value in ("true", "false")
