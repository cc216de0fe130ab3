"""The error codes of reliability commands."""

from agentweb.core.errors import CommandError, ErrorCode


class ReliabilityCode(ErrorCode):
    UNAVAILABLE = 400, "The device does not give this report, or lacks the program for it.", True
    RECORDING_FAILED = 500, "The device did not record, or left a file that is not whole.", True
    INVALID_LEVEL = 400, "The trim level is unknown, or Android does not take it now."
    INVALID_PATTERN = 400, "The regular expression is malformed, or takes too long."


def unavailable(what: str, said: str, remedy: str) -> CommandError:
    return CommandError(
        ReliabilityCode.UNAVAILABLE, f"{what} is unavailable: the device said {said}.", remedy
    )
