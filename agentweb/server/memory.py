"""Gives the system back the memory that the process no longer uses."""

import ctypes
import gc
import time

from agentweb.core import allocator, caches
from agentweb.core.periodic import Periodic

_EVERY_S = 5.0
# A process that has used less CPU since the last time has made little garbage.
_BUSY_S = 0.3
_M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)
# Only glibc has this, and only glibc keeps so much of what is freed.
_is_glibc = hasattr(_libc, "malloc_trim")
_released_at = 0.0


def prepare() -> None:
    """Call it before a thread starts."""
    if _is_glibc:
        allocator.allow_bypass()
        # glibc would give threads their own heaps, and never shrink those.
        _libc.mallopt(_M_ARENA_MAX, 1)


def release() -> None:
    global _released_at
    allocator.end_bypass_if_due()
    if caches.expire_all() or time.process_time() - _released_at > _BUSY_S:
        # A screen is a reference cycle, and a process at rest never collects by itself.
        gc.collect()
        if _is_glibc:
            _libc.malloc_trim(0)
        _released_at = time.process_time()


releasing = Periodic(release, _EVERY_S)
