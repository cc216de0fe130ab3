"""A command on one line, for lists of steps and for messages."""

import re

from sessions_app.flows.maestro.document import Node

# They hold whole steps, or may hold a secret.
_NOT_SHOWN = ("commands", "env", "arguments")
_VARIABLE = re.compile(r"\$\{[\w.]+\}")


def statement_of(name: str, fields: Node, is_private: bool) -> str:
    """What is typed is never stored. A variable's name may be."""
    if is_private:
        return f"{name}: {fields.value if _VARIABLE.fullmatch(str(fields.value)) else '…'}"
    shown = _shown(fields)
    return name if fields.value is None or shown == "{}" else f"{name}: {shown}"


def _shown(node: Node) -> str:
    if isinstance(node.value, dict):
        entries = (f"{key}: {_shown(each)}" for key, each in node.value.items() if key not in _NOT_SHOWN)
        return f"{{{', '.join(entries)}}}"
    if isinstance(node.value, list):
        return f"[{', '.join(map(_shown, node.value))}]"
    return " ".join((node.value or "").split())
