"""`agentweb worker`: offers this host's devices to a team's server."""

import asyncio
import hashlib
import os
import re
import socket
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from agentweb import __version__, home
from agentweb.core.disk import write_whole
from agentweb.core.errors import Code, CommandError
from agentweb.server import hosting, startup

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_BEAT_EVERY_S = 1.0
# After a restart of Redis, a web process needs a moment to show itself again.
_MISSED_SIGNS = 3


@dataclass(frozen=True)
class Ready:
    name: str
    demo_serial: str | None
    device_lines: list[str]


def work(name: str | None, demo: hosting.Demo, on_ready: Callable[[Ready], None]) -> None:
    """Returns after a stop signal, with everything that it started ended."""
    _check_options(name)
    with ExitStack() as cleanup:
        folder = startup.begin()
        (folder / "heartbeat").unlink(missing_ok=True)
        name = name or _read(folder / "worker-name") or _name_of_host()
        # Undone after the devices, so that the name is held for as long as they are.
        membership = cleanup.enter_context(ExitStack())
        host = hosting.Host(folder, demo, cleanup)
        loop = asyncio.new_event_loop()
        ended: asyncio.Future[None] = loop.create_future()

        def end(fault: Exception | None = None) -> None:
            if not ended.done():
                ended.set_exception(fault) if fault else ended.set_result(None)

        _join_team(name, folder, membership, lambda fault: loop.call_soon_threadsafe(end, fault))
        write_whole(folder / "worker-name", name.encode())

        from agentweb.core import events
        from agentweb.core.tasks import runner
        from devices.fleet.inventory import fleet

        events.use_loop(loop)
        ready = Ready(name, host.start(name), hosting.device_lines())
        startup.repeat(fleet.reconcile, _BEAT_EVERY_S, cleanup)

        def tidy() -> None:
            hosting.close_abandoned_work(ready.name)

        startup.repeat(tidy, hosting.TIDY_EVERY_S, cleanup)
        for number in startup.STOP_SIGNALS:
            loop.add_signal_handler(number, end)
        loop.call_soon(on_ready, ready)
        startup.end()
        try:
            loop.run_until_complete(ended)
        finally:
            runner.stop()
            time.sleep(startup.LAST_REPLIES_S)
            cleanup.close()
            # It sends what the clean-up has to tell the dashboards.
            loop.run_until_complete(asyncio.sleep(startup.LAST_REPLIES_S))


def _check_options(name: str | None) -> None:
    if missing := [variable for variable in home.TEAM_VARIABLES if not os.environ.get(variable, "").strip()]:
        raise CommandError(
            Code.CANNOT_START,
            f"A worker joins a team's server, and needs {' and '.join(missing)}.",
            "Give it the values that the web process has. Working alone, `agentweb serve` is all you need.",
        )
    if name is not None and not _NAME.fullmatch(name):
        raise CommandError(
            Code.INVALID_REQUEST,
            f"{name[:80]!r} cannot be a worker's name.",
            "Use up to 63 letters, digits, dots, dashes and underscores.",
        )


def _read(path: Path) -> str:
    stored = path.read_text(errors="replace").strip() if path.exists() else ""
    return stored if _NAME.fullmatch(stored) else ""


def _name_of_host() -> str:
    """The default worker name. It is stored after the first start, since a laptop's host name changes."""
    found = _NAME.search(socket.gethostname().partition(".")[0].lower())
    return found[0] if found else "worker"


def _home_id(folder: Path) -> str:
    """Identifies this home by its lock file and the boot. A copy, as on a cloned disk, has another id."""
    import psutil

    boot_id = Path("/proc/sys/kernel/random/boot_id")
    boot = boot_id.read_text() if boot_id.exists() else f"{socket.gethostname()} {psutil.boot_time()}"
    lock = (folder / "server.lock").stat()
    return hashlib.sha256(f"{boot} {lock.st_dev} {lock.st_ino}".encode()).hexdigest()[:32]


def _join_team(
    name: str, folder: Path, cleanup: ExitStack, on_expelled: Callable[[CommandError], object]
) -> None:
    startup.set_up_django("agentweb.settings.worker")

    from django.conf import settings
    from django.db import DatabaseError

    from agentweb.core import shared_redis
    from agentweb.core.tasks import runner
    from agentweb.server import database, team
    from devices.fleet.heartbeat import Heartbeat
    from traces.recording import backlog

    database.await_migrations()
    team.join()
    team.adopt_site_url()
    heartbeat = Heartbeat(name, _home_id(folder), __version__, runner)
    heartbeat.begin()
    missed: Counter[str] = Counter()

    def leave() -> None:
        with suppress(DatabaseError):
            heartbeat.end()

    def beat() -> None:
        try:
            heartbeat.beat()
        except CommandError as fault:
            on_expelled(fault)

    def look_at_team() -> None:
        nonlocal missed
        shared_redis.synchronise_clock()
        unread = shared_redis.unread_addresses(runner.reply_addresses())
        missed = Counter({address: missed[address] + 1 for address in unread})
        # Their callers lost the connection when their web process died.
        runner.cancel_for({address for address, count in missed.items() if count >= _MISSED_SIGNS})
        team.adopt_site_url()
        if heartbeat.is_current and not backlog.is_stuck():
            (folder / "heartbeat").touch()

    cleanup.callback(leave)
    startup.repeat(beat, min(_BEAT_EVERY_S, settings.WORKER_LAPSE_S / 4), cleanup)
    startup.repeat(look_at_team, _BEAT_EVERY_S, cleanup)
