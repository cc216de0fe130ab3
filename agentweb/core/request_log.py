"""One line per request, for looking up a `diagnostic_id`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

from agentweb.core.calls import Job
from agentweb.core.redaction import mask_everything_known, redact_json
from agentweb.core.replies import Reply
from agentweb.core.wording import MASK

NAME = "agentweb.requests"

_log = logging.getLogger(NAME)


def masked_fields(job: Job) -> dict[str, Any]:
    fields = job.args.model_dump(mode="json", exclude_defaults=True)
    return {name: MASK if name in job.command.typed_fields else value for name, value in fields.items()}


def write(method: str, path: str, reply: Reply, elapsed_ms: float, job: Job | None = None) -> None:
    """Without a job the request was not valid, so its fields cannot be told from secrets."""
    entry = {
        "diagnostic_id": reply.diagnostic_id,
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "method": method,
        "path": path if job else loggable_path(path),
        "status_code": reply.http_status,
        "elapsed_ms": round(elapsed_ms, 1),
        "session_id": (job and job.route.session_id) or None,
        "serial": (job and job.route.serial) or None,
        # A step's fields hold its flow's text and variables.
        "request": _loggable_fields(job, reply) if job and not job.is_step else None,
        # Only the code: a message may quote the screen, and the screen may echo what was typed.
        "error": {"code": reply.error_code} if reply.error_code else None,
    }
    if settings.TEAM:
        entry["user"] = job and job.caller.name
    _log.info(json.dumps(entry))


def _loggable_fields(job: Job, reply: Reply) -> Any:
    """In a team only one worker knows a secret, and any text that a caller sends may repeat one."""
    fields = masked_fields(job) | reply.request_as_kept
    if settings.TEAM:
        fields = {name: value if isinstance(value, int | float) else MASK for name, value in fields.items()}
        if job.route.session_id and "session_id" in fields:
            fields["session_id"] = job.route.session_id
    return redact_json(fields, mask_everything_known)


def loggable_path(path: str) -> str:
    """For a team, the route's pattern: the path itself is the caller's text."""
    if not settings.TEAM:
        return mask_everything_known(path[:200])
    for candidate in (path, f"/api/v1{path}"):
        try:
            return f"/{resolve(candidate).route}".removeprefix("/api/v1")
        except Resolver404:
            continue
    return MASK
