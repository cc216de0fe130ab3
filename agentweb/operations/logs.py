"""The formats of the server's log. Django builds these before its apps are loaded."""

import json
import logging
import traceback
from datetime import UTC, datetime

from django.conf import settings

from agentweb.core import request_log
from agentweb.core.calls import current_diagnostic_id
from agentweb.core.redaction import mask_everything_known

# Their messages are about reaching a service, and quote no request.
_TELLING_FAULTS = ("OperationalError", "InterfaceError", "ConnectionError", "TimeoutError")
_LONGEST_CHAIN = 8
_REPEAT_AFTER_S = 10


def _message(record: logging.LogRecord) -> str:
    message = record.getMessage()
    # Django names the path of a request that failed.
    if path := getattr(getattr(record, "request", None), "path", None):
        message = f"{request_log.loggable_path(path)} failed: {message.partition(':')[0]}"
    return mask_everything_known(message)


def _traceback(record: logging.LogRecord) -> str | None:
    fault = record.exc_info[1] if record.exc_info else None
    if fault is None:
        return None
    knows_secrets = not settings.TEAM or settings.IS_WORKER
    lines = traceback.format_exception(fault) if knows_secrets else _without_messages(fault)
    return mask_everything_known("".join(lines)).rstrip()


def _without_messages(fault: BaseException | None) -> list[str]:
    """Leaves out exceptions' messages. They may quote a secret, which a web process cannot mask."""
    lines: list[str] = []
    for _ in range(_LONGEST_CHAIN):
        if fault is None:
            break
        kind = type(fault)
        said = str(fault) if kind.__name__ in _TELLING_FAULTS else getattr(fault, "strerror", None)
        summary = f"{kind.__module__}.{kind.__qualname__}{f': {said}' if said else ''}\n"
        frames = traceback.format_tb(fault.__traceback__)
        lines = ["Traceback (most recent call last):\n", *frames, summary, *lines]
        fault = fault.__cause__ or (None if fault.__suppress_context__ else fault.__context__)
    return lines


class NotTooOften(logging.Filter):
    """Limits repeats of a message. While Postgres is down, its pool logs many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._said_at: dict[object, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.created - self._said_at.get(record.msg, 0) < _REPEAT_AFTER_S:
            return False
        self._said_at[record.msg] = record.created
        return True


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        about = f" [{diagnostic_id}]" if (diagnostic_id := current_diagnostic_id.get()) else ""
        line = f"{self.formatTime(record)} {record.levelname} {record.name}{about}: {_message(record)}"
        return "\n".join(filter(None, [line, _traceback(record)]))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        origin = {"level": record.levelname, "logger": record.name}
        if record.name == request_log.NAME:
            # It is JSON already, and this is on the path of every command.
            return f"{json.dumps(origin)[:-1]}, {record.getMessage()[1:]}"
        entry = origin | {
            "diagnostic_id": current_diagnostic_id.get(),
            "timestamp": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "message": _message(record),
        }
        return json.dumps(entry | ({"exception": told} if (told := _traceback(record)) else {}))
