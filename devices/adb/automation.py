"""The uiautomator2 server on a device: starting it, calling it at most once, and stopping it."""

import hashlib
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from http.client import HTTPException
from typing import Any

from uiautomator2.exceptions import BaseException as Uiautomator2Error
from uiautomator2.exceptions import (
    RPCStackOverflowError,
    RPCUnknownError,
    UiAutomationNotConnectedError,
    UiObjectNotFoundError,
)

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.wording import printable
from devices.adb import internals
from devices.adb.link import AdbLink, ServiceRefusedError, hang_up, outcome_unknown, shell_line
from devices.adb.stalls import CutShortError, Stalls
from devices.adb.toasts import Toasts
from devices.parsers.processes import automation_clients

_LAUNCH_TIMEOUT_S = 30.0
_STOP_TIMEOUT_S = 3.0
# A JSON-RPC answer that cannot be read raises ValueError.
_BROKEN_EXCHANGE = (Uiautomator2Error, HTTPException, OSError, ValueError)
# The server is alive, and says that the call threw.
_THROWN = (RPCUnknownError, RPCStackOverflowError)


@dataclass(frozen=True)
class Status:
    # Only a server that we launched is ours to stop. Another tool's is shared and left running.
    ours: bool = False
    answers: bool = False
    fault: str = ""


class Automation:
    """One per device, shared by every session and viewer, since Android allows one UiAutomation client.

    Each call has its own adb stream. The server writes headers and body apart with Nagle's delay on,
    which a reused connection would pay on every call, and a stream that fails to open sent nothing.
    """

    def __init__(self, link: AdbLink, status: Status, on_change: Callable[[Status], None]) -> None:
        self._link = link
        self.status = status
        self._on_change = on_change
        self._launcher: socket.socket | None = None
        self._lifecycle = threading.RLock()
        self._retired = False
        self.last_used = time.monotonic()
        self.toasts = Toasts(self.read)

    def ensure_started(self, deadline: Deadline) -> None:
        """Costs nothing while the server is known to run."""
        if not self.status.answers:
            self._connect(deadline).close()
            self._update(answers=True, fault="")

    def read(self, method: str, params: list[Any], deadline: Deadline, stalls: Stalls | None = None) -> Any:
        """A call that changes nothing, so it is safe to repeat once if the server has died.

        `stalls` is given for a call that waits on the app's main thread.
        """
        for last_try in (False, True):
            with self._connect(deadline) as stream, self._link.faults_explained():
                try:
                    with _watching(stalls, stream, deadline):
                        return self._exchange(stream, method, params)
                except CutShortError as cut:
                    raise cut.stall.refusal() from None
                except TimeoutError:
                    raise
                except _BROKEN_EXCHANGE as fault:
                    self._note(fault, params)
                    if last_try:
                        raise self._failed(f"could not answer {method}: {self.status.fault}") from None
        raise AssertionError("unreachable")

    def send(
        self,
        method: str,
        params: list[Any],
        deadline: Deadline,
        on_send: Callable[[], None],
        stalls: Stalls | None = None,
    ) -> Any:
        """A call that is input. It is sent once or not at all, and never after the deadline."""
        with self._connect(deadline) as stream:
            try:
                with _watching(stalls, stream, deadline):
                    stream.settimeout(deadline.check())
                    on_send()
                    return self._exchange(stream, method, params)
            except UiObjectNotFoundError:
                return None
            except _THROWN as fault:
                raise _threw(self._link.serial, method, _cause(fault, params)) from None
            except UiAutomationNotConnectedError as fault:
                self._note(fault, params)
                raise _threw(self._link.serial, method, _cause(fault, params)) from None
            except _BROKEN_EXCHANGE as fault:
                self._note(fault, params)
                raise outcome_unknown(self._link.serial) from None

    def collect_toast(self, deadline: Deadline, *, if_logged: bool = False) -> None:
        """Costs nothing while the server's log is read and names none. It never starts the server."""
        may_be_one = self.toasts.is_one_waiting or not (if_logged or self.toasts.reads_log)
        if may_be_one and self.status.answers:
            with suppress(CommandError):
                self.toasts.collect(deadline)

    def stop(self, *, for_good: bool = False) -> None:
        with self._lifecycle:
            self._retired |= for_good
            self._update(answers=False)
            if self._launcher:
                hang_up(self._launcher)
                self._launcher = None
            if not self.status.ours:
                return
            # If the device is away, it stays marked as ours and is stopped when it is back.
            with suppress(CommandError):
                deadline = Deadline.after(_STOP_TIMEOUT_S)
                self._get("/stop", deadline)
                while self._get("/ping", deadline):
                    deadline.sleep(0.02)
                self._update(ours=False)

    def _exchange(self, stream: socket.socket, method: str, params: list[Any]) -> Any:
        result = internals.call_once(stream, method, params)
        self._update(answers=True, fault="")
        return result

    def _note(self, fault: Exception, params: list[Any]) -> None:
        self._update(answers=False, fault=_cause(fault, params))
        if isinstance(fault, UiAutomationNotConnectedError):
            # It still listens, and will never work again. The next call starts a new one.
            self._update(ours=True)
            self.stop()

    def _open(self, deadline: Deadline) -> socket.socket:
        return self._link.open(f"tcp:{internals.AUTOMATION_PORT}", deadline)

    def _connect(self, deadline: Deadline) -> socket.socket:
        self.last_used = time.monotonic()
        with suppress(ServiceRefusedError):
            return self._open(deadline)
        while not self._lifecycle.acquire(timeout=deadline.check()):
            pass
        try:
            if not self._get("/ping", deadline):
                self._launch(deadline)
            return self._open(deadline)
        except ServiceRefusedError:
            raise self._failed("stopped right after it started") from None
        finally:
            self._lifecycle.release()

    def _get(self, path: str, deadline: Deadline) -> bytes | None:
        try:
            with self._open(deadline) as stream:
                return internals.get_once(stream, path)
        except (ServiceRefusedError, *_BROKEN_EXCHANGE):
            return None

    def _launch(self, deadline: Deadline) -> None:
        if self._retired:
            raise self._failed("is not started while agentweb shuts down")
        if self._launcher:
            hang_up(self._launcher)
        self._install(deadline)
        self._update(ours=True)
        launcher = self._launcher = self._link.follow(internals.LAUNCH_COMMAND, deadline)
        try:
            self._await_ready(launcher, deadline)
        except CommandError:
            hang_up(launcher)
            self._launcher = None
            self._update(ours=False)
            raise
        launcher.settimeout(None)
        self.toasts.note_launch()
        threading.Thread(target=self._drain, args=[launcher], name="automation-output", daemon=True).start()

    def _drain(self, launcher: socket.socket) -> None:
        """The server would block on its own logging if nobody read it."""
        with suppress(OSError):
            while chunk := launcher.recv(65536):
                self.toasts.note_output(chunk)
        if self._launcher in (launcher, None):
            self.toasts.reads_log = False

    def _install(self, deadline: Deadline) -> None:
        jar = internals.automation_jar()
        stored = self._link.shell(shell_line("toybox", "md5sum", internals.JAR_PATH), deadline)
        if hashlib.md5(jar, usedforsecurity=False).hexdigest() not in stored.output:
            self._link.push(jar, internals.JAR_PATH, deadline)

    def _await_ready(self, launcher: socket.socket, deadline: Deadline) -> None:
        give_up_at = time.monotonic() + _LAUNCH_TIMEOUT_S
        printed = ""
        launcher.settimeout(0.02)
        while not self._get("/ping", deadline):
            try:
                chunk = launcher.recv(65536)
            except TimeoutError:
                chunk = None
            except OSError:
                chunk = b""
            printed = (printed + (chunk or b"").decode(errors="replace"))[-8000:]
            if "already registered" in printed:
                raise self._busy(deadline)
            if chunk == b"" or time.monotonic() > give_up_at:
                raise self._failed("did not start", output=printed[-2000:])

    def _update(self, **changes: Any) -> None:
        if (status := replace(self.status, **changes)) != self.status:
            self.status = status
            self._on_change(status)

    def _busy(self, deadline: Deadline) -> CommandError:
        rivals = automation_clients(self._link.shell("ps -A", deadline).output)
        named = f" Running now: {', '.join(rivals)}." if rivals else ""
        self._update(answers=False, fault="Another tool holds UiAutomation.")
        return CommandError(
            Code.AUTOMATION_BUSY,
            f"Another tool is automating {self._link.serial}, and Android allows only one.{named}",
            "Stop Appium, Maestro, `uiautomator dump` or any instrumentation test on it, then try again.",
            serial=self._link.serial,
            holders=rivals,
        )

    def _failed(self, what: str, **context: object) -> CommandError:
        if self._link.state != "device":
            return self._link.lost()
        self._update(answers=False, fault=f"The automation server {what}.")
        return CommandError(
            Code.AUTOMATION_FAILED,
            f"The automation server on {self._link.serial} {what}.",
            "Try again: it is started anew when needed. If this goes on, reboot the device.",
            serial=self._link.serial,
            **context,
        )


