"""Keeps the reply that gave out each generation, so that a person can read what the agent read."""

import json
import logging

from pydantic_core import to_json

from agentweb.core import events
from sessions_app.live import LiveSession
from sessions_app.models import Snapshot
from traces import files

logger = logging.getLogger(__name__)


def generations_group(session_id: str) -> str:
    return f"generations.{session_id}"


def keep_reply(session: LiveSession, generation: int, command: str, body: bytes) -> None:
    """The first reply to name a generation is the one that gave it out."""
    session_id, secrets = session.id, session.recorder.secrets
    waiting = Snapshot.objects.filter(session_id=session_id, generation=generation, reply_file="")
    try:
        if not waiting.exists():
            return
        text = body.decode(errors="replace")
        if secrets.mask(text) != text:
            # Masking JSON as text could break it.
            is_json = text.startswith("{")
            text = to_json(secrets.mask_json(json.loads(text))).decode() if is_json else secrets.mask(text)
        if waiting.update(command=command, reply_file=files.put(text.encode(), "txt")):
            events.hint(generations_group(session_id), "generation.kept")
    except Exception:
        logger.exception("The reply for generation %s of %s was not kept", generation, session_id)
