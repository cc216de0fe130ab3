"""The process table."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .log import SYSTEM_SERVER_PID

ROOT_UID, SYSTEM_UID, SHELL_UID, FIRST_APP_UID = 0, 1000, 2000, 10000
ZYGOTE_PID, ADBD_PID = 352, 468


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    uid: int
    name: str
    arguments: str = ""
    on_kill: Callable[[], None] | None = None
    waits_for_debugger: bool = False

    @property
    def user(self) -> str:
        names = {ROOT_UID: "root", SYSTEM_UID: "system", SHELL_UID: "shell"}
        return names.get(self.uid, f"u0_a{self.uid - FIRST_APP_UID}")

    @property
    def label(self) -> str:
        """As the activity manager names it."""
        return (
            f"{self.pid}:{self.name}/{self.user.replace('_', '') if self.uid >= FIRST_APP_UID else self.uid}"
        )


class MainThread(Protocol):
    """Of an app that has real code behind it."""

    def post(self, message: str) -> None: ...

    def catches_up(self, timeout_s: float) -> bool:
        """Whether it has dealt with everything that was posted, within that time."""


class Processes:
    def __init__(self) -> None:
        self._pids = itertools.count(1021, 37)
        # The next process of this name waits for a debugger, as after `am start -D`.
        self.debug_app: str | None = None
        # Each is called with a process, and whether it has started or ended.
        self.watchers: list[Callable[[Process, bool], None]] = []
        self.main_threads: dict[str, MainThread] = {}
        self._running = {
            process.pid: process
            for process in (
                Process(1, 0, ROOT_UID, "init"),
                Process(ZYGOTE_PID, 1, ROOT_UID, "zygote64"),
                Process(ADBD_PID, 1, SHELL_UID, "adbd"),
                Process(SYSTEM_SERVER_PID, ZYGOTE_PID, SYSTEM_UID, "system_server"),
            )
        }

    def all(self) -> list[Process]:
        return list(self._running.values())

    def named(self, name: str) -> Process | None:
        return next((process for process in self.all() if process.name == name), None)

    def get(self, pid: int) -> Process | None:
        return self._running.get(pid)

    def spawn(
        self, name: str, uid: int, arguments: str = "", on_kill: Callable[[], None] | None = None
    ) -> Process:
        parent = ADBD_PID if uid == SHELL_UID else ZYGOTE_PID
        process = Process(next(self._pids), parent, uid, name, arguments, on_kill, name == self.debug_app)
        if process.waits_for_debugger:
            self.debug_app = None
        self._running[process.pid] = process
        for watcher in self.watchers:
            watcher(process, True)
        return process

    def remove(self, process: Process) -> None:
        if self._running.pop(process.pid, None):
            for watcher in self.watchers:
                watcher(process, False)

    def remove_apps(self) -> None:
        for process in self.all():
            if process.parent == ZYGOTE_PID and process.pid != SYSTEM_SERVER_PID:
                self.remove(process)
