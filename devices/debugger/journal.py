"""What has happened, kept until the caller asks."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

KEPT = 2000
STOPS = ("breakpoint_hit", "exception_hit")
# These come without anybody's doing, as often as the app likes.
FREQUENT = ("logpoint_hit", "breakpoint_condition_error")
_NOT_WORTH_WAKING_FOR = ("breakpoint_resolved", "exception_breakpoint_resolved", "breakpoint_pending")


def _is_news(event: Json) -> bool:
    """A stop that is over must not pass for the next one."""
    return event["type"] not in _NOT_WORTH_WAKING_FOR and not event.get("resumed")


class Journal:
    def __init__(self, on_event: Callable[[Json], None]) -> None:
        self.dropped = 0
        self._on_event = on_event
        self._events: deque[Json] = deque()
        self._log_hits: deque[Json] = deque(maxlen=KEPT)
        self._log_total = 0
        self._unreported: Json | None = None
        self._changed = threading.Condition()

    def add(self, kind: str, **fields: Any) -> Json:
        event = {"type": kind, "timestamp_ms": int(time.time() * 1000), **fields}
        with self._changed:
            if len(self._events) == KEPT:
                # A busy logpoint must not push out the stop that somebody is waiting for.
                del self._events[
                    next((n for n, old in enumerate(self._events) if old["type"] in FREQUENT), 0)
                ]
                self.dropped += 1
            self._events.append(event)
            if kind == "logpoint_hit":
                self._log_hits.append(event)
                self._log_total += 1
            elif kind in STOPS:
                self._unreported = event
            self._changed.notify_all()
        self._on_event(event)
        return event

    def events(self, *, drain: bool = False, limit: int = KEPT) -> tuple[list[Json], int]:
        """The newest ones or, when draining, the oldest, and how many there were."""
        with self._changed:
            held = len(self._events)
            if drain:
                return [self._events.popleft() for _ in range(min(limit, held))], held
            return list(self._events)[-limit:], held

    def log_hits(self) -> tuple[list[Json], int]:
        """Those that are kept, and how many there have been."""
        with self._changed:
            return list(self._log_hits), self._log_total

    def await_news(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: any(map(_is_news, self._events)), timeout_s)

    def take_unreported_stop(self, timeout_s: float = 0) -> Json | None:
        with self._changed:
            self._changed.wait_for(lambda: self._unreported, timeout_s)
            stop, self._unreported = self._unreported, None
            return stop
