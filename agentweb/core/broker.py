"""The Celery app, and the in-process broker that it uses when working alone."""

import threading
import time
from queue import Empty
from typing import Any

from celery import Celery
from kombu import Exchange, Queue
from kombu.transport import memory

# Django's fixup would run the system checks at the start, and close connections around each task.
app = Celery("agentweb", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")


def queue_of(worker: str) -> Queue:
    name = f"worker.{worker}"
    # Without `no_ack`, a tap that was running when its worker died would run again.
    return Queue(name, Exchange(name), routing_key=name, no_ack=True)


_arrived = threading.Event()


class WakingChannel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        _arrived.set()


class WakingTransport(memory.Transport):
    """Kombu's memory transport polls once a second. This one wakes when a message is put."""

    Channel = WakingChannel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        assert self.cycle is not None
        until = None if timeout is None else time.monotonic() + timeout
        while True:
            _arrived.clear()
            try:
                self.cycle.get(self._deliver, timeout=timeout)
            except Empty:
                if not _arrived.wait(None if until is None else max(0.0, until - time.monotonic())):
                    raise TimeoutError from None
            else:
                return
