"""The two claimants of the UiAutomation slot: the uiautomator2 server and `uiautomator dump`."""

import contextlib
import re

from ...automation import hierarchy
from ...pipes import Hangup
from ...scrcpy.server import SERVER_CLASS as SCRCPY_CLASS
from ..call import Call, Failure, Unsupported, command
from .scrcpy import ABORTED, run_scrcpy

SERVER_CLASS = "com.wetest.uia2.Main"
KILLED = 137
# `uiautomator dump` writes one line, with fewer attributes than the server.
_SERVER_ONLY = re.compile(r'\r\n *| (?:visible-to-user|drawing-order|hint|display-id)="[^"]*"')
ALREADY_REGISTERED = (
    "java.lang.IllegalStateException: UiAutomationService "
    "android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5deffd5already registered!\n"
    "\tat android.os.Parcel.createExceptionOrNull(Parcel.java:3065)\n"
    "\tat android.app.UiAutomationConnection.connect(UiAutomationConnection.java:112)"
)


@command("app_process")
def app_process(call: Call) -> int:
    if call.args[1:2] == [SCRCPY_CLASS]:
        return run_scrcpy(call)
    if call.args[1:2] != [SERVER_CLASS]:
        raise Unsupported("Aborted", ABORTED)
    if not call.android.files.find(call.variables.get("CLASSPATH", "/missing")):
        raise Failure("Aborted", ABORTED)
    arguments = " ".join(call.args)
    options, _ = call.options("p:", "port=")
    port = call.number(options.get("p", options.get("port", "9008")))

    call.print("[server] INFO: [UiAutomator2Server] Starting Server")
    server = call.automation.start(port, arguments)
    if server is None:
        raise Failure(ALREADY_REGISTERED)
    call.stream.on_close(server.stop)
    call.warn('SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".')
    call.print(f"[server] INFO: http server listening on *:{port}")
    call.stdout.flush()

    def on_toast(text: str) -> None:
        if not server.stopped.is_set():
            call.android.last_toast = text
            with contextlib.suppress(Hangup):
                call.print(f"[server] INFO: detect toast:[{text}]")
                call.stdout.flush()

    call.android.toast_listener = on_toast
    server.stopped.wait()
    return server.exit_status


@command("uiautomator")
def uiautomator(call: Call) -> None:
    android = call.android
    options, operands = call.options("", "compressed")
    if operands[:1] != ["dump"]:
        raise Unsupported("Usage: uiautomator <subcommand> [options]")
    if call.automation.server or android.faults.rival_automation:
        raise Failure("Killed", KILLED)
    if android.faults.never_idle:
        raise Failure("ERROR: could not get idle state.", 0)
    with android.lock:
        xml = hierarchy.dump(android.frame(), "compressed" in options, active_only=True)
    data = _SERVER_ONLY.sub("", xml).encode()
    path = operands[1] if len(operands) > 1 else "/sdcard/window_dump.xml"
    if path == "/dev/tty":
        call.stdout.write(data)
    else:
        # It reports success even when it could not write the file.
        with contextlib.suppress(OSError):
            android.files.write(path, data)
    call.print(f"UI hierchary dumped to: {path}")
