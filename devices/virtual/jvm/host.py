"""Starts and ends each JVM with its process, and offers it through adbd."""

import threading
from functools import partial
from typing import Self

from ..adbd.transport import Service, Stream
from ..system.android import Android
from ..system.processes import Process
from .relay import Relay
from .runtime import Jvm, Program

_UNCAUGHT = 'Exception in thread "main" '


class Jvms:
    """Only whoever made the phone says what runs, through `programs`. Nothing sent to the phone does."""

    def __init__(self, android: Android, programs: dict[str, Program]) -> None:
        """The programs are by process name, and run from that process's next start."""
        self._android = android
        self._programs = programs
        self._running: dict[Process, Jvm] = {}
        self._changed = threading.Condition()
        android.processes.watchers.append(self._follow)
        android.adb_services |= {"jdwp": self._jdwp, "track-jdwp": lambda _: self._track}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._android.processes.watchers.remove(self._follow)
        del self._android.adb_services["jdwp"], self._android.adb_services["track-jdwp"]
        for process in list(self._running):
            self._follow(process, False)

    def __getitem__(self, process_name: str) -> Jvm:
        return {process.name: jvm for process, jvm in list(self._running.items())}[process_name]

    def _follow(self, process: Process, has_started: bool) -> None:
        main_threads = self._android.processes.main_threads
        with self._changed:
            if has_started and (program := self._programs.get(process.name)):
                jvm = Jvm(program, process.waits_for_debugger, partial(self._died, process))
                self._running[process] = main_threads[process.name] = jvm
            elif ended := self._running.pop(process, None):
                del main_threads[process.name]
                ended.kill()
            self._changed.notify_all()

    def _died(self, process: Process, printed: str) -> None:
        android = self._android
        with android.changing():
            if process.name not in android.packages:
                android.processes.remove(process)
            elif _UNCAUGHT in printed:
                android.activities.crash(process.name, printed.partition(_UNCAUGHT)[2])
            else:
                android.activities.kill(process.name)

    def _listed(self) -> bytes:
        return b"".join(b"%d\n" % process.pid for process in list(self._running))

    def _jdwp(self, pid: str) -> Service | None:
        if not pid:
            return lambda stream: stream.send(self._listed())
        for process, jvm in list(self._running.items()):
            if str(process.pid) == pid:
                return lambda stream: Relay(jvm, process.name, stream).serve()
        return None

    def _track(self, stream: Stream) -> None:
        stream.on_close(self._wake)
        sent = None
        while True:
            with self._changed:
                while (listed := self._listed()) == sent and not stream.closed.is_set():
                    self._changed.wait()
            stream.send(b"%04x%b" % (len(listed), listed))
            sent = listed

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
