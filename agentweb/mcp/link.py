"""How a transport reaches the commands: stdio by REST, and HTTP from inside the server."""

from typing import NamedTuple, Protocol

from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError

MAX_READ_BYTES = 32 << 20


class Answer(NamedTuple):
    exit_code: int
    body: str


class Link(Protocol):
    # Whether a path in a tool's arguments can be opened. Over HTTP the only disk is the server's.
    shares_disk: bool

    async def run(self, command: str, fields: Fields, *, as_text: bool) -> Answer:
        """Runs a command. Once this is cancelled, the command sends no more input."""

    async def role(self) -> int:
        """The caller's role on the server."""

    async def read(self, file: str) -> bytes:
        """Reads a stored file of at most `MAX_READ_BYTES`."""


def cannot_be_shown(file: str, why: str) -> CommandError:
    return CommandError(
        Code.TOO_LARGE, f"The file is {why}.", f"Save it with `agentweb artifact get {file} > FILE`."
    )
