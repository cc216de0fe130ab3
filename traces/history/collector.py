"""Runs `gc` at intervals. It gets its own process, or a long history would enlarge the server for good."""

import os
import subprocess
import sys
import threading

import django
from django.conf import settings

from agentweb.core import installation
from agentweb.core.errors import CommandError
from agentweb.core.periodic import Periodic

_FIRST_RUN_S, _EVERY_S = 600, 6 * 3600


def collect_apart() -> None:
    # Another release's code may not fit this one's tables.
    if installation.was_replaced():
        return
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE) as child:
        if status := child.wait():
            raise subprocess.CalledProcessError(status, child.args)
    from traces.failures.bundles import announce

    announce()


collecting = Periodic(collect_apart, _EVERY_S, first_after_s=_FIRST_RUN_S)


def _end_with_the_server() -> None:
    """The server's end closes our stdin. What `gc` leaves half done, the next one finishes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main() -> None:
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    django.setup()
    from traces.history.retention import collect
    from traces.store.gc_lock import UpkeepCode

    try:
        collect(settings.KEEP_DAYS, settings.KEEP_MB << 20)
    except CommandError as fault:
        if fault.code is not UpkeepCode.UPKEEP_RUNNING:
            raise


if __name__ == "__main__":
    _main()
