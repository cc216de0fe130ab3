"""Keeps the reply that gave out each generation, so that a person can read what the agent read."""

import logging

from agentweb.core import events
from sessions_app.models import Snapshot
from traces import files

logger = logging.getLogger(__name__)


def generations_group(session_id: str) -> str:
    return f"generations.{session_id}"


def keep_reply(session_id: str, generation: int, command: str, body: bytes) -> None:
    """The first reply to name a generation is the one that gave it out."""
    waiting = Snapshot.objects.filter(session_id=session_id, generation=generation, reply_file="")
    try:
        if waiting.exists() and waiting.update(command=command, reply_file=files.put(body, "txt")):
            events.broadcast(generations_group(session_id), {"type": "generation.kept"})
    except Exception:
        logger.exception("The reply for generation %s of %s was not kept", generation, session_id)
