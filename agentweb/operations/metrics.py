"""The server's state as Prometheus reads it. Every figure is the whole team's, whichever process answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet, Sum
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from agentweb import __version__
from agentweb.core.errors import Code
from agentweb.core.table import COMMANDS
from agentweb.operations.counting import BUCKETS_S, Key, counts
from agentweb.operations.models import StoredFile
from devices.models import Device, Worker
from sessions_app.models import Session
from traces.models import Failure

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_ALERTED = (Code.OUTCOME_UNKNOWN, Code.INTERNAL)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Everything())
    return generate_latest(registry)


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield _gauge("info", "The release of the process that answered.", ["version"], [(__version__, 1)])
        yield from _commands(counts.totals())
        yield from _fleet()
        yield _gauge("open_sessions", "Sessions that are open.", [], [(Session.objects.open().count(),)])
        by_status = dict.fromkeys(Failure.Status.values, 0) | dict(_counted(Failure.objects.all(), "status"))
        yield _gauge("failures", "Failures in the inbox.", ["status"], by_status.items())
        if settings.TEAM:
            sizes = StoredFile.objects.aggregate(
                postgres=Sum("size", filter=~Q(head=None), default=0),
                s3=Sum("size", filter=Q(head=None), default=0),
            )
            yield _gauge("stored_bytes", "The size of the stored files.", ["place"], sizes.items())


def _commands(totals: dict[Key, float]) -> Iterator[Metric]:
    answered = CounterMetricFamily(
        "agentweb_commands", "Commands answered, by their error code or ok.", labels=["command", "outcome"]
    )
    in_buckets: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * (len(BUCKETS_S) + 1))
    # Prometheus sees no rise in a series that begins at 1.
    at_zero = {("outcome", name, code.wire_name): 0.0 for name in (*COMMANDS, "unknown") for code in _ALERTED}
    for (series, command, detail), amount in sorted((at_zero | totals).items()):
        if series == "outcome":
            answered.add_metric([command, detail], amount)
        elif series == "bucket":
            in_buckets[command][int(detail)] = amount
    durations = HistogramMetricFamily(
        "agentweb_command_seconds", "From a command's arrival to its reply.", labels=["command"]
    )
    bounds = [*(str(float(bound)) for bound in BUCKETS_S), "+Inf"]
    for command, amounts in in_buckets.items():
        seconds = totals.get(("seconds", command, ""), 0)
        durations.add_metric([command], list(zip(bounds, accumulate(amounts), strict=True)), seconds)
    yield from (answered, durations)


def _fleet() -> Iterator[Metric]:
    workers = list(Worker.objects.order_by("name"))
    alive = [(worker.name, worker.is_alive) for worker in workers]
    yield _gauge("worker_up", "1 while a worker keeps its heartbeat.", ["worker"], alive)
    with_adb = [(worker.name, worker.is_alive and not worker.adb_fault) for worker in workers]
    yield _gauge("adb_up", "1 while a worker reaches its adb server.", ["worker"], with_adb)
    none_ready = {(worker.name, Device.READY): 0 for worker in workers}
    attached = _counted(Device.objects.exclude(state=Device.ABSENT), "worker__name", "state")
    by_state = none_ready | {(worker, state): count for worker, state, count in attached}
    rows = [(*labels, count) for labels, count in by_state.items()]
    yield _gauge(
        "devices", "Attached devices. Those in the state `device` are ready.", ["worker", "state"], rows
    )


def _counted(table: "QuerySet[Any]", *by: str) -> Any:
    return table.values_list(*by).annotate(Count("pk")).order_by(*by)


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[tuple[Any, ...]]) -> Metric:
    """Each row has the labels' values, and then the figure."""
    gauge = GaugeMetricFamily(f"agentweb_{name}", meaning, labels=labels)
    for *values, figure in rows:
        gauge.add_metric(values, float(figure))
    return gauge
