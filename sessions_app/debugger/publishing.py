"""Takes the debugger's events to the trace and to open pages, on a thread that the app never waits for."""

import threading
from collections import deque

from django.db import connection

from agentweb.core import events
from devices.debugger.journal import FREQUENT, Json
from devices.debugger.show.text import event_lines
from sessions_app.session.live import LiveSession
from traces.recording.recorder import record_event

_SHORTEST_INTERVAL_S = 0.05
_RECORDED_IN_FULL = 10
_MAX_UNRECORDED = 1000


def debugger_group(session_id: str) -> str:
    return f"debugger.{session_id}"


def tell_pages(session_id: str) -> None:
    events.broadcast(debugger_group(session_id), {"type": "debugger.changed"})


def is_recorded(count: int) -> bool:
    """The first ten times, then the 20th, 50th, 100th and so on: a day at 200 a second is 29 rows."""
    return count <= _RECORDED_IN_FULL or str(count).rstrip("0") in ("1", "2", "5")


class Publisher:
    def __init__(self, session: LiveSession) -> None:
        self._session = session
        self._unrecorded: deque[Json] = deque(maxlen=_MAX_UNRECORDED)
        self._has_news = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="debugger-news", daemon=True)
        self._thread.start()

    def note(self, event: Json) -> None:
        if event["type"] not in FREQUENT or is_recorded(event.get("hit_count") or event["error_count"]):
            self._unrecorded.append(
                event | ({"message": event["message"].to_keep} if "message" in event else {})
            )
        self.touch()

    def touch(self) -> None:
        self._has_news.set()

    def close(self) -> None:
        self._closed.set()
        self.touch()
        self._thread.join()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._has_news.wait()
            self._has_news.clear()
            is_last = self._closed.is_set()
            tell_pages(self._session.id)
            while self._unrecorded:
                event = self._unrecorded.popleft()
                record_event(self._session.trace_id, event["type"], event_lines(event)[0], event)
            if self._closed.wait(_SHORTEST_INTERVAL_S):
                self.touch()
        connection.close()
