"""Journeys through the demo shop: their steps, their floor, and a script that takes a peer through them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from agentweb.bench.phones import Record
from agentweb.bench.readings import Reading, ms_since
from agentweb.bench.results import Sample
from agentweb.bench.tools import ServerTool, Uiautomator2
from agentweb.bench.trees import Element, Tree

SHOP = "dev.agentweb.shop"
FLOOR = "floor"
FLOOR_PARTS = {"app": "The app's own time", "holds": "Touches held", "looks": "Looks"}
# For how long the automation server holds a tap.
HOLD_MS = 100
_PATIENCE_S = 20.0

Peer = ServerTool | Uiautomator2


@dataclass(frozen=True)
class Step:
    """A tap on the element with this id, or text for it."""

    target: str
    # An id or a text that the screen has afterwards, and did not have before.
    shows: str
    text: str | None = None


CHECKOUT = (
    Step("guest", "cart"),
    Step("add", "cart_count"),
    Step("cart", "Amber Mug"),
    Step("checkout", "full_name"),
    Step("full_name", "Test Shopper", "Test Shopper"),
    Step("phone", "(555) 010-0199", "(555) 010-0199"),
    Step("postcode", "12345", "12345"),
    Step("place_order", "continue_shopping"),
)
ORDER = {"Amber Mug": 1} | {step.target: step.text for step in CHECKOUT if step.text}
# The first opens a page, and the second a page that then loads.
TAPS = (Step("account", "sign_out"), Step("cart", "checkout"))


def floor_of(steps: Sequence[Step], record: Record, dump_ms: int) -> Sample:
    """The least that a journey can take. Of the record it uses only the app's own time."""
    # One before the first input and one after each. What the app set moving takes a second, to see it rest.
    looks = 1 + len(steps) + len(record.busy)
    parts = {
        "app": round(sum(end - begin for begin, end in record.busy) * 1000, 3),
        "holds": HOLD_MS * sum(step.text is None for step in steps),
        "looks": looks * dump_ms,
    }
    return Sample(
        wall_ms=round(sum(parts.values()), 3), steps_ms=parts, device_round_trips=looks + len(steps)
    )


def judge(reading: Reading, steps: Sequence[Step], record: Record, ended: float, truth: Tree) -> None:
    """Fails the sample unless the phone took these taps, and the journey ended on its last screen at rest."""
    sample, last = reading.sample, steps[-1].shows
    fields = {step.target for step in steps if step.text}
    taps = [name for name in (tap.rpartition("/")[2] for tap in record.taps) if name not in fields]
    if taps != [step.target for step in steps if step.text is None]:
        sample.fail("wrong_effect", f"The taps reached {', '.join(tap or 'nothing' for tap in taps)}.")
    if fields and [{name: order.get(name) for name in ORDER} for order in record.orders] != [ORDER]:
        sample.fail("wrong_effect", f"The shop has the orders {record.orders}.")
    if not (final := truth.find(last)):
        sample.fail("no_effect", f"The screen has no {last!r}.")
    elif reading.tree and ((seen := reading.tree.find(last)) is None or seen.bounds != final.bounds):
        sample.fail("stale_generation", f"Its last screen does not have {last!r} where it came to rest.")
    elif reading.news is not None and not any(final.text in line for line in reading.news):
        sample.fail("stale_generation", f"The changes that it reported leave out {last!r}.")
    elif any(end > ended for _, end in record.busy):
        sample.fail("stale_generation", "It ended while the screen was still changing.")


class Script:
    """The leanest use of a peer that is still safe.

    It looks without a pause until the expected screen is there, and the next target is where the look before
    had it. Then it taps that point, with no further look.
    """

    def __init__(self, tool: Peer) -> None:
        self._tool = tool
        self._tree = Tree([], is_empty=True)
        self._total = Reading(Sample(wall_ms=0))

    def play(self, steps: Sequence[Step]) -> Reading:
        began, tool = time.perf_counter(), self._tool
        self._look()
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if not (target := self._tree.find(step.target)):
                self._total.sample.fail("partial_tree", f"It leaves out {step.target!r}.")
            if not target or self._total.sample.failure:
                break
            if step.text is None:
                self._count(tool.tap_at(*target.center))
            else:
                self._count(tool.set_text(target.resource_id, step.text))
                # android-emu-agent's way of typing opens the keyboard, which covers the order button.
                if isinstance(tool, ServerTool) and following and following.text is None:
                    self._count(tool.back())
            self._wait_for(step.shows, following.target if following else step.shows)
        self._total.sample.wall_ms = ms_since(began)
        self._total.tree = self._tree
        return self._total

    def _wait_for(self, shows: str, needed: str) -> None:
        give_up_at = time.monotonic() + _PATIENCE_S
        while not self._total.sample.failure:
            before = self._tree.find(needed)
            self._look()
            if self._tree.find(shows) and _is_in_place(before, self._tree.find(needed)):
                return
            if time.monotonic() > give_up_at:
                self._total.sample.fail("timeout", f"{shows!r} did not appear.")

    def _look(self) -> None:
        self._tree = self._count(self._tool.dump()).tree or Tree([], is_empty=True)

    def _count(self, reading: Reading) -> Reading:
        self._total.sample.response_bytes += reading.sample.response_bytes
        if failure := reading.sample.failure:
            self._total.sample.fail(failure, reading.sample.detail)
        return reading


def _is_in_place(before: Element | None, now: Element | None) -> bool:
    return bool(before and now and before.bounds == now.bounds)