def _watching(
    stalls: Stalls | None, stream: socket.socket, deadline: Deadline
) -> AbstractContextManager[None]:
    return stalls.watching(stream, deadline) if stalls else nullcontext()


def _cause(fault: Exception, params: list[Any]) -> str:
    """The first line of the Java stack, unless it repeats a parameter, which may be typed text."""
    if isinstance(fault, UiAutomationNotConnectedError):
        return f"it has lost its connection to Android ({fault})"
    if not isinstance(fault, _THROWN):
        return type(fault).__name__
    summary, _, stack = fault.args
    line = stack.partition("\n")[0] if isinstance(stack, str) else ""
    is_safe = line and not any(isinstance(each, str) and each and each[:20] in line for each in params)
    return printable((line if is_safe else summary)[:200]).rstrip(".")


def _threw(serial: str, method: str, cause: str) -> CommandError:
    if "INJECT_EVENTS" in cause:
        return CommandError(
            Code.ACTION_FAILED,
            f"Android refused the input, so nothing happened: {serial} does not give adb INJECT_EVENTS.",
            'In the developer options, turn on "USB debugging (Security settings)" (Xiaomi) or '
            '"Disable permission monitoring" (Oppo, Realme). Then restart the device.',
            serial=serial,
            cause=cause,
        )
    return CommandError(
        Code.ACTION_FAILED,
        f"The automation server on {serial} failed in {method}: {cause}.",
        "Take a snapshot before you send it again, since a part of it may have arrived.",
        serial=serial,
        cause=cause,
    )
