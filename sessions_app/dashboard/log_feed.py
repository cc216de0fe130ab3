"""A device's log, with each line's app."""

import re
import socket
import time
from collections import deque
from contextlib import closing, suppress
from typing import Any

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet.feed import Feed
from devices.logcat.log_tail import logcat_line
from devices.parsers.logcat import LogLine, parse_line
from devices.parsers.processes import parse_processes
from traces.masking import secrets_of

MAX_LINES = 500
_MAX_MESSAGE_CHARS = 4000
_BATCH_S = 0.15
_CALL_TIMEOUT_S = 10.0
_LIST_PROCESSES_AT_MOST_EVERY_S = 1.0
_MAX_PROCESSES = 5000
# A process that crashes is gone before `ps` can name it.
_CRASHED_PROCESS = re.compile(r"Process: ([\w.:]+), PID: (\d{1,9})$")


class LogFeed(Feed):
    topic = "log"
    _recent: deque[dict[str, Any]] | None = None

    def forget(self) -> None:
        self._recent = None
        self._processes: dict[int, str] = {}
        self._listed_at = 0.0

    def story_so_far(self) -> dict[str, Any] | None:
        return None if self._recent is None else {"lines": list(self._recent), "afresh": True, "skipped": 0}

    def follow(self) -> None:
        # logcat counts entries before it filters them, and most may be the automation server's.
        line = logcat_line("-T", 10 * MAX_LINES)
        with closing(self.phone.link.follow(line, Deadline.after(_CALL_TIMEOUT_S))) as stream:
            unfinished = b""
            while self.wanted:
                received = unfinished[-4 * _MAX_MESSAGE_CHARS :] + self._gather(stream)
                *lines, unfinished = received.split(b"\n")
                parsed = (parse_line(line.decode(errors="replace")) for line in lines[-MAX_LINES:])
                self._pass_on(list(filter(None, parsed)), skipped=max(0, len(lines) - MAX_LINES))

    def _gather(self, stream: socket.socket) -> bytes:
        received = bytearray()
        until = time.monotonic() + _BATCH_S
        with self.phone.link.faults_explained(), suppress(TimeoutError):
            while (left_s := until - time.monotonic()) > 0:
                stream.settimeout(left_s)
                if not (chunk := stream.recv(65536)):
                    raise self.phone.link.lost()
                received += chunk
        return bytes(received)

    def _pass_on(self, entries: list[LogLine], skipped: int) -> None:
        self._name_processes(entries)
        mask = secrets_of(self.phone.device.pk).past.mask
        lines = [
            {
                "time": entry.time,
                "level": entry.level,
                "tag": mask(entry.tag)[:100],
                "app": self._processes.get(entry.pid, "").partition(":")[0],
                "message": mask(entry.message)[:_MAX_MESSAGE_CHARS],
            }
            for entry in entries
        ]
        with self.lock:
            afresh = self._recent is None
            if self._recent is None:
                self._recent = deque(maxlen=MAX_LINES)
            self._recent.extend(lines)
            if lines or afresh:
                self.tell({"lines": lines, "afresh": afresh, "skipped": 0 if afresh else skipped})

    def _name_processes(self, entries: list[LogLine]) -> None:
        if len(self._processes) > _MAX_PROCESSES:
            self._processes.clear()
        for entry in entries:
            if crashed := _CRASHED_PROCESS.match(entry.message):
                self._processes[int(crashed[2])] = crashed[1]
        if unnamed := {entry.pid for entry in entries} - self._processes.keys():
            time.sleep(max(0.0, self._listed_at + _LIST_PROCESSES_AT_MOST_EVERY_S - time.monotonic()))
            self._listed_at = time.monotonic()
            self._processes |= dict.fromkeys(unnamed, "")
            with suppress(CommandError):
                listed = self.phone.link.shell(self.phone.process_query, Deadline.after(_CALL_TIMEOUT_S))
                self._processes |= parse_processes(listed.output)
