"""`agentweb serve`: brings each part up in order, and takes all of them down again."""

import asyncio
import gc
import json
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentweb import home
from agentweb.core.disk import write_whole
from agentweb.core.errors import Code, CommandError
from agentweb.server import sockets
from agentweb.server.demo import DemoPhone

Demo = Literal["never", "always", "without-device"]

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A new adb server lists USB devices a moment after it answers.
_USB_SCAN_S = 1.0
_DEMO_ATTACH_S = 15.0
# Lets commands that were cancelled by the shutdown say so.
_LAST_REPLIES_S = 0.15


@dataclass(frozen=True)
class Ready:
    info: home.ServerInfo
    demo_serial: str | None
    device_lines: list[str]


def serve(port: int | None, demo: Demo, on_ready: Callable[[Ready], None]) -> None:
    """Returns after a stop signal, with everything that it started ended."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    # What start-up makes lives for ever. Collecting it slows the start, and later caused pauses of 120 ms.
    gc.disable()
    with ExitStack() as cleanup:
        folder = _claim_home()
        tcp = sockets.listen_on_loopback(port)
        socket_path = sockets.unix_socket_path(folder)
        unix = sockets.listen_on_unix_socket(socket_path)
        cleanup.callback(socket_path.unlink, missing_ok=True)
        cleanup.callback(home.server_file().unlink, missing_ok=True)
        url = f"http://127.0.0.1:{tcp.getsockname()[1]}"
        token = _set_up_django(url)
        demo_serial = _start_devices(folder, demo, cleanup)
        _start_upkeep(cleanup)
        info = home.ServerInfo(url=url, token=token, pid=os.getpid(), socket=str(socket_path))
        ready = Ready(info, demo_serial, _device_lines())

        from agentweb.asgi import application
        from agentweb.core import events, tasks
        from agentweb.server.transport import WebServer, loop

        web = WebServer(application, [tcp, unix])

        def announce() -> None:
            write_whole(home.server_file(), json.dumps(info, indent=2).encode())
            on_ready(ready)

        def stop() -> None:
            tasks.cancel_all()
            loop.call_later(_LAST_REPLIES_S, web.stop)

        events.use_loop(loop)
        asyncio.set_event_loop(loop)
        for number in _STOP_SIGNALS:
            # The loop's handlers stay in place, so a second Ctrl-C cannot cut the clean-up short.
            loop.add_signal_handler(number, stop)
        loop.call_soon(announce)
        gc.freeze()
        gc.enable()
        web.run()


def _claim_home() -> Path:
    try:
        folder = home.create()
        # A CLI that looks whether the home is locked holds the lock for an instant.
        for _ in range(10):
            if home.take_lock() is not None:
                home.server_file().unlink(missing_ok=True)
                home.ensure_secrets()
                return folder
            time.sleep(0.02)
    except OSError as fault:
        raise CommandError(
            Code.CANNOT_START,
            f"{home.directory()} cannot be used for state: {fault.strerror}.",
            "Set AGENTWEB_HOME to a folder that you can write to.",
        ) from None
    running = home.read_server_info()
    where = f" at {running['url']} (pid {running['pid']})" if running else ""
    raise CommandError(
        Code.CANNOT_START,
        f"A server is already running on {folder}{where}.",
        "Use it (`agentweb daemon start` prints its link), stop it with `agentweb daemon stop`, "
        "or set another AGENTWEB_HOME.",
    )


def _set_up_django(url: str) -> str:
    """Returns the owner's token."""
    import django
    from django.conf import settings
    from django.urls import get_resolver

    os.environ["DJANGO_SETTINGS_MODULE"] = "agentweb.settings"
    django.setup()
    settings.SITE_URL = url

    from agentweb.server.database import migrate
    from agentweb.server.worker import start_worker
    from agentweb.web.identity import owner_as_caller
    from sessions_app.lifecycle import close_abandoned

    migrate()
    owner_as_caller()
    close_abandoned()
    # Or the first command would pay for building the routes.
    get_resolver().resolve("/api/v1/health")
    start_worker(settings.WORKER_NAME)
    return str(settings.OWNER_TOKEN)


def _start_devices(folder: Path, demo: Demo, cleanup: ExitStack) -> str | None:
    """Returns the virtual phone's serial, if one was started."""
    from django.conf import settings

    from devices.fleet import fleet
    from devices.lookup import adb_fault, attached_devices

    def wait_for(serial: str | None, seconds: float) -> bool:
        give_up_at = time.monotonic() + seconds
        while not any(serial is None or (d.serial == serial and d.probed) for d in attached_devices()):
            if time.monotonic() >= give_up_at or adb_fault():
                return False
            time.sleep(0.02)
        return True

    # Undone in reverse: the automation servers, then the virtual phone, then adb.
    cleanup.callback(fleet.adb.stop_if_ours)
    phone_cleanup = cleanup.enter_context(ExitStack())
    cleanup.callback(fleet.stop)
    fleet.start(settings.WORKER_NAME)
    if demo == "never" or (
        demo == "without-device" and wait_for(None, _USB_SCAN_S if fleet.adb.is_ours else 0)
    ):
        return None
    phone = DemoPhone(folder)
    phone_cleanup.callback(phone.stop)
    serial = phone.serial()
    wait_for(serial, _DEMO_ATTACH_S)
    return serial


def _start_upkeep(cleanup: ExitStack) -> None:
    from django.conf import settings

    from sessions_app.runs import journal
    from traces import bundles, retention, tracing

    bundles.finish_interrupted(settings.WORKER_NAME)
    journal.finish_interrupted(settings.WORKER_NAME)
    cleanup.callback(tracing.stop_all)
    stopping = threading.Event()
    cleanup.callback(stopping.set)
    threading.Thread(target=retention.collect_now_and_then, args=[stopping], name="gc", daemon=True).start()


def _device_lines() -> list[str]:
    from devices.commands import describe_devices

    return describe_devices().text().splitlines()
