"""Spans, logged as apps do that wrap Sentry's."""

import random
import threading
import time

from ...system.android import Android

_JITTER = 0.15


def load_in_background(android: Android, package: str, span: str, usual_s: float) -> None:
    """A screen shows what it has cached, and asks a pretend backend. The span ends with the answer."""
    process, began = android.activities.ensure_process(package), time.monotonic()

    def end() -> None:
        if android.processes.get(process.pid) is process:
            elapsed_ms = round((time.monotonic() - began) * 1000)
            android.log.write("D", "Telemetry", f"[Sentry][{span}] Ending span ({elapsed_ms}ms)", process.pid)

    answer = threading.Timer(usual_s * random.lognormvariate(0, _JITTER), end)
    answer.daemon = True
    answer.start()
