"""What Android keeps about its apps' lives and deaths: /proc, exits, the drop box and ANR traces."""

from __future__ import annotations

import gzip
import itertools
import stat
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from . import report_texts
from .processes import FIRST_APP_UID, Process

if TYPE_CHECKING:
    from .android import Android

BUGREPORTS = "/data/user_de/0/com.android.shell/files/bugreports"
KEPT_EXITS = 16
# The drop box compresses an entry that is larger than a block.
BLOCK_BYTES = 4096
_PRIVATE = stat.S_IFREG | 0o600


class Reason(NamedTuple):
    """Each of the first two is a number with its name, as `dumpsys` prints it."""

    reason: str
    subreason: str = "0 (UNKNOWN)"
    status: int = 0
    description: str = "null"


KILLED = Reason("2 (SIGNALED)", status=9)
KILLED_IN_BACKGROUND = Reason("10 (USER REQUESTED)", "24 (KILL BACKGROUND)", description="kill background")
CRASHED = Reason("4 (APP CRASH(EXCEPTION))", description="crash")
CRASHED_NATIVELY = Reason("5 (APP CRASH(NATIVE))", status=6, description="crash")


def force_stopped(package: str) -> Reason:
    return Reason(
        "10 (USER REQUESTED)", "21 (FORCE STOP)", description=f"stop {package} due to from pid 2000"
    )


class Exit(NamedTuple):
    time: float
    process: Process
    why: Reason


class Dropped(NamedTuple):
    time: float
    tag: str
    text: str


@dataclass
class Vitals:
    """Of one process."""

    started: float = field(default_factory=time.monotonic)
    trim_level: int = 0
    # When each frame began and how long it took, in nanoseconds, up to the input at `drawn_until`.
    frames: list[tuple[int, int]] = field(default_factory=list)
    drawn_until: float = 0.0


class Health:
    def __init__(self, android: Android) -> None:
        self._android = android
        self._tombstones, self._traces = itertools.count(), itertools.count()
        self.vitals: dict[int, Vitals] = {}
        self.exits: list[Exit] = []
        self.dropbox: list[Dropped] = []
        self.last_anr: str | None = None
        self.compiler_filters: dict[str, str] = {}
        # While a bug report is being made, setting this stops it.
        self.dumpstate: threading.Event | None = None
        for path in ("/data/anr", "/data/tombstones", "/data/system/dropbox", "/data/misc/perfetto-traces"):
            android.files.place(path, None)
        self.drop("SYSTEM_BOOT", f"Build: {report_texts.FINGERPRINT}\nHardware: virtual\n")

    def follow(self, process: Process, has_started: bool) -> None:
        files, folder = self._android.files, f"/proc/{process.pid}"
        if not has_started:
            self.vitals.pop(process.pid, None)
            files.discard(folder)
            return
        self.vitals[process.pid] = Vitals()
        status = {
            "Name": process.name[-15:],
            "State": "S (sleeping)",
            "Pid": process.pid,
            "PPid": process.parent,
            "VmRSS": f"{90_000 + process.pid:8} kB",
            "Threads": 24,
        }
        files.place(
            f"{folder}/status", "".join(f"{key}:\t{value}\n" for key, value in status.items()).encode()
        )
        files.place(f"{folder}/oom_score_adj", b"0\n" if process.uid >= FIRST_APP_UID else b"-1000\n")

    def note_exit(self, process: Process, why: Reason) -> None:
        self.exits.append(Exit(time.time(), process, why))

    def drop(self, tag: str, text: str) -> None:
        entry, data = Dropped(time.time(), tag, text), text.encode(errors="replace")
        self.dropbox.append(entry)
        name = f"/data/system/dropbox/{tag}@{int(entry.time * 1000)}.txt"
        if len(data) > BLOCK_BYTES:
            name, data = f"{name}.gz", gzip.compress(data)
        self._android.files.place(name, data, mode=_PRIVATE)

    def file_crash(self, process: Process, stack_trace: str) -> None:
        self._drop_error(process, "crash", f"{stack_trace}\n")

    def file_tombstone(self, process: Process, abort_message: str) -> str:
        text = report_texts.tombstone(process, abort_message)
        path = f"/data/tombstones/tombstone_{next(self._tombstones):02}"
        self._android.files.place(path, text.encode(errors="replace"), mode=_PRIVATE)
        self._drop_error(process, "native_crash", text)
        self.drop("SYSTEM_TOMBSTONE", f"isPrevious: true\nBuild: {report_texts.FINGERPRINT}\n\n{text}")
        return text

    def file_anr(self, process: Process, reason: str) -> None:
        now = datetime.now()
        text = f"Subject: {reason}\n{report_texts.thread_dump(process, stuck=True)}"
        path = f"/data/anr/anr_{now:%Y-%m-%d-%H-%M-%S-%f}"[:-3]
        self._android.files.place(path, text.encode(), mode=_PRIVATE)
        self._drop_error(process, "anr", text)
        self.last_anr = f"  ANR time: {now:%b %d, %Y %I:%M:%S %p}\n  Reason: {reason}\n"

    def dump_threads(self, process: Process) -> None:
        """What an app does on SIGQUIT."""
        log, tag = self._android.log, process.name[-15:]
        log.write("I", tag, 'Thread[6,tid=6,"Signal Catcher"]: reacting to signal 3', process.pid)
        text = report_texts.thread_dump(process, stuck=self._android.faults.anr == process.name)
        self._android.files.place(f"/data/anr/trace_{next(self._traces):02}", text.encode(), mode=_PRIVATE)
        log.write("I", tag, "Wrote stack traces to tombstoned", process.pid)

    def _drop_error(self, process: Process, event: str, body: str) -> None:
        package = self._android.packages.get(process.name)
        headers = {
            "SystemUptimeMs": int(time.monotonic() * 1000) % 10**8,
            "Process": process.name,
            "PID": process.pid,
            "UID": process.uid,
            "Package": f"{process.name} v{package.version_code} ({package.version_name})" if package else "",
            "Foreground": "Yes",
            "Build": report_texts.FINGERPRINT,
        }
        owner = "system_app" if package and package.system else "data_app"
        self.drop(f"{owner}_{event}", "".join(f"{k}: {v}\n" for k, v in headers.items()) + f"\n{body}")
