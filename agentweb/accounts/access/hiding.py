"""Keeps the secret of an invitation or a shared link, which is in its path, out of the logs."""

import logging
import re

from agentweb.core.wording import MASK

_SECRET = re.compile(r"(?<![0-9a-f])[0-9a-f]{48}(?![0-9a-f])")
_LOGGERS_OF_PATHS = ("django.request", "django.security.csrf", "daphne.server")


def without_secrets(text: str) -> str:
    return _SECRET.sub(MASK, text)


def filter_logs() -> None:
    for name in _LOGGERS_OF_PATHS:
        logging.getLogger(name).addFilter(_hide)


def _hide(record: logging.LogRecord) -> bool:
    if _SECRET.search(message := record.getMessage()):
        record.msg, record.args = without_secrets(message), ()
        # The formatters take its path from there.
        vars(record).pop("request", None)
    return True
