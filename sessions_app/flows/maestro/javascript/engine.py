"""Starts the child process at the first expression, and ends it with the run."""

import json
import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agentweb.core.errors import CommandError
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import Place

# For one evaluation. Scripts often wait in a loop, having no other way to sleep.
CPU_LIMIT_S = 60.0
MEMORY_LIMIT_MB = 64

_CHILD = Path(__file__).with_name("child.py")
# The server's own environment holds its keys.
_INHERITED = ("LD_LIBRARY_PATH", "SSL_CERT_DIR", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "TZ")
_POLL_S = 0.1


def is_installed() -> bool:
    return find_spec("quickjs") is not None


def _place_of(error: dict[str, Any], place: Place, is_file: bool) -> Place:
    return Place(place.file, error["line"], error["column"]) if is_file and error.get("line") else place


class Engine:
    """`hosts` are those that `http` may reach. None allows any."""

    def __init__(
        self, remaining_s: Callable[[], float], hosts: Sequence[str] | None, cpu_limit_s: float = CPU_LIMIT_S
    ) -> None:
        self._remaining_s, self._hosts, self._cpu_limit_s = remaining_s, hosts, cpu_limit_s
        self._child: subprocess.Popen[bytes] | None = None
        # What `console.log` has printed, until somebody takes it.
        self.printed: list[str] = []

    def evaluate(
        self,
        source: str,
        place: Place,
        variables: Mapping[str, str],
        copied_text: str | None = None,
        *,
        is_file: bool = False,
    ) -> str | None:
        """The value as text, or None if it is `undefined`."""
        question = {"source": source, "variables": variables, "copiedText": copied_text, "isFile": is_file}
        answer = self._exchange(question, place)
        self.printed += answer.get("printed", ())
        if "error" not in answer:
            value: str | None = answer.get("value")
            return value
        place = _place_of(answer, place, is_file)
        suggestion = answer.get("suggestion") or "Correct the script. `console.log` prints in its step."
        raise CommandError(FlowCode.SCRIPT_FAILED, f"{place}: {answer['error']}", suggestion)

    def syntax_error(self, source: str, place: Place, *, is_file: bool) -> tuple[Place, str] | None:
        """Runs none of it."""
        question = {"source": source, "variables": {}, "isOnlyParsed": True}
        answer = self._exchange(question, place)
        return (_place_of(answer, place, is_file), answer["error"]) if "error" in answer else None

    def _exchange(self, question: dict[str, Any], place: Place) -> dict[str, Any]:
        child = self._child = self._child or self._start()
        assert child.stdin
        assert child.stdout
        limits = {"cpu_s": self._cpu_limit_s, "wall_s": self._remaining_s() + 1}
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(question | limits).encode() + b"\n")
            child.stdin.flush()
        with selectors.DefaultSelector() as answered:
            answered.register(child.stdout, selectors.EVENT_READ)
            while self._remaining_s() and not answered.select(_POLL_S):
                pass
        if self._remaining_s() and (line := child.stdout.readline()).endswith(b"\n"):
            answer: dict[str, Any] = json.loads(line)
            return answer
        self.close()
        if not self._remaining_s():
            raise CommandError(
                FlowCode.TASK_CANCELLED, f"{place}: The script was stopped.", "Allow more time."
            )
        if child.returncode == -signal.SIGPROF:
            message = f"{place}: The script computed for over {self._cpu_limit_s:g} s, and was stopped."
            raise CommandError(FlowCode.SCRIPT_FAILED, message, "Look for a loop that does not end.")
        message = f"{place}: The JavaScript engine ended with status {child.returncode}."
        raise CommandError(FlowCode.SCRIPT_UNAVAILABLE, message, "Check that the server has memory to spare.")

    def _start(self) -> "subprocess.Popen[bytes]":
        if not is_installed():
            raise CommandError(
                FlowCode.SCRIPT_UNAVAILABLE,
                "The flow needs JavaScript, and the server has no engine for it.",
                "Install quickjs-ng beside agentweb. On an Intel Mac, that needs a C compiler.",
            )
        setup = {"path": sys.path, "hosts": self._hosts, "memory_mb": MEMORY_LIMIT_MB}
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", "utf8", str(_CHILD), json.dumps(setup)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        )

    def close(self) -> None:
        if self._child:
            # Leaving it closes its pipes, and waits for its end.
            with suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None
