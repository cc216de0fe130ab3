"""On a worker: one reader for each device and topic, running only while some page keeps asking for it."""

import threading
import time
from collections.abc import Collection
from typing import Any, ClassVar

from django.db import connection

from agentweb.core import events
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.errors import Code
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
        self._viewers: dict[str, float] = {}
        self._running = False
        self._fault: dict[str, Any] | None = None

    def follow(self) -> None:
        raise NotImplementedError

    def story_so_far(self) -> dict[str, Any] | None:
        """What a viewer that joins now has missed."""
        raise NotImplementedError

    def forget(self) -> None:
        raise NotImplementedError

    def renew(self, viewer: str) -> None:
        with self.lock:
            if viewer not in self._viewers and (missed := self._fault or self.story_so_far()):
                self._send([viewer], missed)
            self._viewers[viewer] = time.monotonic() + INTEREST_LASTS_S
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name=f"{self.topic}-feed", daemon=True).start()

    def drop(self, viewer: str) -> None:
        with self.lock:
            if self._viewers.pop(viewer, None) and not self._viewers:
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
            self._viewers = {viewer: until for viewer, until in self._viewers.items() if until > now}
            return bool(self._viewers)

    def tell(self, news: dict[str, Any]) -> None:
        with self.lock:
            self._fault = news if "fault" in news else None
            self._send(self._viewers, news)

    def _send(self, viewers: Collection[str], news: dict[str, Any]) -> None:
        for viewer in viewers:
            events.send(viewer, {"type": f"{self.topic}.read", **news})

    def _run(self) -> None:
        while self._goes_on():
            try:
                self.follow()
            except Exception as fault:
                error = explain(fault, new_diagnostic_id())
                if (news := {"fault": error.as_json()}) != self._fault:
                    self.tell(news)
                time.sleep(_RETRY_OFFLINE_S if error.code is Code.DEVICE_OFFLINE else _RETRY_S)
        connection.close()

    def _goes_on(self) -> bool:
        with self.lock:
            self.forget()
            self._running = self.wanted
            if not self._running:
                self._fault = None
            return self._running
