"""The steps that `agentweb serve` and `agentweb worker` share."""

import gc
import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from agentweb import home
from agentweb.core.errors import Code, CommandError
from agentweb.core.periodic import Periodic
from agentweb.server import memory

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Lets commands that were cancelled by the shutdown say so.
LAST_REPLIES_S = 0.15
_OPEN_FILES = 10_000

has_failed = threading.Event()


def begin() -> Path:
    """Prepares the process, locks the home folder and returns it."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    # What start-up makes lives for ever. Collecting it slows the start, and later caused pauses of 120 ms.
    gc.disable()
    memory.prepare()
    _allow_more_open_files()
    return _claim_home()


def end() -> None:
    home.note_holder(is_changing=False)
    # An old screen is a cycle that only a full collection frees. By default 10 MB of them would wait for one.
    gc.set_threshold(2000, 3, 1)
    gc.freeze()
    gc.enable()
    memory.releasing.start()


def stop_as_failed() -> None:
    """Stops the process in order, from any thread. A supervisor restarts it only if it exits as a failure."""
    has_failed.set()
    os.kill(os.getpid(), signal.SIGTERM)


def set_up_django(settings_module: str = "agentweb.settings") -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    django.setup()


def repeat(job: Callable[[], None], every_s: float, cleanup: ExitStack) -> None:
    cleanup.callback(Periodic(job, every_s).start().stop)


def _allow_more_open_files() -> None:
    """Each device and each viewer holds a few sockets, and macOS allows 256 until asked."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _claim_home() -> Path:
    try:
        folder = home.create()
        # A CLI that looks whether the home is locked holds the lock for an instant.
        for _ in range(10):
            if home.take_lock() is not None:
                home.note_holder(is_changing=True)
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
        f"A server{'' if running else ' or worker'} is already running on {folder}{where}.",
        "Use it (`agentweb daemon start` prints its link), stop it with `agentweb daemon stop`, "
        "or set another AGENTWEB_HOME.",
    )
