"""Android's Settings app as a place to try input. Every device has it, and its search changes nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.doctor.examination import Examination, NotApplicableError, UnmetError, expect
from devices.adb.automation import Automation, Status
from devices.adb.keycodes import KEY_CODES
from devices.adb.link import shell_line
from devices.parsers.activities import parse_resolved_component, parse_start
from devices.parsers.windows import WINDOW_QUERY, parse_windows
from devices.screen import DUMP_DEPTH, Node, Screen, is_hittable, read_screen, receiver

# Also a part of its search's package, such as `com.google.android.settings.intelligence`.
_SETTINGS = "android.settings"
HOME_PAGE = "android.settings.SETTINGS"
# Public since Android 10. The page belongs to another package, which differs from maker to maker.
SEARCH_PAGE = "android.settings.APP_SEARCH_SETTINGS"
# NEW_TASK and CLEAR_TASK, or Settings would come back at the page where it was left, which may have switches.
_AFRESH = "0x10008000"
_AS_BY_ICON = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")
_WAIT_S = 10.0
_QUIET_S = 0.3
_POLL_S = 0.05
_MOST_PAGES = 5
_PUT_BACK_S = 30.0


def is_settings(screen: Screen) -> bool:
    return _SETTINGS in (screen.package or "")


def search_control(screen: Screen) -> Node | None:
    """By id before words, since ids such as `search_action_bar` are the same in every language."""
    nodes = [node for layer in screen.content for node in layer.nodes if node.visible]
    named = (
        *(node for node in nodes if node.editable),
        *(node for node in nodes if "search" in node.short_id.lower()),
        *(node for node in nodes if node.desc.lower().startswith("search")),
    )
    return next((control for control in map(receiver, named) if _is_harmless(screen, control)), None)


def plain_row(screen: Screen) -> Node | None:
    """The last row without a switch, which only opens a page. The first may be an account or a suggestion."""
    titles = [node for node in reversed(screen.nodes) if node.resource_id == "android:id/title"]
    return next((row for row in map(receiver, titles) if _is_harmless(screen, row)), None)


def _is_harmless(screen: Screen, control: Node | None) -> bool:
    if control is None or control.is_collection or not is_hittable(screen, control):
        return False
    return not any(node.checkable or node.role in ("switch", "slider") for node in control.subtree())


class SettingsApp:
    """Sends input only while Settings is in front."""

    def __init__(self, device: Examination) -> None:
        self._device = device
        self._automation = Automation(device.link, Status(), lambda status: None)
        self._was_in_front: str | None = None
        self._was_opened = False

    def look(self) -> Screen:
        deadline = self._device.deadline
        dump = self._automation.read("dumpWindowHierarchy", [False, DUMP_DEPTH], deadline) or "<hierarchy/>"
        return read_screen(dump, parse_windows(self._device.ask(WINDOW_QUERY)), depth_limit=DUMP_DEPTH)

    def wait_for(self, holds: Callable[[Screen], object]) -> Screen | None:
        """The first screen that fits and then holds still."""
        signature, since, give_up_at = "", 0.0, time.monotonic() + _WAIT_S
        while (asked_at := time.monotonic()) < give_up_at:
            screen = self.look()
            if screen.signature != signature or screen.unreliable or screen.is_empty:
                signature, since = screen.signature, time.monotonic()
            elif asked_at - since >= _QUIET_S and holds(screen):
                return screen
            self._device.deadline.sleep(_POLL_S)
        return None

    def open(self, page: str) -> Screen:
        before = self.look()
        if before.windows and (before.windows.locked or before.windows.awake is False):
            raise UnmetError("It is asleep or locked, so nothing was sent.", "Unlock it, and try again.")
        if not self._was_opened:
            self._was_opened, self._was_in_front = True, before.package
        started = parse_start(self._device.ask(shell_line("am", "start", "-W", "-f", _AFRESH, "-a", page)))
        if started.error:
            raise NotApplicableError(f"The device does not open {page}.")
        screen = self.wait_for(is_settings)
        expect(
            screen, "Settings did not come to the front and hold still.", "Unlock the device, and try again."
        )
        assert screen is not None
        return screen

    def send(self, method: str, *params: Any) -> float:
        """Returns how many milliseconds the call took."""
        expect(
            is_settings(self.look()), "Settings has left the front.", "Leave the device alone, and try again."
        )
        started = time.monotonic()
        is_taken = self._automation.send(method, list(params), self._device.deadline, lambda: None)
        took_ms = (time.monotonic() - started) * 1000
        fix = 'On Xiaomi, turn on "USB debugging (Security settings)". Otherwise report it.'
        expect(is_taken, f"Android refused `{method}`.", fix)
        return took_ms

    def leave(self) -> str:
        if not self._was_opened:
            raise NotApplicableError("Settings was not opened.")
        self._was_opened = False
        # Back also hides the keyboard, and ends the search without adding to its history.
        with suppress(CommandError):
            for _ in range(_MOST_PAGES):
                if not is_settings(self.wait_for(bool) or self.look()):
                    break
                back = [KEY_CODES["back"], 0]
                self._automation.send("pressKeyCode", back, self._device.deadline, lambda: None)
        # A device that refuses input refuses Back too.
        for _ in range(2):
            if is_settings(screen := self.wait_for(bool) or self.look()):
                self._device.ask(shell_line("am", "force-stop", screen.package or ""))
        now = self.look()
        expect(not is_settings(now), "Settings is still open. No setting was changed.", "Close it by hand.")
        is_back = now.package == self._was_in_front or self._resume(self._was_in_front)
        return f"Settings is closed{', and what was in front is back' * is_back}. No setting was changed."

    def _resume(self, package: str | None) -> bool:
        """As its icon does, which brings a running app back as it was left."""
        if not package or _SETTINGS in package:
            return False
        resolve = shell_line("cmd", "package", "resolve-activity", "--brief", *_AS_BY_ICON, package)
        component = parse_resolved_component(self._device.ask(resolve)) or ""
        # With several launcher activities, Android answers with its own chooser.
        if not component.startswith(f"{package}/"):
            return False
        self._device.ask(shell_line("am", "start", "-W", *_AS_BY_ICON, "-n", component))
        return self.wait_for(lambda screen: screen.package == package) is not None

    def close(self) -> None:
        """Also after Ctrl-C."""
        self._device.deadline = Deadline.after(_PUT_BACK_S)
        try:
            with suppress(Exception):
                self.leave()
        finally:
            self._automation.stop()
