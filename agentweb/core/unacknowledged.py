"""Celery acknowledges each task, even from a queue that has `no_ack`."""

from celery.worker.request import Request


class Unacknowledged(Request):
    def acknowledge(self) -> None:
        """Kombu would keep the task's tag for ever, and on Redis wait for a round trip before the task."""
