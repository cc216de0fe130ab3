"""Keeps the reply that gave out each generation, so that a person can read what the agent read."""

import json
import logging
import time

from pydantic_core import to_json

from agentweb.core import events
from sessions_app.models import Snapshot
from sessions_app.session.live import LiveSession
from traces.store import files

logger = logging.getLogger(__name__)

# Working alone, the thread that writes the reply to its socket would wait for this one's hold on the GIL.
_HEAD_START_S = 0.002


def generations_group(session_id: str) -> str:
    return f"generations.{session_id}"


def keep_reply(session: LiveSession, generation: int, command: str, body: bytes) -> None:
    """Stores the first reply that names a generation. Later ones are ignored."""
    session_id, secrets = session.id, session.recorder.secrets
    if (row_id := session.generations.awaiting_reply.pop(generation, None)) is None:
        return
    time.sleep(_HEAD_START_S)
    try:
        text = body.decode(errors="replace")
        if secrets.mask(text) != text:
            # Masking JSON as text could break it.
            is_json = text.startswith("{")
            text = to_json(secrets.mask_json(json.loads(text))).decode() if is_json else secrets.mask(text)
        reply_file = files.put(text.encode(), "txt")
        Snapshot.objects.filter(pk=row_id).update(command=command, reply_file=reply_file)
        events.hint(generations_group(session_id), "generation.kept")
    except Exception:
        logger.exception("The reply for generation %s of %s was not kept", generation, session_id)
