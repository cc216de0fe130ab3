"""The device's clipboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.fleet.calls import DeviceCall

_RESTORE_S = 3.0


def read(call: DeviceCall) -> str | None:
    text: str | None = call.phone.automation.read("getClipboard", [], call.deadline)
    return text


def write(call: DeviceCall, text: str) -> None:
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
        write(call, text)
        yield loan
    finally:
        try:
            call.phone.automation.send(
                "setClipboard", [None, earlier], Deadline.after(_RESTORE_S), lambda: None
            )
        except CommandError:
            loan.warning = "The clipboard could not be put back, and may still hold the typed text."
