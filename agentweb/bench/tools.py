"""The tools that are compared. Each takes a snapshot, taps, and taps and observes."""

import time
from collections.abc import Callable
from typing import Any, Protocol

from agentweb.bench.daemons import OURS, Daemon
from agentweb.bench.phones import wrong_state
from agentweb.bench.readings import Reading, in_sequence
from agentweb.bench.results import Client
from agentweb.bench.trees import Element, Tree
from agentweb.bench.wire import Wire

STOCK = "uiautomator2"
# A screen has settled when two looks that begin this far apart are equal.
QUIET_S = 0.1
_SETTLE_S = 3.0


class Tool(Protocol):
    name: str
    client: Client

    def snapshot(self) -> Reading: ...

    def tap(self, element: Element) -> Reading: ...

    def tap_and_observe(self, element: Element) -> Reading:
        """Taps, waits for the screen to settle, and reports it."""


class ServerTool:
    """agentweb or android-emu-agent, on a kept connection to its Unix socket."""

    client: Client = "kept client"

    def __init__(self, daemon: Daemon) -> None:
        self.name = daemon.name
        self._daemon = daemon

    def reconnect(self) -> None:
        self._daemon.reconnect()

    def snapshot(self) -> Reading:
        return self._daemon.post("/ui/snapshot")

    def tap(self, element: Element) -> Reading:
        return self._daemon.post("/actions/tap", ref=element.ref)

    def tap_and_observe(self, element: Element) -> Reading:
        if self.name == OURS:
            return self._daemon.post("/actions/tap", ref=element.ref, settle=True)
        return in_sequence(self.tap(element), lambda: self._daemon.post("/wait/idle"), self.snapshot)

    def dump(self) -> Reading:
        """Its quickest look: the XML alone, with no refs and no windows."""
        return self._daemon.post("/ui/snapshot", mode="raw")

    def tap_at(self, x: int, y: int) -> Reading:
        return self._daemon.post("/actions/tap", ref=f"coords:{x},{y}")

    def set_text(self, resource_id: str, text: str) -> Reading:
        return self._daemon.post("/actions/set_text", ref=f"id:{resource_id}", text=text)

    def back(self) -> Reading:
        return self._daemon.post("/actions/back")


class Uiautomator2:
    """uiautomator2 as published, called in this process."""

    name = STOCK
    client: Client = "in process"

    def __init__(self, wire: Wire) -> None:
        import adbutils
        import uiautomator2

        try:
            self._device = uiautomator2.connect(adbutils.AdbClient(*wire.adb).device(wire.serial))
        except (uiautomator2.exceptions.BaseException, adbutils.AdbError, OSError) as fault:
            raise wrong_state(f"uiautomator2 could not connect to {wire.serial}: {fault!r}.") from None

    def reconnect(self) -> None:
        """It connects anew for each call."""

    def snapshot(self) -> Reading:
        return _attempt("dump", self._device.dump_hierarchy)

    dump = snapshot

    def tap(self, element: Element) -> Reading:
        return _attempt("tap", lambda: self._tap(element))

    def tap_and_observe(self, element: Element) -> Reading:
        def work() -> Any:
            self._tap(element)
            return _settled(self._device.dump_hierarchy)

        return _attempt("tap and observe", work)

    def tap_at(self, x: int, y: int) -> Reading:
        return _attempt("tap", lambda: self._device.click(x, y))

    def set_text(self, resource_id: str, text: str) -> Reading:
        """With `instance`, the automation server does not tap the field first, so no keyboard opens."""

        def work() -> None:
            self._device(resourceId=resource_id, instance=0).set_text(text)

        return _attempt("set text", work)

    def _tap(self, element: Element) -> None:
        """uiautomator2 has no refs, so this taps by a selector, which also reads the live screen first."""
        known = {"resourceId": element.resource_id, "text": element.text, "description": element.description}
        self._device(**{field: value for field, value in known.items() if value}).click()


def _settled(look: Callable[[], str]) -> str:
    """Dumps until the screen is still, with the fewest dumps and pauses that agentweb's rule allows."""
    began = asked_at = time.monotonic()
    earlier = look()
    while asked_at - began < _SETTLE_S:
        time.sleep(max(0, asked_at + QUIET_S - time.monotonic()))
        asked_at, seen = time.monotonic(), look()
        if seen == earlier:
            return seen
        earlier = seen
    raise TimeoutError("the screen did not settle")


def _attempt(step: str, work: Callable[[], Any]) -> Reading:
    began = time.perf_counter()
    try:
        answer = work()
        reading = Reading.since(began, step, len(answer or ""))
        reading.tree = None if answer is None else Tree.of_dump(answer)
    except Exception as fault:  # uiautomator2 and adbutils raise many kinds, and each is a failed sample.
        reading = Reading.of_fault(began, step, fault)
    return reading
