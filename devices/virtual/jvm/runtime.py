"""One JVM on the host.

Its main thread reads a message from each line of its input, and prints `handled` when it is done with one.
"""

import contextlib
import re
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_LISTENING = re.compile(r"Listening for transport dt_socket at address: (\d+)")
_START_TIMEOUT_S = 60.0
_QUICK_START = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xmx128m")


@dataclass(frozen=True)
class Program:
    java: str
    # The class path, the main class and its arguments.
    arguments: Sequence[str]
    # Suspend every thread until a debugger resumes them, as `am start --suspend` does.
    starts_suspended: bool = False
    # ART has no constant pools to give. Without this, the debugger sees all that HotSpot can do.
    as_art: bool = True


class Jvm:
    def __init__(self, program: Program, waits_for_debugger: bool, on_exit: Callable[[str], None]) -> None:
        """`on_exit` is given the error output, unless the JVM was killed."""
        self.program = program
        self.waits_for_debugger = waits_for_debugger
        self.printed: deque[str] = deque(maxlen=1000)
        self.debugger_slot = threading.Lock()
        self.ended = threading.Event()
        self._on_exit = on_exit
        self._port: int | None = None
        self._unhandled = 0
        self._is_killed = False
        self._changed = threading.Condition()
        suspend = "y" if program.starts_suspended else "n"
        # Whoever reaches this port can run code, so it is on loopback only.
        agent = f"-agentlib:jdwp=transport=dt_socket,server=y,suspend={suspend},address=127.0.0.1:0"
        self._process = subprocess.Popen(
            [program.java, agent, *_QUICK_START, f"-Dwait={waits_for_debugger}", *program.arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            bufsize=1,
        )
        threading.Thread(target=self._read, name="jvm-output", daemon=True).start()

    @property
    def host_pid(self) -> int:
        return self._process.pid

    def take_port(self) -> int | None:
        """The agent listens anew, on another port, after each debugger has left."""
        with self._changed:
            self._changed.wait_for(lambda: self._port or self.ended.is_set(), _START_TIMEOUT_S)
            port, self._port = self._port, None
            return port

    def post(self, message: str) -> None:
        assert self._process.stdin
        with self._changed, contextlib.suppress(OSError, ValueError):
            self._unhandled += 1
            self._process.stdin.write(f"{message}\n")

    def catches_up(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._unhandled <= 0 or self.ended.is_set(), timeout_s)

    def kill(self) -> None:
        self._is_killed = True
        self._process.kill()
        self._process.wait()

    def _read(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(OSError), self._process:
            begun = ""
            for piece in self._process.stdout:
                line, begun = begun + piece, ""
                with self._changed:
                    if listening := _LISTENING.search(line):
                        # The agent may print this in the middle of one of the program's lines.
                        self._port, begun = int(listening[1]), line[: listening.start()]
                    elif line == "handled\n":
                        self._unhandled -= 1
                    else:
                        self.printed.append(line.rstrip("\n"))
                    self._changed.notify_all()
        if not self._is_killed:
            self._on_exit("\n".join(self.printed))
        with self._changed:
            self.ended.set()
            self._changed.notify_all()
