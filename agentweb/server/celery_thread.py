"""A Celery worker on a thread of the server."""

import logging
import threading

from agentweb.core import tasks  # noqa: F401  (registers them)
from agentweb.core.broker import app, queue_of
from agentweb.core.errors import Code, CommandError
from agentweb.server import startup

_START_TIMEOUT_S = 30


def start_worker(name: str) -> None:
    queue = queue_of(name)
    app.conf.task_queues = [queue]
    app.conf.task_default_queue = queue.name
    ready = threading.Event()
    # The solo pool is enough, because a task only hands its command to a thread.
    worker = app.WorkController(
        hostname=name,
        pool="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda _: ready.set(),
    )

    def consume() -> None:
        try:
            worker.start()
        finally:
            # It would look healthy, and take no command. Whatever supervises it starts another.
            logging.getLogger(__name__).critical("The worker no longer reads its queue, so it stops")
            startup.stop_as_failed()

    threading.Thread(target=consume, name="celery", daemon=True).start()
    if not ready.wait(_START_TIMEOUT_S):
        raise CommandError(Code.CANNOT_START, "The worker did not start.", "Look in daemon.log.")
