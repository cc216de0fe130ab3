"""How a transport reaches the commands: stdio by REST, and HTTP from inside the server."""

from typing import Any, NamedTuple, Protocol

from agentweb.client.errors import error_text
from agentweb.core.errors import Code, CommandError

Fields = dict[str, Any]

MAX_READ_BYTES = 32 << 20


class Answer(NamedTuple):
    exit_code: int
    body: str


class RefusedError(Exception):
    """The server's error, as text. A client lacks the codes to make it a `CommandError` again."""

    def __init__(self, exit_code: int, error: Fields) -> None:
        self.answer = Answer(exit_code, error_text(error))


def as_answer(error: CommandError | RefusedError) -> Answer:
    if isinstance(error, CommandError):
        error = RefusedError(error.code.exit_code, error.as_json())
    return error.answer


class Link(Protocol):
    # Whether a path in a tool's arguments can be opened. Over HTTP the only disk is the server's.
    shares_disk: bool

    async def run(self, command: str, fields: Fields, *, as_text: bool) -> Answer:
        """Runs a command. Once this is cancelled, the command sends no more input."""

    async def read(self, file: str) -> bytes:
        """Reads a stored file of at most `MAX_READ_BYTES`."""


def cannot_be_shown(file: str, why: str) -> CommandError:
    return CommandError(
        Code.TOO_LARGE, f"The file is {why}.", f"Save it with `agentweb artifact get {file} > FILE`."
    )
