"""The device's clipboard."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.fleet.calls import POLL_S, DeviceCall

_RESTORE_S = 3.0
# From Android 13, the system shows what was copied in a window of this name.
_PREVIEW, _PREVIEW_SDK = "ClipboardOverlay", 33
_PREVIEW_OPENS_S = 0.5


def read(call: DeviceCall) -> str | None:
    text: str | None = call.phone.automation.read("getClipboard", [], call.deadline)
    return text


def write(call: DeviceCall, text: str) -> None:
    try:
        _set(call, text)
    finally:
        _close_preview(call)


def _set(call: DeviceCall, text: str) -> None:
    call.send("setClipboard", None, text)
    if (read(call) or "") != text:
        raise CommandError(
            Code.ACTION_FAILED,
            "The device did not keep the text on its clipboard.",
            "Unlock the device. `action set-text` fills a field without the clipboard.",
        )


@dataclass
class Loan:
    warning: str | None = None


@contextmanager
def borrowed(call: DeviceCall, text: str) -> Iterator[Loan]:
    """Holds `text` for a paste, then puts the earlier text back, even past the deadline."""
    earlier = read(call) or ""
    loan = Loan()
    try:
        _set(call, text)
        yield loan
    finally:
        try:
            call.phone.automation.send(
                "setClipboard", [None, earlier], Deadline.after(_RESTORE_S), lambda: None
            )
        except CommandError:
            loan.warning = "The clipboard could not be put back, and may still hold the typed text."
        _close_preview(call)


def _close_preview(call: DeviceCall) -> None:
    """For 6 s it would cover a corner of the app, and its text would pass for the app's."""
    if not call.inputs_sent or (call.phone.device.sdk or 0) < _PREVIEW_SDK:
        return
    deadline = Deadline.after(_RESTORE_S)
    give_up_at = time.monotonic() + _PREVIEW_OPENS_S
    with suppress(CommandError):
        while not any(w.title == _PREVIEW and w.visible for w in call.phone.windows(deadline).windows):
            # Not every maker has it.
            if time.monotonic() > give_up_at:
                return
            deadline.sleep(POLL_S)
        call.phone.link.shell("am broadcast -a android.intent.action.CLOSE_SYSTEM_DIALOGS", deadline)
