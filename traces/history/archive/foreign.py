"""Steps that android-emu-agent recorded. Its snapshots are lists of elements, with no tree."""

import hashlib
import re
from typing import Any
from xml.sax.saxutils import quoteattr

from agentweb.core.table import COMMANDS
from agentweb.core.verdicts import ExitCode
from traces.models import Step

# The mode of an origin that is such a list: element n is the root's child n.
FLAT = "elements"
_GENERATION = re.compile(r"\^g(\d{1,9})a\d")
_FLAGS = ("clickable", "focusable", "focused", "enabled", "checked", "selected", "scrollable")


class ForeignSteps:
    """Fills in what our own archives state. `made` holds the trees that it drew up, by their names."""

    def __init__(self) -> None:
        self.made: dict[str, bytes] = {}
        self._by_generation: dict[str, str] = {}
        self._names = {command.route: name for name, command in COMMANDS.items()}

    def complete(self, step: Step, reply: dict[str, Any]) -> None:
        step.command = self._names.get(step.route, step.route[:64])
        step.actor_name = "android-emu-agent"
        error = reply.get("error")
        is_failure = error or step.http_status >= 400 or reply.get("status") in ("failed", "timeout", "error")
        step.exit_code = ExitCode.FAILED if is_failure else ExitCode.DONE
        said = error.get("message") if isinstance(error, dict) else reply.get("status")
        step.headline = str(said or ("failed" if is_failure else "done"))[:500]
        for generation in _GENERATION.findall(f"{step.request.get('ref')} {step.request.get('container')}"):
            if tree := self._by_generation.get(generation):
                step.origins[generation] = [tree, "", FLAT]
        if step.command == "ui snapshot" and isinstance(elements := reply.pop("elements", None), list):
            context = reply.get("context")
            dump = _flat_dump(elements, context.get("package") if isinstance(context, dict) else None)
            step.after_dump_file = f"{hashlib.sha256(dump).hexdigest()}.xml"
            self.made[step.after_dump_file] = dump
            self._by_generation[str(reply.get("generation"))] = step.after_dump_file


def _flat_dump(elements: list[Any], package: object) -> bytes:
    elements = [element if isinstance(element, dict) else {} for element in elements]
    boxes = [_bounds_of(element) for element in elements]
    whole = [0, 0, *(max((box[edge] for box in boxes), default=0) for edge in (2, 3))]
    nodes = []
    for element, box in zip(elements, boxes, strict=True):
        state = element["state"] if isinstance(element.get("state"), dict) else {}
        stated = {
            "class": element.get("class"),
            "resource-id": element.get("resource_id"),
            "text": element.get("text"),
            "content-desc": element.get("content_desc"),
            **{flag: "true" if state.get(flag, flag == "enabled") else "false" for flag in _FLAGS},
        }
        # A label that is not the element's own came from a view inside it.
        is_borrowed = element.get("label") and not (element.get("text") or element.get("content_desc"))
        inner = (
            _node({"class": "android.widget.TextView", "text": element["label"]}, box) if is_borrowed else ""
        )
        nodes.append(_node(stated, box, inner))
    root = _node({"class": "android.widget.FrameLayout", "package": package}, whole, "".join(nodes))
    return f"<hierarchy>{root}</hierarchy>".encode(errors="replace")


def _bounds_of(element: dict[str, Any]) -> list[int]:
    bounds = element.get("bounds")
    edges = (
        [edge for edge in bounds if type(edge) is int and abs(edge) < 10**6] if type(bounds) is list else []
    )
    return edges if len(edges) == 4 else [0, 0, 0, 0]


def _node(attributes: dict[str, Any], box: list[int], inner: str = "") -> str:
    written = " ".join(f"{name}={quoteattr(str(value or ''))}" for name, value in attributes.items())
    return '<node {} bounds="[{},{}][{},{}]">{}</node>'.format(written, *box, inner)
