"""Everything that a worker keeps for one device."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models.functions import Now

from agentweb.core import allocator, events
from agentweb.core.caches import MB, Cache, PackedText
from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.automation import Automation, Status
from devices.adb.link import AdbLink
from devices.adb.stalls import Stalls
from devices.fleet.lane import Lane
from devices.fleet.signals import screen_seen
from devices.logcat.crashes import CrashFollower
from devices.models import Device, Lease
from devices.parsers.windows import POLICY_QUERY, WINDOW_QUERY, WindowState, parse_windows, resumed_activity
from devices.screen import BYTES_PER_CHARACTER, DUMP_DEPTH, Screen, read_screen
from devices.screen.doubts import STARTING
from devices.screen.motion import NO_EFFECT_S, Motion, Unrest
from devices.screen.red_box import may_have_red_box, red_box
from devices.webview.webviews import WebViews

logger = logging.getLogger(__name__)

# The channel group that hears of every change to a device's row.
DEVICES_GROUP = "devices"
_RECENT_SCREENS = 4
# About 2,000 nodes.
_HUGE_DUMP = MB


@dataclass(frozen=True)
class Observation:
    """A screen, with the two outputs from which it can be read again."""

    dump: str
    window_text: str
    screen: Screen
    # Why the screen has not come to rest, as far as the looks before this one tell.
    unrest: Unrest | None = None

    @classmethod
    def of(cls, dump: str, window_text: str, earlier: "Observation | None" = None) -> "Observation":
        """Parses the two outputs. What has not changed since `earlier` is reused."""
        if len(dump) > _HUGE_DUMP:
            allocator.bypass_for_a_while()
        if earlier is None or earlier.window_text != window_text:
            windows: WindowState | None = parse_windows(window_text)
        elif earlier.dump == dump:
            return earlier
        else:
            windows = earlier.screen.windows
        return cls(dump, window_text, read_screen(dump, windows, depth_limit=DUMP_DEPTH))

    @property
    def size(self) -> int:
        """About how many bytes it keeps alive."""
        return BYTES_PER_CHARACTER * (len(self.dump) + len(self.window_text))


class RecentScreen:
    """One that has left the cache is read again when it is asked for."""

    def __init__(self, seen: Observation, cache: "Cache[RecentScreen, Observation]") -> None:
        self._outputs = PackedText(seen.dump), PackedText(seen.window_text)
        self._cache = cache
        cache.put(self, seen, seen.size)

    def take_back(self, seen: Observation) -> bool:
        """Puts `seen` in the cache if it is this screen, read again."""
        is_same = (seen.dump, seen.window_text) == tuple(map(str, self._outputs))
        if is_same:
            self._cache.put(self, seen, seen.size)
        return is_same

    @property
    def screen(self) -> Screen:
        if (seen := self._cache.get(self)) is None:
            seen = Observation.of(str(self._outputs[0]), str(self._outputs[1]))
            self._cache.put(self, seen, seen.size)
        return seen.screen


class Phone:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.serial = device.serial
        self.link = AdbLink(device.serial)
        self.lane = Lane(device.serial)
        self.automation = Automation(
            self.link, Status(ours=device.runs_our_automation), self._record_automation
        )
        self.crashes = CrashFollower(self.link)
        self.webviews = WebViews(self.link)
        self.stalls = Stalls(self._packages_on_screen)
        self.last_look_began = self.last_input_at = 0.0
        # By then the app has reacted to the last input, if it is going to.
        self.reaction_due_at = 0.0
        self._before_input: RecentScreen | None = None
        self._knows_before = False
        self.motion = Motion()
        self._unrest: Unrest | None = None
        self.swipes = 0
        # How often it has become ready since this process started.
        self.connections = 0
        # Set by every input, so that a mirror of a still screen looks again at once.
        self.stirred = threading.Event()
        self.before_shut_down: list[Callable[[], object]] = []
        self._parsed: Cache[RecentScreen, Observation] = Cache(8 * MB, _RECENT_SCREENS)
        # The latest that differ, which say where something was last seen.
        self.recent_screens: deque[RecentScreen] = deque(maxlen=_RECENT_SCREENS)
        self._holds = 0
        self._holds_lock = threading.Lock()

    def read_outputs(self, deadline: Deadline) -> tuple[str, str]:
        """The tree and the windows, asked for together so that the device is waited on once."""
        self.automation.ensure_started(deadline)
        with self.link.start_shell(self._window_query, deadline) as started:
            dump = self.automation.read("dumpWindowHierarchy", [False, DUMP_DEPTH], deadline, self.stalls)
            window_text = self.link.finish_shell(started, deadline).output
        return self.webviews.merged(dump or "<hierarchy/>", self.process_query, deadline), window_text

    def observe(self, deadline: Deadline) -> Observation:
        began = self.last_look_began = time.monotonic()
        dump, window_text = self.read_outputs(deadline)
        earlier = self._last_seen()
        try:
            seen = Observation.of(dump, window_text, earlier)
        except CommandError as fault:
            raise unreadable(fault.message) from None
        screen_seen.send(Phone, phone=self, screen=seen.screen)
        if not seen.screen.is_empty:
            self.crashes.note_red_box(red_box(seen.screen) if may_have_red_box(dump) else None)
        if seen is not earlier:
            self._remember(seen)
        unrest = self._unrest = self.motion.note(seen.screen, began, time.monotonic())
        if unrest is Unrest.STARTING and not seen.screen.unreliable:
            return replace(seen, screen=seen.screen.marked_unreliable(STARTING), unrest=unrest)
        return replace(seen, unrest=unrest) if unrest else seen

    def fresh_look(self) -> Observation | None:
        """The last look, if it ended a moment ago and nothing has been done to the device since it began."""
        is_good = self.last_input_at < self.last_look_began and self._unrest is not Unrest.STARTING
        seen = self._last_seen() if is_good and self.motion.is_fresh(time.monotonic()) else None
        return seen and replace(seen, unrest=self._unrest)

    def _remember(self, seen: Observation) -> None:
        """A large screen may have left the cache. Copies of it must not push out the screens before it."""
        latest = self._latest
        if not latest or self._parsed.get(latest) or not latest.take_back(seen):
            self.recent_screens.append(RecentScreen(seen, self._parsed))

    @property
    def _latest(self) -> RecentScreen | None:
        return next(reversed(list(self.recent_screens)), None)

    def _last_seen(self) -> Observation | None:
        latest = self._latest
        return self._parsed.get(latest) if latest else None

    def note_swipe(self) -> None:
        """For any stroke that may scroll, whoever sends it: identical rows move without a sign."""
        self.swipes += 1

    def expect_motion(self, *, fling: bool = False) -> None:
        now = time.monotonic()
        self.reaction_due_at = now + NO_EFFECT_S
        self.motion.expect(now, fling=fling)

    def note_screen_before_input(self) -> None:
        """Call it as a command sends its first input. A later change can then be put down to that command."""
        is_recent = self.motion.has_looked_within(NO_EFFECT_S, time.monotonic())
        is_unanswered = self.last_look_began < self.reaction_due_at and self._before_input is self._latest
        self._before_input, self._knows_before = self._latest, is_recent and not is_unanswered

    @property
    def screen_before_input(self) -> Screen | None:
        """None if it was not read just then, or if the app had yet to react to an earlier input."""
        return self._before_input.screen if self._before_input and self._knows_before else None

    @property
    def process_query(self) -> str:
        """Before Android 8, `-A` is taken for a name to look for, and plain `ps` lists everything."""
        return "ps" if self.device.sdk and self.device.sdk < 26 else "ps -A"

    @property
    def _window_query(self) -> str:
        is_old = self.device.sdk and self.device.sdk < 29
        return f"{WINDOW_QUERY}; {POLICY_QUERY}" if is_old else WINDOW_QUERY

    def windows(self, deadline: Deadline) -> WindowState:
        state = parse_windows(self.link.shell(self._window_query, deadline).output)
        if state.windows or state.component:
            return state
        printed = self.link.shell("dumpsys activity activities | grep ResumedActivity", deadline).output
        return replace(state, component=resumed_activity(printed))

    def _packages_on_screen(self, deadline: Deadline) -> set[str]:
        state = self.windows(deadline)
        return set(filter(None, [state.package, *(each.package for each in state.windows if each.visible)]))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps the automation server running without a session, as for a mirror."""
        with self._holds_lock:
            self._holds += 1
        try:
            yield
        finally:
            with self._holds_lock:
                self._holds -= 1
            self.rest_if_unused()

    def rest_if_unused(self) -> None:
        leased = Lease.objects.filter(device=self.device).exists()
        if not leased:
            self.crashes.stop()
        idle = time.monotonic() - self.automation.last_used > settings.AUTOMATION_IDLE_S
        with self._holds_lock:
            if not self._holds and (idle or not leased):
                self.automation.stop()
                self.webviews.close()
                self._parsed.clear()
                self.recent_screens.clear()
                self.motion, self._before_input = Motion(), None

    def shut_down(self) -> None:
        for stop in list(self.before_shut_down):
            stop()
        self.crashes.stop()
        self.webviews.close()
        self.automation.stop(for_good=True)

    def update(self, **fields: object) -> None:
        """Changes the device's row, and tells whoever is watching."""
        for name, value in fields.items():
            setattr(self.device, name, value)
        try:
            Device.objects.filter(pk=self.device.pk).update(changed_at=Now(), **fields)
        except (DatabaseError, InterfaceError) as fault:
            # The fleet rewrites a row that has missed a change.
            logger.warning("The row of %s was not changed: %s", self.serial, fault)
        announce_change()

    def _record_automation(self, status: Status) -> None:
        self.update(
            runs_our_automation=status.ours, automation_answers=status.answers, automation_fault=status.fault
        )


def unreadable(reason: str) -> CommandError:
    return CommandError(
        Code.SCREEN_UNREADABLE,
        f"The screen cannot be read well enough to tell: {reason.rstrip('.')}.",
        "Look with `agentweb ui screenshot`. If the device is asleep or locked, wake and unlock it.",
    )


def announce_change() -> None:
    events.broadcast(DEVICES_GROUP, {"type": "devices.changed"})
