"""Ways to use a selector, ready to paste. None of them holds a token."""

import json
import shlex

from agentweb.core.site import site
from agentweb.core.table import COMMANDS
from devices.screen import Node, receiver

_TOKEN = '"Authorization: Bearer ${AGENTWEB_TOKEN:?Set it to an API token, or the one in server.json}"'


def commands_for(node: Node) -> list[str]:
    """The likeliest first."""
    if node.editable:
        return ["action set-text", "action tap", "expect exists"]
    return ["action tap", "expect exists"] if receiver(node) else ["expect exists", "action tap"]


def snippets(command: str, selector: str, session_id: str | None, device: str | None) -> dict[str, str]:
    fields = {"ref": selector, **({"text": "TEXT"} if command == "action set-text" else {})}
    line = f"{command} {shlex.join(fields.values())}"
    session = session_id or _shell_word_for_session(device)
    rest = json.dumps(fields, ensure_ascii=False).removeprefix("{")
    start, end = '{"session_id": "', f'", {rest}'
    body = (
        shlex.quote(start + session + end) if session_id else shlex.quote(start) + session + shlex.quote(end)
    )
    url = f"{site.url}/api/v1{COMMANDS[command].route}"
    return {
        "cli": f"agentweb {line} --session {session}",
        "curl": f"curl -sS -H {_TOKEN} -H 'Content-Type: application/json' -d {body} {url}",
        "script": line,
    }


def _shell_word_for_session(device: str | None) -> str:
    """A command that named no session would go to the caller's only one, which may be on another device."""
    if device is None:
        return '"${SESSION:?Set it to the id of a session}"'
    return f'"$(agentweb session start --device {shlex.quote(device)} || echo none)"'
