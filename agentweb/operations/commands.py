"""`metrics`."""

from agentweb.core import signals
from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Document, Input
from agentweb.core.table import Where, command
from agentweb.operations.counting import counts

signals.command_finished.connect(counts.observe)


class Metrics(Document):
    """Prometheus's text format."""


@command("metrics", "/metrics", method="GET", where=Where.WEB, role=Role.VIEWER, media_types=("text/plain",))
def scrape(call: Call, args: Input) -> Metrics:
    """Print the server's metrics for Prometheus."""
    from agentweb.operations import metrics

    return Metrics.of(metrics.MEDIA_TYPE, metrics.exposition())
