"""The clock of deadlines, and the one that a team's hosts agree on, which is Redis's.

A host knows its distance from that clock only within a round trip. Both conversions therefore round towards
the past, so that a deadline can come early and never late.
"""

import time
from collections import deque
from collections.abc import Callable

# Each reading bounds `shared - local` from below and above. A few are kept, since a slow one says little.
_readings: deque[tuple[float, float]] = deque(maxlen=8)
_least, _most = 0.0, 0.0

# It is never set, and goes on while the machine sleeps. macOS's monotonic clock does both.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_EPOCH = time.time() - time.clock_gettime(_STEADY)


def now() -> float:
    """The wall clock as it was when this process began, plus the time since."""
    return _EPOCH + time.clock_gettime(_STEADY)


def synchronise(read_shared_clock: Callable[[], float]) -> None:
    global _least, _most
    asked_at = now()
    shared = read_shared_clock()
    least, most = shared - now(), shared - asked_at
    if least > _most or most < _least:
        _readings.clear()  # The shared clock was set, or has drifted.
    _readings.append((least, most))
    _least, _most = max(bounds[0] for bounds in _readings), min(bounds[1] for bounds in _readings)


def to_shared(local: float) -> float:
    return local + _least


def to_local(shared: float) -> float:
    return shared - _most


def shared_now() -> float:
    return to_shared(now())


def latest_shared_now() -> float:
    """An upper bound for what `shared_now` has returned so far, on any host."""
    return now() + _most
