"""An emulator's console, on this machine's loopback at the port in its serial."""

import re
import socket
from pathlib import Path
from typing import Self

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.emulators.codes import EmulatorCode

_GREETING_S = 10.0
_CANCEL_CHECK_S = 0.25
_LARGEST_REPLY = 1 << 20
_LAST_LINE = re.compile(rb"^(OK|KO)\b.*\n", re.MULTILINE)
# A refusal may have several lines, and nothing says which is the last.
_MORE_LINES_S = 0.1


class RefusedError(Exception):
    """The console's own words."""


def console_port(serial: str) -> int:
    if (found := re.fullmatch(r"emulator-([1-9][0-9]{0,4})", serial)) and int(found[1]) < 65535:
        return int(found[1])
    raise CommandError(
        EmulatorCode.NOT_EMULATOR,
        f"{serial[:100]!r} is not an emulator's serial.",
        "Give one such as emulator-5554, from `agentweb device list`.",
        serial=serial[:100],
    )


class Console:
    def __init__(self, serial: str, deadline: Deadline) -> None:
        self._serial = serial
        greeting = deadline.sooner(_GREETING_S)
        try:
            self._stream = socket.create_connection(("127.0.0.1", console_port(serial)), greeting.check())
        except OSError as fault:
            raise self._silent(fault.strerror or "it timed out") from None
        try:
            self._sign_in(greeting)
        except BaseException:
            self._stream.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def ask(self, line: str, deadline: Deadline) -> str:
        try:
            self._stream.settimeout(deadline.check())
            self._stream.sendall(f"{line}\n".encode())
        except OSError:
            raise self._silent("it hung up") from None
        return self._reply(deadline)

    def _sign_in(self, deadline: Deadline) -> None:
        try:
            greeting = self._reply(deadline)
        except (RefusedError, CommandError):
            greeting = ""
        # Whatever else has the port must not be sent the token.
        if not greeting.startswith("Android Console"):
            raise self._silent("what listens there did not greet as a console does")
        if "Authentication required" not in greeting:
            return
        path = Path.home() / ".emulator_console_auth_token"
        try:
            token = path.read_bytes()[:1024].decode("utf-8-sig").strip()
            if not re.fullmatch(r"[!-~]+", token):
                raise ValueError
            self.ask(f"auth {token}", deadline)
        except (OSError, ValueError, RefusedError) as fault:
            problem = "cannot be read" if isinstance(fault, OSError) else "is not its token"
            raise CommandError(
                EmulatorCode.CONSOLE_AUTH,
                f"The console of {self._serial} needs a token, and {path} {problem}.",
                "Run agentweb as the user who started the emulator, or restart the emulator.",
            ) from None

    def _reply(self, deadline: Deadline) -> str:
        received = b""
        while not (last := _LAST_LINE.search(received)):
            block = self._receive(min(deadline.check(), _CANCEL_CHECK_S))
            if block == b"" or len(received) > _LARGEST_REPLY:
                raise self._silent("it hung up")
            received += block or b""
        # After "OK: killing emulator" or a refusal, the rest must not be taken for the next reply.
        while (
            last[0].strip() != b"OK"
            and len(received) < _LARGEST_REPLY
            and (more := self._receive(_MORE_LINES_S))
        ):
            received += more
        text = "\n".join(line for line in received.decode(errors="replace").splitlines() if line != "OK")
        if last[1] == b"KO":
            raise RefusedError(" ".join(text.replace("KO: ", "").split())[:400])
        return text

    def _receive(self, seconds: float) -> bytes | None:
        """None if nothing came in that time."""
        try:
            self._stream.settimeout(seconds)
            return self._stream.recv(65536)
        except TimeoutError:
            return None
        except OSError:
            return b""

    def _silent(self, why: str) -> CommandError:
        return CommandError(
            EmulatorCode.CONSOLE_CONNECT,
            f"The console of {self._serial} does not answer: {why}.",
            "Check that the emulator runs on the same machine as agentweb's worker.",
            serial=self._serial,
        )
