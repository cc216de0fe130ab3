"""The screen model's CPU time on dumps of awkward shapes, in this process and without a device."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from agentweb.bench.rig import Rig
from agentweb.bench.shapes import SHAPES, dump_of
from agentweb.core.errors import CommandError
from devices.screen import Listing, aim, diff, needs_picture, parse_target, presence, read_screen, resolve

NODES = 49_000
_SMALLER = 8


def run(rig: Rig) -> None:
    most = rig.amount(None, NODES, short=6000)
    for shape in SHAPES:
        series = rig.result.add_series(shape.capitalize(), "ms", "nodes")
        for nodes in (most // _SMALLER, most):
            series.add(nodes, sum(times_of(shape, nodes).values()))


def times_of(shape: str, nodes: int) -> dict[str, float]:
    """In milliseconds. The collector is left out, since its pauses depend on all else in the process."""
    times = {}
    gc.disable()
    try:
        for name, work in _work_on(dump_of(shape, nodes, "9:41"), dump_of(shape, nodes, "9:42")):
            began = time.thread_time()
            with suppress(CommandError):
                work()
            times[name] = 1000 * (time.thread_time() - began)
    finally:
        gc.enable()
        gc.collect()
    return times


def _work_on(dump: str, later: str) -> Iterator[tuple[str, Callable[[], object]]]:
    from sessions_app.looks.audit.rules import Audit

    listings: dict[int, Listing] = {}

    def snapshot() -> None:
        listing = listings[1] = Listing(read_screen(dump), 1)
        listing.text()
        needs_picture(listing.screen)

    def take_diff() -> None:
        listings[2] = Listing(read_screen(later), 2)
        diff(listings[1], listings[2]).text()

    def tap(target: str) -> None:
        if node := resolve(screen, parse_target(target), listings).node:
            aim(screen, node)

    yield "snapshot", snapshot
    yield "diff", take_diff
    screen, last = listings[2].screen, len(listings[1].elements)
    yield "json", listings[2].elements_json
    for number in (1, last // 2, last):
        yield f"ref {number}", partial(tap, f"^g1a{number}")
    for target in (
        'text:"Item 7"',
        "text-contains:Item",
        'role:button below:(text:"Item 7" nth:1)',
        "text:Itme",
    ):
        yield f"tap {target}", partial(tap, target)
    for target in ("text-contains:Item", "text:Itme", f"^g1a{last // 2}"):
        yield f"check {target}", partial(presence, screen, parse_target(target), listings)
    yield "audit", Audit(screen, 420).findings
