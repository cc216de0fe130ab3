"""The host's Chromium, driven through a pair of pipes. It opens no port, and reaches no network."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from ..pipes import Hangup

Message = dict[str, Any]

_PROGRAMS = (
    *("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_ARGUMENTS = (
    *("--headless", "--remote-debugging-pipe", "--no-first-run", "--use-mock-keychain"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *("--disable-gpu", "--disable-software-rasterizer", "--hide-scrollbars", "--mute-audio"),
    # A container has no sandbox to offer, and the only pages are those of the phone's own apps.
    "--no-sandbox",
    # Another site's iframe is then a target of its own, which is the harder case for a client.
    "--site-per-process",
)
# Chromium reads descriptor 3 and writes 4.
_WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
_ANSWER_S = 60.0


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


class Chromium:
    """It ends when its pipes close, so it cannot outlive this process."""

    def __init__(self, program: str, pixel_ratio: float) -> None:
        # By session. They run on the reading thread, so they must wait for neither Chromium nor the phone.
        self.listeners: dict[str, Callable[[Message], None]] = {}
        self._profile = tempfile.TemporaryDirectory(prefix="agentweb-webview-", ignore_cleanup_errors=True)
        options = [f"--user-data-dir={self._profile.name}", f"--force-device-scale-factor={pixel_ratio}"]
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WITH_PIPES, "sh", program, *_ARGUMENTS, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._ids = itertools.count(1)
        self._waiting: dict[tuple[str, int], Future[Message]] = {}
        self._writing = threading.Lock()
        self._has_ended = False
        threading.Thread(target=self._read, name="chromium", daemon=True).start()

    def call(self, method: str, session: str = "", **params: object) -> Message:
        """Raises Hangup if Chromium or the page has gone."""
        number, answer = next(self._ids), Future[Message]()
        self._waiting[session, number] = answer
        self.write({"id": number, "method": method, "params": params}, session)
        try:
            result: Message = answer.result(0 if self._has_ended else _ANSWER_S)["result"]
        except (KeyError, TimeoutError):
            raise Hangup from None
        return result

    def post(self, method: str, session: str = "", **params: object) -> None:
        self.write({"id": next(self._ids), "method": method, "params": params}, session)

    def write(self, message: Message, session: str) -> None:
        assert self._process.stdin
        addressed = message | {"sessionId": session} if session else message
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(addressed).encode() + b"\0")
            self._process.stdin.flush()

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        with self._writing, contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._profile.cleanup()

    def _read(self) -> None:
        assert self._process.stdout
        unfinished = b""
        with self._process.stdout as output:
            while chunk := os.read(output.fileno(), 1 << 20):
                *whole, unfinished = (unfinished + chunk).split(b"\0")
                for message in map(json.loads, whole):
                    self._deliver(message)
        self._has_ended = True
        for answer in list(self._waiting.values()):
            answer.set_result({})

    def _deliver(self, message: Message) -> None:
        session = message.get("sessionId", "")
        is_detached = message.get("method") == "Target.detachedFromTarget"
        if answer := self._waiting.pop((session, message.get("id", 0)), None):
            answer.set_result(message)
        elif listener := self.listeners.get(session):
            listener(message)
        # Whoever was attached to a page that has closed is told last.
        if (
            is_detached
            and (ended := self.listeners.pop(message["params"]["sessionId"], None))
            and not session
        ):
            ended({"method": "Inspector.detached", "params": {"reason": "target_closed"}})
