"""The one error that a caller can receive, and the codes that it may carry."""

from enum import Enum
from typing import Any


class Code(Enum):
    """An error's HTTP status, and whether it leaves the caller's question open.

    An `undetermined` error says nothing about the app: the tool could not look or act.
    """

    INVALID_REQUEST = 422, "The request does not fit the command's schema."
    INVALID_SELECTOR = 400, "The selector cannot be parsed."
    INVALID_DUMP = 400, "The file is not a UI hierarchy dump."
    NOT_FOUND = 404, "No element matches, or the ref is unknown."
    STALE_REF = 409, "The ref's element cannot be identified on the live screen."
    AMBIGUOUS_SELECTOR = 409, "Several elements match."
    BLOCKED_INPUT = 409, "The element is covered, disabled or off screen."

    def __init__(self, http_status: int, meaning: str, undetermined: bool = False) -> None:
        self.http_status = http_status
        self.meaning = meaning
        self.undetermined = undetermined

    @property
    def wire_name(self) -> str:
        return f"ERR_{self.name}"


class CommandError(Exception):
    """What went wrong (`message`), what to do next (`remediation`), and the facts behind it."""

    def __init__(self, code: Code, message: str, remediation: str, **context: Any) -> None:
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
