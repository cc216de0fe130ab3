"""Files that were meant as flows. A suite that passed over one in silence would pass with a test missing."""

import json
import re
from difflib import get_close_matches

from sessions_app.flows.operations import OPERATIONS

_FLOW_SUFFIX = r"\.(?:aea|aea-task|aea-replay|ad|json|ya?ml)"
_SCRIPT_SUFFIX = r"\.(?:aea|aea-task|aea-replay|ad)"
# What an editor or a download adds to a name.
_ADDED = r"(?:\.txt|\.text|\.rtf|\s*\(\d+\)|\s+copy|\s+)$"
_BACKUP = r"(?:~|\.(?:bak|old|orig|off|skip|disabled))$"


def is_misnamed_script(name: str) -> bool:
    return bool(re.search(_SCRIPT_SUFFIX + _ADDED, name, re.IGNORECASE))


def why_left_out(name: str) -> str | None:
    """For a file that is not run. None if nobody would take it for a flow."""
    if re.search(f"{_FLOW_SUFFIX}(?:{_BACKUP}|{_ADDED})", name, re.IGNORECASE):
        return "as its name does not end as a flow's does"
    return "as no steps were found in it" if re.search(f"{_FLOW_SUFFIX}$", name, re.IGNORECASE) else None


def is_meant_as_task(text: str) -> bool:
    if '"steps"' in text or '"verifiers"' in text:
        return True
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        return bool(re.search(r"\b(steps|verifiers)\W?\s*:", text, re.IGNORECASE))
    lists = whole if isinstance(whole, dict) else {"": whole}
    return any(
        get_close_matches(key.lower().strip(), ("steps", "verifiers"), 1, 0.75) or any(map(_is_step, items))
        for key, items in lists.items()
        if isinstance(items, list)
    )


def _is_step(item: object) -> bool:
    return isinstance(item, dict) and any(str(item.get(kind)) in names for kind, names in OPERATIONS.items())
