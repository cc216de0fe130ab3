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


def snippets(command: str, selector: str, session_id: str | None) -> dict[str, str]:
    fields = {"ref": selector, **({"text": "TEXT"} if command == "action set-text" else {})}
    line = f"{command} {shlex.join(fields.values())}"
    body = json.dumps({"session_id": session_id, **fields} if session_id else fields, ensure_ascii=False)
    url = f"{site.url}/api/v1{COMMANDS[command].route}"
    return {
        "cli": f"agentweb {line}" + (f" --session {session_id}" if session_id else ""),
        "curl": f"curl -sS -H {_TOKEN} -H 'Content-Type: application/json' -d {shlex.quote(body)} {url}",
        "script": line,
    }
