"""The tools that are compared. Each takes a snapshot, taps, and taps and observes."""

import time
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from agentweb.bench.daemons import OURS, Daemon
from agentweb.bench.phones import wrong_state
from agentweb.bench.readings import Reading, in_sequence
from agentweb.bench.results import Client
from agentweb.bench.trees import Element, Tree
from agentweb.bench.wire import Wire, result_of

FLOOR = "floor"
STOCK = "uiautomator2"
# A screen has settled when two looks that begin this far apart are equal.
QUIET_S = 0.1
_SETTLE_S = 3.0

Seen = TypeVar("Seen")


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

    def snapshot(self) -> Reading:
        return self._daemon.post("/ui/snapshot")

    def tap(self, element: Element) -> Reading:
        return self._daemon.post("/actions/tap", ref=element.ref)

    def tap_and_observe(self, element: Element) -> Reading:
        if self.name == OURS:
            return self._daemon.post("/actions/tap", ref=element.ref, settle=True)
        return in_sequence(self.tap(element), lambda: self._daemon.post("/wait/idle"), self.snapshot)


class Floor:
    """The device calls that agentweb makes, with nothing parsed, checked or recorded between them."""

    name = FLOOR
    client: Client = "in process"

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._received = 0

    def snapshot(self) -> Reading:
        return self._timed("look", self._look)

    def tap(self, element: Element) -> Reading:
        return self._timed("tap", lambda: self._tap(element))

    def tap_and_observe(self, element: Element) -> Reading:
        def work() -> bytes:
            self._tap(element)
            return _settled(self._look)

        return self._timed("tap and observe", work)

    def _look(self) -> bytes:
        dump, windows = self._wire.look()
        self._received += len(dump) + len(windows)
        return dump

    def _tap(self, element: Element) -> None:
        self._look()
        self._received += len(self._wire.call("click", *element.center))

    def _timed(self, step: str, work: Callable[[], bytes | None]) -> Reading:
        self._received = 0
        reading = _attempt(step, work, result_of)
        reading.sample.response_bytes = self._received
        return reading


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

    def snapshot(self) -> Reading:
        return _attempt("dump", self._device.dump_hierarchy, str)

    def tap(self, element: Element) -> Reading:
        return _attempt("tap", lambda: self._tap(element), str)

    def tap_and_observe(self, element: Element) -> Reading:
        def work() -> Any:
            self._tap(element)
            return _settled(self._device.dump_hierarchy)

        return _attempt("tap and observe", work, str)

    def _tap(self, element: Element) -> None:
        """uiautomator2 has no refs, so this taps by a selector, which also reads the live screen first."""
        known = {"resourceId": element.resource_id, "text": element.text, "description": element.description}
        self._device(**{field: value for field, value in known.items() if value}).click()


def _settled(look: Callable[[], Seen]) -> Seen:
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


def _attempt(step: str, work: Callable[[], Any], dump_in: Callable[[Any], str]) -> Reading:
    began = time.perf_counter()
    try:
        answer = work()
        reading = Reading.since(began, step, len(answer or ""))
        reading.tree = None if answer is None else Tree.of_dump(dump_in(answer) or "")
    except Exception as fault:  # uiautomator2 and adbutils raise many kinds, and each is a failed sample.
        reading = Reading.since(began, step)
        reading.sample.fail("timeout" if isinstance(fault, TimeoutError) else "worker_failure", repr(fault))
    return reading
