"""Checks each sample against the benchmark's own reading of the device."""

import re
from collections.abc import Callable

from agentweb.bench import admission
from agentweb.bench.codes import BenchCode
from agentweb.bench.daemons import Daemon
from agentweb.bench.phones import Device, wrong_state
from agentweb.bench.readings import Reading
from agentweb.bench.results import Cell, Sample
from agentweb.bench.screens import Screen
from agentweb.bench.trees import Element, Tree
from agentweb.bench.waiting import comes_true
from agentweb.bench.wire import result_of
from agentweb.core.errors import CommandError
from devices.screen import DUMP_DEPTH

# How long an app may take to draw a screen, or to react to a tap.
PATIENCE_S = 5.0
# The virtual phone keeps a dump until the screen changes. With agentweb's depth, ours would be made for it.
_OWN_DEPTH = DUMP_DEPTH + 1
_COUNTER = re.compile(r"Taps: (\d+)")


class Referee:
    def __init__(self, device: Device, screen: Screen, *daemons: Daemon) -> None:
        self.device = device
        self.screen = screen
        self.daemons = daemons
        self.process = ""
        self.truth = Tree([], is_empty=True)

    @property
    def target(self) -> Element | None:
        return self.truth.find(self.screen.target)

    def open(self) -> None:
        self.device.open(self.screen)
        self.admit(new_process=True)

    def admit(self, *cells: Cell, new_process: bool = False) -> None:
        """Runs the four admission checks, and marks the finished `cells` as admitted."""
        device, screen = self.device, self.screen
        admission.device_is_on(device)
        for daemon in self.daemons:
            admission.server_is_the_one_started(daemon)
        has_anchor = comes_true(lambda: self.look().find(screen.anchor), PATIENCE_S)
        if new_process:
            self.process = admission.app_is_new(device, screen.package, self.process)
        else:
            admission.app_is_unchanged(device, screen.package, self.process)
        if not has_anchor:
            raise self._wrong_screen(f"has no element {screen.anchor!r}")
        targets = sum(element.is_called(screen.target) for element in self.truth.elements if screen.target)
        if screen.target and targets != 1:
            raise self._wrong_screen(f"has {targets} elements {screen.target!r} to tap, and needs one")
        for cell in cells:
            cell.admitted = True

    def look(self) -> Tree:
        try:
            self.truth = Tree.of_dump(result_of(self.device.wire.dump(_OWN_DEPTH)) or "")
        except (OSError, ValueError) as fault:
            raise wrong_state(
                f"The automation server on {self.device.serial} is not answering: {fault}."
            ) from None
        return self.truth

    def change_screen(self) -> None:
        """Changes the screen without the tools, so that none can answer its next snapshot from a cache."""
        if before := self.target:
            try:
                self.device.wire.call("click", *before.center)
            except OSError as fault:
                raise wrong_state(f"{self.device.serial} did not take a tap: {fault}.") from None
            if not self._changes(before):
                raise self._wrong_screen(f"has an element {self.screen.target!r} that a tap does not change")

    def take(self, cell: Cell, command: Callable[[], Reading]) -> Reading:
        """Measures a sample and adds it to the cell, where it stays even if a later check fails."""
        self.device.take_round_trips()
        reading = command()
        cell.samples.append(reading.sample)
        reading.sample.device_round_trips = self.device.take_round_trips()
        if reading.sample.failure:
            self.restart_automation()
        return reading

    def snapshot(self, cell: Cell, command: Callable[[], Reading]) -> Element | None:
        """Returns the tap target, as the tool reported it."""
        reading = self.take(cell, command)
        if reading.sample.failure:
            self.admit()
        return self.judge_tree(reading)

    def tap_on(
        self, cell: Cell, seen: Element | None, tap: Callable[[Element], Reading], *, observes: bool = False
    ) -> None:
        """Measures a tap. If the snapshot before it gave no element, the tap is a failed sample too."""
        if seen:
            self.tap(cell, lambda: tap(seen), observes=observes)
        else:
            cell.samples.append(
                Sample(wall_ms=0, failure="refused", detail="Its snapshot gave nothing to tap.")
            )
            self.change_screen()

    def tap(self, cell: Cell, command: Callable[[], Reading], *, observes: bool = False) -> None:
        before = self.target
        assert before
        reading = self.take(cell, command)
        if reading.sample.failure:
            self.admit()
        elif not self._changes(before):
            reading.sample.fail(
                "no_effect", f"The tap was reported done, and {self.screen.target!r} is as it was."
            )
        elif (taps := _taps_between(before, self.target)) not in (None, 1):
            reading.sample.fail("wrong_effect", f"The app counted {taps} taps for one.")
        if observes:
            self.judge_tree(reading)

    def judge_tree(self, reading: Reading) -> Element | None:
        sample, tree, live = reading.sample, reading.tree, self.target
        if reading.news is not None:
            sample.first_tree = "readable"
            if live and not any((live.text or live.description) in line for line in reading.news):
                sample.fail("stale_generation", "The changes that it reported leave out the tap's effect.")
            return None
        if tree is None:
            sample.fail("worker_failure", "The reply has no tree.")
            sample.first_tree = "empty" if sample.failure == "empty_tree" else "unread"
            return None
        seen = tree.find(self.screen.target)
        wanted = [self.screen.anchor, *([self.screen.target] if live else [])]
        if missing := [name for name in wanted if not tree.find(name)]:
            sample.first_tree = "empty" if tree.is_empty else "partial"
            sample.fail("empty_tree" if tree.is_empty else "partial_tree", f"It leaves out {missing[0]!r}.")
            return None
        sample.first_tree = "readable"
        if live and seen and seen.appearance != live.appearance:
            sample.fail("stale_generation", f"It shows {seen.appearance}, and the screen {live.appearance}.")
        return seen

    def restart_automation(self) -> None:
        """Has a tool restart the automation server, which the benchmark needs for its own readings."""
        if not self.device.is_automated():
            self.daemons[0].reconnect()
            self.daemons[0].post("/ui/snapshot")

    def _changes(self, before: Element) -> bool:
        def has_changed() -> bool:
            now = self.look().find(self.screen.target)
            return now.appearance != before.appearance if now else False

        return comes_true(has_changed, PATIENCE_S)

    def _wrong_screen(self, what: str) -> CommandError:
        return CommandError(
            BenchCode.BENCH_ANCHOR,
            f"The screen {self.screen.name} of {self.screen.package} {what}.",
            "Unlock the device, and take --anchor and --tap from `agentweb ui snapshot` on that screen.",
        )


def _taps_between(before: Element, after: Element | None) -> int | None:
    """The number of taps, or None unless the element counts them, as the virtual phone's app does."""
    was, now = _COUNTER.fullmatch(before.text), _COUNTER.fullmatch(after.text if after else "")
    return int(now[1]) - int(was[1]) if was and now else None
