"""Counts of commands. A team's processes add theirs up in Redis, so any one of them can answer a scrape."""

import bisect
import threading
from collections import defaultdict
from typing import cast

from django.conf import settings

from agentweb.core.periodic import Periodic
from agentweb.core.signals import Finished

BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)

# A series (`outcome`, `bucket` or `seconds`), a command's name, and the outcome or the bucket's index.
Key = tuple[str, str, str]

_REDIS_KEY = "agentweb:metrics"
_SHARE_EVERY_S = 1.0


class Counts:
    def __init__(self) -> None:
        self._unshared: defaultdict[Key, float] = defaultdict(float)
        self._lock = threading.Lock()
        self._sharing = threading.Lock()
        self._sharer = Periodic(self._share, _SHARE_EVERY_S)

    def observe(self, finished: Finished, **_: object) -> None:
        command = finished.command.name if finished.command else "unknown"
        with self._lock:
            self._unshared["outcome", command, finished.reply.error_code or "ok"] += 1
            self._unshared["bucket", command, str(bisect.bisect_left(BUCKETS_S, finished.elapsed_s))] += 1
            self._unshared["seconds", command, ""] += finished.elapsed_s
        if settings.TEAM:
            self._sharer.start()

    def totals(self) -> dict[Key, float]:
        if not settings.TEAM:
            with self._lock:
                return dict(self._unshared)
        from agentweb.core.shared_redis import client

        self._share()
        shared = cast(dict[bytes, bytes], client().hgetall(_REDIS_KEY))
        return {cast(Key, tuple(key.decode().split("|"))): float(value) for key, value in shared.items()}

    def _share(self) -> None:
        """Adds this process's counts to Redis. If that fails, they are kept for the next try."""
        from agentweb.core.shared_redis import client

        with self._sharing:
            with self._lock:
                sent = {key: amount for key, amount in self._unshared.items() if amount}
            together = client().pipeline()
            for key, amount in sent.items():
                together.hincrbyfloat(_REDIS_KEY, "|".join(key), amount)
            together.execute()
            with self._lock:
                for key, amount in sent.items():
                    self._unshared[key] -= amount


counts = Counts()
