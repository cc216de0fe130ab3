"""On a worker: one reader for each device and topic, running only while some page keeps asking for it."""

import threading
import time
from collections.abc import Collection
from typing import Any, ClassVar

from django.db import connection

from agentweb.core import events
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.errors import Code, CommandError
from agentweb.core.replies import explain
from devices.fleet.phone import Phone

# A viewer that is not heard from for this long is dropped, so nothing outlives a dead web process.
INTEREST_LASTS_S = 6.0
# Asking after an absent device costs nothing. Starting the automation server again does.
_RETRY_OFFLINE_S = 0.5
_RETRY_S = 4.0


class Feed:
    """Viewers are channel names. Subclasses read the device in `follow`, for as long as it is `wanted`."""

    topic: ClassVar[str]

    def __init__(self, phone: Phone) -> None:
        self.phone = phone
        self.lock = threading.RLock()
        self._woken = threading.Event()
        # When each viewer is dropped, unless it renews.
        self.viewers: dict[str, float] = {}
        self.thread: threading.Thread | None = None
        self._fault: dict[str, Any] | None = None

    def follow(self) -> None:
        raise NotImplementedError

    def story_so_far(self) -> dict[str, Any] | None:
        """What a viewer that joins now has missed."""
        return None

    def forget(self) -> None:
        """Drops what has been read. It is called before each `follow`, and after the last."""

    def failed(self, error: CommandError) -> float:
        """Tells the viewers that `follow` has failed, and returns the seconds until the next attempt."""
        if (news := {"fault": error.as_json()}) != self._fault:
            self.tell(news)
        return _RETRY_OFFLINE_S if error.code is Code.DEVICE_OFFLINE else _RETRY_S

    def ended(self) -> None:
        """Called when the last viewer has gone."""
        self._fault = None

    def renew(self, viewer: str, for_s: float = INTEREST_LASTS_S) -> None:
        with self.lock:
            if viewer not in self.viewers and (missed := self._fault or self.story_so_far()):
                self._send([viewer], missed)
            self.viewers[viewer] = time.monotonic() + for_s
            if not self.thread:
                self.thread = threading.Thread(target=self._run, name=f"{self.topic}-feed", daemon=True)
                self.thread.start()

    def drop(self, viewer: str) -> None:
        with self.lock:
            if self.viewers.pop(viewer, None) and not self.viewers:
                self.wake()

    def wake(self) -> None:
        self._woken.set()

    def doze(self, seconds: float) -> None:
        if self._woken.wait(seconds):
            self._woken.clear()

    @property
    def wanted(self) -> bool:
        with self.lock:
            now = time.monotonic()
            self.viewers = {viewer: until for viewer, until in self.viewers.items() if until > now}
            return bool(self.viewers)

    def tell(self, news: dict[str, Any]) -> None:
        with self.lock:
            self._fault = news if "fault" in news else None
            self._send(self.viewers, news)

    def _send(self, viewers: Collection[str], news: dict[str, Any]) -> None:
        for viewer in viewers:
            events.send(viewer, {"type": f"{self.topic}.read", **news})

    def _run(self) -> None:
        while self._goes_on():
            try:
                self.follow()
            except Exception as fault:
                time.sleep(self.failed(explain(fault, new_diagnostic_id())))
        connection.close()

    def _goes_on(self) -> bool:
        with self.lock:
            self.forget()
            if not self.wanted:
                self.thread = None
                self.ended()
            return self.thread is not None
