"""One run of one command: who asked, where it goes and how long it may take."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from agentweb.core import clock
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.schema import Input, Output
from agentweb.core.table import Command

# The server puts this in a request's scope: `clock.now()` as it was read.
ARRIVED_AT = "agentweb.arrived_at"
# The command that this thread or task is working on, for the log.
current_diagnostic_id: ContextVar[str | None] = ContextVar("diagnostic_id", default=None)
# Set on a worker's thread for the length of its command.
current_deadline: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


@dataclass
class Term:
    """The time in which a worker may act. Its heartbeat pushes the end on, and one that has ended stays so.

    A web process that finds it ended can tell a caller that no more input will come from their command.
    """

    # On the shared clock. A command that was sent earlier is not run.
    began_at: float = 0.0
    ends_at: float = math.inf


_ENDLESS = Term()


class Deadline:
    """The moment after which nothing more may be sent. It comes early if the caller leaves."""

    def __init__(self, at: float, term: Term = _ENDLESS) -> None:
        self.at = at
        self._term = term
        self._cancelled = threading.Event()

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(clock.now() + seconds)

    def sooner(self, seconds: float) -> "Deadline":
        """Returns a deadline for one part of the work. Cancelling either cancels both."""
        part = Deadline(min(self.at, clock.now() + seconds), self._term)
        part._cancelled = self._cancelled
        return part

    def cancel(self) -> None:
        self._cancelled.set()

    def remaining_s(self) -> float:
        now = clock.now()
        if now >= self._term.ends_at:
            self.cancel()
        return 0.0 if self._cancelled.is_set() else max(0.0, self.at - now)

    def check(self) -> float:
        """Returns the seconds that are left, or raises when there are none."""
        if remaining_s := self.remaining_s():
            return remaining_s
        cause = "The command was cancelled" if self._cancelled.is_set() else "The deadline passed"
        raise CommandError(
            Code.DEADLINE,
            f"{cause} before its work was done.",
            "Check that the device responds (`agentweb device list`), then try again.",
        )

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(min(seconds, self.remaining_s()))
        self.check()


@dataclass(frozen=True)
class Route:
    """Where a command goes. The web process looks it up, and the worker acts on it."""

    worker: str = ""
    device_id: int = 0
    serial: str = ""
    session_id: str = ""


@dataclass
class Job:
    command: Command
    args: Input
    caller: Caller
    diagnostic_id: str
    deadline: Deadline
    as_text: bool = False
    route: Route = field(default_factory=Route)
    # Whether another command runs it, as a flow does.
    is_step: bool = False
    # Its caller planned it before seeing the replies to the commands ahead of it.
    in_batch: bool = False
    # The diagnostic id of the batch or flow that it is part of.
    parent_id: str = ""

    @property
    def wants_news(self) -> bool:
        """Whether its reply may take what is told only once. A batch or a flow reads all of each reply."""
        return self.in_batch or self.is_step or self.args.wants_news()


class RoutedInput(Input):
    """The input of a command that runs on a worker."""

    async def locate(self, job: Job) -> Route:
        """Finds the worker, the device and the session that these fields name, in the web process."""
        raise NotImplementedError


class Call:
    """A handler's first argument. `DeviceCall` adds a device to it, and `SessionCall` a session."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.caller = job.caller
        self.deadline = job.deadline
        self._started = time.monotonic()
        self._listeners: list[Listener[Any]] = [*job.command.listeners]

    def listeners(self) -> "list[Listener[Any]]":
        return self._listeners

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Holds what the handler must have to itself, such as the device's lane."""
        yield

    def admit(self) -> None:
        """Raises if the command may not go on. It is asked again after each pause."""
        for listener in self.listeners():
            listener.admit(self)

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._started) * 1000, 1)


AnyCall = TypeVar("AnyCall", bound=Call, contravariant=True)


class Listener(Generic[AnyCall]):
    """Takes part in commands without their handlers knowing. The methods are in the order of their calls."""

    def admit(self, call: AnyCall) -> None:
        """Runs each time the command gets its turn at the device. Raising refuses the command."""

    def before_handler(self, call: AnyCall) -> None:
        """Runs in the command's turn, just before its handler."""

    def before_input(self, call: AnyCall) -> None:
        """Runs before each input to the device. It delays the input, and raising stops it."""

    def after_handler(self, call: AnyCall, output: Output) -> None:
        """Runs in the same turn, so no other input has followed. `output` may be an error."""

    def conclude(self, call: AnyCall, output: Output) -> None:
        """May add to the reply. It runs after the turn, also for a command that was refused."""

    def record(self, call: AnyCall, output: Output) -> None:
        """Runs when the reply is complete, and not yet sent."""

    def answered(self, call: AnyCall, body: bytes) -> None:
        """Runs once the reply is on its way, so its work delays nobody."""

    def close(self) -> None:
        """Runs when the session that holds this listener ends."""
