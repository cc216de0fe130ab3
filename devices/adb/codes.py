"""The error codes for what a device's shell refuses."""

from agentweb.core.errors import ErrorCode
from agentweb.core.schema import quoted


class DeviceCode(ErrorCode):
    PERMISSION = 403, "The device does not allow this without root."
    SYSTEM_COMMAND_FAILED = 500, "The device refused a change, or did not make it."
    PROCESS_NOT_FOUND = 400, "The app is not running."
    INVALID_PATH = 400, "The path on the device is malformed, or names the wrong kind of thing."


def what_it_said(output: str) -> str:
    """A command's complaint, on one line and without its Java stack."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if not line.startswith(("at ", "Exception occurred"))]
    return quoted(" ".join(telling)[:300]) if telling else "nothing"
