"""`agentweb serve`: brings each part up in order, and takes all of them down again."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from agentweb import __version__, home
from agentweb.core import installation
from agentweb.core.disk import write_whole
from agentweb.core.errors import Code, CommandError
from agentweb.core.site import site
from agentweb.server import hosting, sockets, startup

_WATCH_EVERY_S = 1.0
_CANCELLING_S = 2.0
# Not the host's name, which changes with the network and would orphan the sessions.
_WORKER_NAME = "local"


@dataclass(frozen=True)
class Ready:
    info: home.ServerInfo
    site_url: str
    demo_serial: str | None
    device_lines: list[str]


def serve(address: str, port: int | None, demo: hosting.Demo, on_ready: Callable[[Ready], None]) -> None:
    """Returns after a stop signal, with everything that it started ended."""
    _check_options(address, demo)
    with ExitStack() as cleanup:
        folder = startup.begin()
        tcp = sockets.bind(address, port)
        socket_path = sockets.unix_socket_path(folder)
        unix = sockets.bind_unix_socket(socket_path)
        cleanup.callback(socket_path.unlink, missing_ok=True)
        cleanup.callback(home.server_file().unlink, missing_ok=True)
        host = None if home.is_team() else hosting.Host(folder, demo, cleanup)
        url = sockets.url_of(tcp)
        _start_web(url, cleanup)

        from django.conf import settings

        from agentweb.asgi import application
        from agentweb.core import dispatch, events, tasks
        from agentweb.server.transport import WebServer, loop

        demo_serial = host.start(_WORKER_NAME) if host else None
        _start_upkeep(cleanup)
        info = home.ServerInfo(url=url, token=settings.OWNER_TOKEN, pid=os.getpid(), socket=str(socket_path))
        info.update(
            {"version": __version__, "installed_in": installation.FOLDER, "stamp": installation.STAMP}
        )
        if settings.TEAM:
            info["team"] = True
        ready = Ready(info, site.url, demo_serial, hosting.device_lines())
        web = WebServer(application, [tcp, unix])

        def write_info() -> None:
            write_whole(home.server_file(), json.dumps(info, indent=2).encode())

        def mend_info() -> None:
            loop.call_later(_WATCH_EVERY_S, mend_info)
            found = home.read_server_info()
            is_sound = found and (found["socket"], found["pid"]) == (info["socket"], info["pid"])
            # Not if the whole home was deleted, and is another server's by now.
            if not is_sound and home.holder()[0] == info["pid"]:
                with suppress(OSError):
                    write_info()

        def announce() -> None:
            write_info()
            loop.call_later(_WATCH_EVERY_S, mend_info)
            on_ready(ready)

        async def stop() -> None:
            home.note_holder(is_changing=True)
            tasks.runner.stop()
            with suppress(TimeoutError):
                await asyncio.wait_for(dispatch.cancel_outstanding(), _CANCELLING_S)
            loop.call_later(startup.LAST_REPLIES_S, web.stop)

        events.use_loop(loop)
        asyncio.set_event_loop(loop)
        for number in startup.STOP_SIGNALS:
            # The loop's handlers stay in place, so a second Ctrl-C cannot cut the clean-up short.
            loop.add_signal_handler(number, lambda: loop.create_task(stop()))
        loop.call_soon(announce)
        startup.end()
        web.run()


def _check_options(address: str, demo: hosting.Demo) -> None:
    if demo == "always" and home.is_team():
        raise CommandError(
            Code.CANNOT_START,
            "With DATABASE_URL and REDIS_URL this is a team's web process, which has no devices.",
            "Leave out --demo and run `agentweb worker --demo` too, or unset those two to work alone.",
        )
    if address not in (sockets.LOOPBACK, "localhost", "::1") and not os.environ.get("AGENTWEB_PUBLIC_URL"):
        raise CommandError(
            Code.CANNOT_START,
            "Beyond this machine, the server must know the name by which it is reached.",
            "Set AGENTWEB_PUBLIC_URL, such as https://phones.example.com.",
        )


def _start_web(url: str, cleanup: ExitStack) -> None:
    startup.set_up_django()

    from django.conf import settings
    from django.urls import get_resolver

    from agentweb.server.database import migrate
    from agentweb.web.identity import owner_as_caller

    site.is_served_at(url)
    migrate()
    if settings.TEAM:
        _join_team(cleanup)
    owner_as_caller()
    # Or the first command would pay for building the routes.
    get_resolver().resolve("/api/v1/health")


def _join_team(cleanup: ExitStack) -> None:
    from agentweb.core import reply_routing, shared_redis, signals
    from agentweb.server import team
    from devices.fleet import lost_workers
    from devices.models import Worker
    from traces.failures import bundles

    def tidy_after_lost_workers() -> None:
        """Closes the runs and long work of lost workers, which may never return to do it."""
        for lost in Worker.objects.filter(is_alive=False):
            hosting.close_abandoned_work(lost.name)
            bundles.finish_interrupted(lost.name)

    team.join()
    team.publish_site_url()
    reply_routing.open_address()
    signals.lost_worker_needed.connect(lost_workers.look)
    lost_workers.sweep()
    startup.repeat(lost_workers.sweep, _WATCH_EVERY_S, cleanup)
    startup.repeat(tidy_after_lost_workers, hosting.TIDY_EVERY_S, cleanup)
    startup.repeat(shared_redis.synchronise_clock, _WATCH_EVERY_S, cleanup)


def _start_upkeep(cleanup: ExitStack) -> None:
    from agentweb.accounts.auditing import audit_writer
    from agentweb.accounts.webhook import outbox
    from sessions_app.session.lifecycle import close_abandoned
    from traces.history import collector

    close_abandoned()
    outbox.encrypt_what_is_clear()
    cleanup.callback(outbox.sending.start().stop)
    cleanup.callback(audit_writer.flush)
    cleanup.callback(collector.collecting.start().stop)
