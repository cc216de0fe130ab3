"""What the `debug` commands share."""

from collections.abc import Iterator
from contextlib import contextmanager

from agentweb.core.errors import CommandError
from devices.debugger.debugger import Debugger
from devices.debugger.errors import DebugCode
from devices.debugger.show.text import bare
from sessions_app.debugger.attachment import Attachment, attachment_of
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.session.live import LiveSession

MAX_FRAMES = 200
ATTACH_AGAIN = "Start the app if it has ended, then run `agentweb debug attach` again."


class ThreadInput(SessionInput):
    thread: str = "main"
    """The thread's name, or # and its id."""


class FrameInput(ThreadInput):
    frame: int = 0
    """The frame, as `debug stack` numbers them."""


def require_between(code: DebugCode, name: str, value: float, least: float, most: float) -> None:
    """By hand, since each of these has an error code of its own."""
    if not least <= value <= most:
        raise CommandError(code, f"{name} is out of range.", f"Give a number from {least} to {most}.")


def require_attachment(session: LiveSession) -> Attachment:
    if found := attachment_of(session):
        return found
    raise CommandError(
        DebugCode.DEBUG_NOT_ATTACHED,
        f"No debugger is attached in session {session.id}.",
        "Run `agentweb debug attach --package PACKAGE`.",
    )


def connected_debugger(session: LiveSession) -> Debugger:
    attachment = require_attachment(session)
    if ending := attachment.ending:
        raise CommandError(
            DebugCode.VM_DISCONNECTED,
            f"The debugger is disconnected ({ending['reason']}): {bare(ending['detail'])}",
            ATTACH_AGAIN,
            reason=ending["reason"],
        )
    return attachment.debugger


class DebugCall(SessionCall):
    """These run beside the device's lane, so that a stopped app can be resumed whatever waits there."""

    after_input_note = ""

    @property
    def attachment(self) -> Attachment:
        """Also one whose app has ended."""
        return require_attachment(self.session)

    @property
    def debugger(self) -> Debugger:
        return connected_debugger(self.session)

    @contextmanager
    def changing(self) -> Iterator[Debugger]:
        """Surrounds a change to the VM."""
        debugger = self.debugger
        with debugger.working(self.deadline):
            try:
                yield debugger
                self.inputs_sent += 1
            except CommandError:
                raise
            except Exception:
                # The VM was asked, and what it did is not known.
                self.inputs_sent += 1
                raise
        self.attachment.publisher.touch()
