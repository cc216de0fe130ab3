"""The one error that a caller can receive, and the codes that it may carry."""

from enum import Enum
from typing import Any

from agentweb.core.verdicts import ExitCode


class ErrorCode(Enum):
    """An error's HTTP status, and whether it leaves the caller's question open.

    An `undetermined` error says nothing about the app: the tool could not look or act.
    An area with codes of its own, such as the debugger, lists them in a subclass.
    """

    def __init__(self, http_status: int, meaning: str, undetermined: bool = False) -> None:
        self.http_status = http_status
        self.meaning = meaning
        self.undetermined = undetermined

    @property
    def exit_code(self) -> ExitCode:
        if self is Code.INVALID_REQUEST:
            return ExitCode.USAGE
        return ExitCode.UNDETERMINED if self.undetermined else ExitCode.FAILED

    @property
    def wire_name(self) -> str:
        return f"ERR_{self.name}"


def every_code() -> list[ErrorCode]:
    """The error codes of every feature that has been imported."""
    return [code for family in ErrorCode.__subclasses__() for code in family]


def code_named(wire_name: str) -> ErrorCode:
    return next((code for code in every_code() if code.wire_name == wire_name), Code.INTERNAL)


class Code(ErrorCode):
    """The codes that all areas share."""

    INVALID_REQUEST = 422, "The request does not fit the command's schema."
    TOO_LARGE = 413, "The request is over the size limit."
    UNKNOWN_ROUTE = 404, "No command has this route."
    WRONG_METHOD = 405, "The route takes another HTTP method."
    UNAUTHENTICATED = 401, "The token is missing or wrong."
    FORBIDDEN = 403, "The caller, or the page that it came from, may not do this."

    SESSION_EXPIRED = 404, "The session is closed or unknown."
    TARGET_REQUIRED = 400, "It is not clear which session or device is meant."
    DEVICE_BUSY = 409, "Another user holds the device."

    CONTROL_TAKEN = (
        423,
        "A person has taken over the device. Reads go on, and input may be tried again.",
        True,
    )
    STALE_FRAME = 409, "A touch in the mirror was made on a picture from before a rotation."
    DOWNLOAD_FAILED = 502, "A download failed, or did not have its published checksum."

    INVALID_SELECTOR = 400, "The selector cannot be parsed."
    INVALID_DUMP = 400, "The file is not a UI hierarchy dump."
    INVALID_MODE = 400, "The snapshot mode is unknown, or does not go with the other options."
    INVALID_DIRECTION = 400, "The direction is not up, down, left or right."
    INVALID_DISTANCE = 400, "The distance is not above 0 and at most 1."
    INVALID_DURATION = 400, "The duration is out of range."
    INVALID_CONTAINER = 400, "A container must be an element, not a point."
    INVALID_KEY = 400, "The key's name is unknown."
    INVALID_PACKAGE = 400, "The package or activity name is malformed."
    SELECTOR_REQUIRED = 400, "The check names no element."
    EXPECTATION_REQUIRED = 400, "The check names no package or activity."

    NOT_FOUND = 404, "No element matches, or the ref is unknown."
    STALE_REF = 409, "The ref's element cannot be identified on the live screen."
    AMBIGUOUS_SELECTOR = 409, "Several elements match."
    BLOCKED_INPUT = 409, "The element is covered, disabled, moving or off screen, or takes no text."
    SNAPSHOT_REQUIRED = 409, "The session has no snapshot yet."
    VISUAL_REF_NOT_FOUND = 404, "The ref is not in the latest snapshot."
    ACTION_FAILED = 500, "The input was sent, and did not have its effect."
    TIMEOUT = 200, "What was waited for did not come."
    EXPECTATION_FAILED = 200, "What was expected is not so."

    PACKAGE_NOT_FOUND = 400, "The app is not installed."
    LAUNCH_FAILED = 500, "The app did not start."
    FILE_NOT_FOUND = 400, "The file does not exist."

    DEVICE_OFFLINE = 404, "The device is absent, offline or unauthorised.", True
    ADB_NOT_FOUND = 400, "There is no adb program, or no adb server to talk to.", True
    ADB_COMMAND = 400, "A shell command on the device failed.", True
    AUTOMATION_BUSY = 409, "Another tool holds the device's only UiAutomation slot.", True
    AUTOMATION_FAILED = 502, "The automation server on the device did not start or answer.", True
    SCREEN_UNREADABLE = 502, "The screen's tree is empty or cut, or hides what was asked for.", True
    CAPTURE_BLOCKED = 409, "The screen cannot be captured, as with a secure window.", True
    QUEUE_FULL = 429, "Too many commands are waiting for the device.", True
    DEADLINE = 504, "The deadline passed, or the caller left. No input is sent after that.", True
    OUTCOME_UNKNOWN = 504, "Input was sent, and the answer was lost. It is never sent again.", True
    WORKER_LOST = 503, "The device's worker is not running, or cannot run the command.", True
    SERVICE_UNAVAILABLE = 503, "The database or Redis does not answer, or the disk is full.", True
    SERVER_UNREACHABLE = 503, "The CLI could not reach or start the server.", True
    SERVER_OUTDATED = 503, "agentweb was upgraded under the running server.", True
    DAEMON_IDENTITY = 500, "The process that holds the home does not answer as the daemon."
    CANNOT_START = 500, "A server or virtual phone could not start, as on a taken port."
    INTERNAL = 500, "A fault in agentweb itself.", True


class CommandError(Exception):
    """What went wrong (`message`), what to do next (`remediation`), and the facts behind it."""

    def __init__(self, code: ErrorCode, message: str, remediation: str, **context: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remediation = remediation
        self.context = context

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code.wire_name,
            "message": self.message,
            "context": self.context,
            "remediation": self.remediation,
        }

    def as_reply(self) -> dict[str, Any]:
        return {"status": "error", "error": self.as_json()}
