"""One line per request, for looking up a `diagnostic_id`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from agentweb.core.calls import Job
from agentweb.core.redaction import MASK, mask_everything_known, redact_json
from agentweb.core.replies import Reply

_log = logging.getLogger("agentweb.requests")


def masked_fields(job: Job) -> dict[str, Any]:
    fields = job.args.model_dump(mode="json", exclude_defaults=True)
    return {name: MASK if name in job.command.typed_fields else value for name, value in fields.items()}


def write(method: str, path: str, reply: Reply, elapsed_ms: float, job: Job | None = None) -> None:
    """Without a job the request was not valid, so its fields cannot be told from secrets."""
    entry = {
        "diagnostic_id": reply.diagnostic_id,
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "method": method,
        "path": mask_everything_known(path[:200]),
        "status_code": reply.http_status,
        "elapsed_ms": round(elapsed_ms, 1),
        "session_id": (job and job.route.session_id) or None,
        "serial": (job and job.route.serial) or None,
        "request": redact_json(masked_fields(job), mask_everything_known) if job else None,
        # Only the code: a message may quote the screen, and the screen may echo what was typed.
        "error": {"code": reply.error_code} if reply.error_code else None,
    }
    _log.info(json.dumps(entry))
