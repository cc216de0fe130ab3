"""`metrics`."""

from pydantic import PrivateAttr

from agentweb.core import signals
from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Output
from agentweb.core.table import Where, command
from agentweb.operations.counting import counts

signals.command_finished.connect(counts.observe)


class Metrics(Output):
    """Prometheus's text format."""

    _document: tuple[str, bytes] = PrivateAttr()

    def document(self) -> tuple[str, bytes]:
        return self._document


@command("metrics", "/metrics", method="GET", where=Where.WEB, role=Role.VIEWER, media_types=("text/plain",))
def scrape(call: Call, args: Input) -> Metrics:
    """Print the server's metrics for Prometheus."""
    from agentweb.operations import metrics

    reply = Metrics()
    reply._document = metrics.MEDIA_TYPE, metrics.exposition()
    return reply
