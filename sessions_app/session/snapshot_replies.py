"""Keeps the replies that gave out each generation's refs, so that a person can read what the agent read."""

import json
import logging
import time

from pydantic_core import to_json

from agentweb.core import events
from sessions_app.models import Snapshot
from sessions_app.session.live import LiveSession
from traces.recording.story import text_of
from traces.store import files

logger = logging.getLogger(__name__)

# Working alone, the thread that writes the reply to its socket would wait for this one's hold on the GIL.
_HEAD_START_S = 0.002
# In a generation's file, this and a line with the command's name come before each reply but the first.
_SEPARATOR = "\x1e"
_MOST_LATER_REPLIES = 20


def generations_group(session_id: str) -> str:
    return f"generations.{session_id}"


def keep_reply(session: LiveSession, generation: int, command: str, body: bytes) -> None:
    """Stores the first reply that names a generation, and later ones that give refs of it, as `ui find`."""
    row_id = session.generations.awaiting_reply.pop(generation, None)
    if row_id is None and f"^g{generation}a".encode() not in body:
        return
    try:
        with session.generations.keeping_reply:
            time.sleep(_HEAD_START_S)
            text = _masked(session, body.decode(errors="replace")).replace(_SEPARATOR, " ")
            if row_id is None:
                _append(Snapshot.objects.get(session_id=session.id, generation=generation), command, text)
            else:
                _store(row_id, command, text)
        events.hint(generations_group(session.id), "generation.kept")
    except Exception:
        logger.exception("The reply for generation %s of %s was not kept", generation, session.id)


def replies_of(snapshot: Snapshot) -> tuple[str | None, list[dict[str, str]]]:
    """The first, if it was kept, and the later ones with their commands."""
    first, *later = text_of(snapshot.reply_file).split(_SEPARATOR)
    parts = (each.partition("\n") for each in later)
    return first or None, [{"command": command, "text": text} for command, _, text in parts]


def _masked(session: LiveSession, text: str) -> str:
    secrets = session.recorder.secrets
    if (masked := secrets.mask(text)) != text and text.startswith("{"):
        # Masking JSON as text could break it.
        return to_json(secrets.mask_json(json.loads(text))).decode()
    return masked


def _append(row: Snapshot, command: str, text: str) -> None:
    earlier = text_of(row.reply_file)
    if earlier.count(_SEPARATOR) < _MOST_LATER_REPLIES:
        commands = ", ".join(dict.fromkeys(filter(None, [*row.command.split(", "), command])))
        _store(row.pk, commands[:64], f"{earlier}{_SEPARATOR}{command}\n{text}")


def _store(row_id: int, command: str, text: str) -> None:
    Snapshot.objects.filter(pk=row_id).update(command=command, reply_file=files.put(text.encode(), "txt"))
