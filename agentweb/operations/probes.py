"""`/healthz` and `/readyz`, for a load balancer or an orchestrator. They tell nothing but yes or no."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import connection

from agentweb.web.protocol import Application, Receive, Scope, Send, respond
from traces.recording import room

logger = logging.getLogger(__name__)

PATHS = ("/healthz", "/readyz")
_PATIENCE_S = 3.0
# Anybody may ask, so asking often must cost the database nothing.
_REMEMBERED_S = 0.5


def _reach_services() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        if settings.TEAM:
            from agentweb.core.shared_redis import client

            client().ping()
        elif why := room.fault():
            logger.warning("Not ready: %s", why)
            return False
    except Exception as fault:
        logger.warning("Not ready: %s", fault)
        connection.close()
        return False
    return True


class _Readiness:
    """Runs one check at a time on its own thread, so that a hung database blocks nothing else."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="readiness")
        self._check: asyncio.Future[bool] | None = None
        self._began = 0.0

    async def is_ready(self) -> bool:
        if self._check is None or (self._check.done() and time.monotonic() - self._began > _REMEMBERED_S):
            self._check = asyncio.wrap_future(self._thread.submit(_reach_services))
            self._began = time.monotonic()
        done, _ = await asyncio.wait([self._check], timeout=_PATIENCE_S)
        return any(check.result() for check in done)


def with_probes(inner: Application) -> Application:
    """Wraps the guard, since a probe has no token and may use any host name."""
    readiness = _Readiness()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in PATHS or scope.get("method") not in ("GET", "HEAD"):
            await inner(scope, receive, send)
            return
        is_well = scope["path"] == "/healthz" or await readiness.is_ready()
        body = b"ok\n" if is_well else b"not ready\n"
        headers = {
            "content-type": "text/plain",
            "content-length": str(len(body)),
            "cache-control": "no-store",
        }
        await respond(send, 200 if is_well else 503, headers | {"x-content-type-options": "nosniff"}, body)

    return application
