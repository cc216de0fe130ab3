"""Runs a program on a device for a long time, and sees to it that it stops."""

import re
import secrets
import select
from collections.abc import Callable
from contextlib import suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.codes import what_it_said
from devices.adb.link import BLOCK, AdbLink, ShellResult, hang_up, shell_line
from devices.adb.privileges import SHELL, Access
from devices.fleet.work import CLEAN_UP_S
from devices.reliability.codes import unavailable

_TICK_S = 0.1
_KEPT_BYTES = 64 * 1024
_END = re.compile(r"agentweb-ended:(\d+)\s*\Z")
_NOT_FOUND = 127
_SIGINT, _SIGKILL = 2, 9


def scratch_path(folder: str, extension: str) -> str:
    return f"{folder}/agentweb-{secrets.token_hex(6)}.{extension}"


class Program:
    """`path` is the file that it writes. Being unique, that tells its process from any other."""

    def __init__(self, link: AdbLink, *words: str | int, path: str = "", access: Access = SHELL) -> None:
        self._link = link
        self._access = access
        self._line = shell_line(*words)
        self.name = str(words[0])
        # Anchored, or it would match the shell that looks for it.
        self._pattern = f"^[^ ]*{self.name} .*{path.rpartition('/')[2]}" if path else ""

    def run(self, deadline: Deadline, watch: Callable[[str], None]) -> ShellResult:
        """`watch` is given the output so far, ten times a second. If it raises, the program is stopped."""
        stream = self._link.follow(f"{self._access.line(self._line)}; echo agentweb-ended:$?", deadline)
        printed = b""
        # Unlike `select`, it takes a descriptor over 1023.
        poller = select.poll()
        poller.register(stream, select.POLLIN)
        try:
            while True:
                deadline.check()
                if poller.poll(_TICK_S * 1000):
                    if not (block := self._link.receive(stream, BLOCK, deadline)):
                        break
                    printed = printed + block
                    # Its start may name its file, and its end says how it went.
                    if len(printed) > 2 * _KEPT_BYTES:
                        printed = printed[:_KEPT_BYTES] + b"\n" + printed[-_KEPT_BYTES:]
                watch(printed.decode(errors="replace"))
        except BaseException:
            with suppress(CommandError):
                self._stop()
            raise
        finally:
            hang_up(stream)
        text = printed.decode(errors="replace").replace("\r", "")
        if not (end := _END.search(text)):
            raise self._link.lost()
        if int(end[1]) == _NOT_FOUND:
            raise unavailable(self.name, what_it_said(text[: end.start()]), "It needs a newer Android.")
        return ShellResult(text[: end.start()], int(end[1]))

    def interrupt(self, deadline: Deadline) -> None:
        """As Ctrl-C does. A recorder then finishes its file."""
        self._signal(_SIGINT, deadline)

    def _stop(self) -> None:
        """Hanging up is not enough: what `su` starts does not get adbd's SIGHUP."""
        if not self._pattern:
            return
        deadline = Deadline.after(CLEAN_UP_S)
        for _ in range(20):
            if not self._signal(_SIGINT, deadline):
                return
            deadline.sleep(_TICK_S)
        self._signal(_SIGKILL, deadline)

    def _signal(self, number: int, deadline: Deadline) -> bool:
        """Returns whether it was still there."""
        line = self._access.line(shell_line("pkill", f"-{number}", "-f", self._pattern))
        return self._link.shell(line, deadline).status == 0
