"""For commands that work on a device with or without a session."""

from typing import Annotated

from agentweb.core.schema import Done, Flags
from sessions_app.session.calls import SessionOrDeviceInput

# Time for a file of the largest size to cross a slow cable.
TRANSFER_S = 1800.0


class TargetInput(SessionOrDeviceInput):
    session_id: Annotated[str | None, Flags("--session", "-s")] = None
    """The session. With neither this nor a device, your only open session, or else the only device."""


class TransferInput(TargetInput):
    def patience_s(self) -> float:
        return TRANSFER_S


class OnDevice(Done):
    serial: str
