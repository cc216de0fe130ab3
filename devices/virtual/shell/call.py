"""One run of a command, and the table of commands."""

from __future__ import annotations

import getopt
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..adbd.transport import Stream
from ..automation.server import AutomationSlot
from ..pipes import Hangup, Pipe, Sink
from ..system.android import Android
from ..system.files import FileSystem
from ..system.processes import SHELL_UID

# How long a filter keeps its output back while it waits for more input.
PATIENCE_SECONDS = 0.005


class Failure(Exception):
    """Ends a command with a message on standard error."""

    def __init__(self, message: str, status: int = 1) -> None:
        self.message = message
        self.status = status


class Unsupported(Failure):
    """A command, subcommand or option that the phone does not have. It is recorded as unknown."""


@dataclass
class Call:
    android: Android
    automation: AutomationSlot
    stream: Stream
    stdin: Pipe
    stdout: Sink
    stderr: Sink
    variables: dict[str, str] = field(default_factory=lambda: {"HOME": "/", "USER": "shell", "?": "0"})
    name: str = "sh"
    args: list[str] = field(default_factory=list)
    uid: int = SHELL_UID

    @property
    def files(self) -> FileSystem:
        """With this user's rights, and from the working directory."""
        return self.android.files.seen_by(self.uid, self.variables.get("PWD", "/"))

    def print(self, *lines: str) -> None:
        self.stdout.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def warn(self, line: str) -> None:
        self.stderr.write(f"{line}\n".encode(errors="replace"))

    def sleep(self, seconds: float) -> None:
        if seconds > 0:
            self.stdout.flush()
            if self.stream.closed.wait(min(seconds, 1e6)):
                raise Hangup

    def options(self, short: str, *long: str) -> tuple[dict[str, str], list[str]]:
        """Options by name without dashes, and the operands."""
        pairs, operands = self.repeated_options(short, *long)
        return dict(pairs), operands

    def repeated_options(self, short: str, *long: str) -> tuple[list[tuple[str, str]], list[str]]:
        try:
            pairs, operands = getopt.gnu_getopt(self.args, short, long)
        except getopt.GetoptError as error:
            raise Unsupported(
                f"{self.name}: Unknown option '{error.opt}' (see \"{self.name} --help\")"
            ) from None
        return [(name.lstrip("-"), value) for name, value in pairs], operands

    def number(self, text: str) -> int:
        try:
            return int(text)
        except ValueError:
            raise Failure(f"{self.name}: not integer: {text}") from None

    def read_inputs(self, paths: list[str]) -> Iterator[bytes]:
        """The named files, or standard input as it arrives."""
        for path in paths or ["-"]:
            if path == "-":
                yield from iter(self._next_input, b"")
            elif path != "/dev/null":
                try:
                    yield self.files.read(path)
                except OSError as error:
                    raise Failure(f"{self.name}: {path}: {error.strerror}") from None

    def _next_input(self) -> bytes:
        try:
            return self.stdin.read(timeout=PATIENCE_SECONDS)
        except TimeoutError:
            self.stdout.flush()
            return self.stdin.read()


Command = Callable[[Call], int | None]
COMMANDS: dict[str, Command] = {}
_SAME_SERVICE = {("cmd", "activity"): "am", ("cmd", "package"): "pm"}


def look_up(argv: list[str]) -> tuple[str, list[str]] | None:
    """The longest registered name that the words begin with, and the arguments after it."""
    words = [argv[0].removeprefix("/system/bin/"), *argv[1:]]
    if len(words) > 1 and (program := _SAME_SERVICE.get((words[0], words[1]))):
        words = [program, *words[2:]]
    for count in range(min(len(words), 4), 0, -1):
        if (name := " ".join(words[:count])) in COMMANDS and name.count(" ") == count - 1:
            return name, words[count:]
    return None


def command(*names: str) -> Callable[[Command], Command]:
    """A name may have several words, such as "dumpsys meminfo" or "am dumpheap", to add to a program."""

    def register(function: Command) -> Command:
        COMMANDS.update(dict.fromkeys(names, function))
        return function

    return register
