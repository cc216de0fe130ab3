"""The error codes of reliability commands and of long work."""

from agentweb.core.errors import CommandError, ErrorCode


class ReliabilityCode(ErrorCode):
    PROCESS_NOT_FOUND = 400, "The app is not running."
    UNAVAILABLE = 400, "The device does not give this report, or lacks the program for it.", True
    RECORDING_FAILED = 500, "The device did not record, or left a file that is not whole.", True
    CANCELLED = 409, "The work was cancelled, and was stopped.", True
    WORK_ACTIVE = 409, "The same work is already running on the device."
    WORK_NOT_ACTIVE = 404, "No such work is running."
    INVALID_ARTIFACT_NAME = 400, "The file's name is not a bare one."
    INVALID_LEVEL = 400, "The trim level is unknown, or Android does not take it now."
    INVALID_PATTERN = 400, "The regular expression is malformed, or takes too long."


def unavailable(what: str, said: str, remedy: str) -> CommandError:
    return CommandError(
        ReliabilityCode.UNAVAILABLE, f"{what} is unavailable: the device said {said}.", remedy
    )
