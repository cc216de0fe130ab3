"""Values as JSON, within a budget of tokens."""

import json
import math
from typing import Any

from devices.debugger.evaluating import Result
from devices.debugger.handles import Handles
from devices.debugger.naming import Names
from devices.debugger.scope import Scope
from devices.debugger.vm.containers import Contents, contents_of
from devices.debugger.wire.codec import Value
from devices.debugger.wire.protocol import OversizeError

CHARS_PER_TOKEN = 4
MAX_CHARS = 4000 * CHARS_PER_TOKEN
MAX_STRING_CHARS = 200
MAX_PARTS = 10
# Room for what is being written when the budget runs out, and for the rest of the reply.
_RESERVE_CHARS = 3500


class Text(str):
    """A string of the app's. In JSON a number is a string too, but in text only this one is quoted."""

    __slots__ = ()


def written(scalar: bool | int | float | str) -> str:
    """As Java writes it."""
    if isinstance(scalar, bool):
        return str(scalar).lower()
    if isinstance(scalar, float) and not math.isfinite(scalar):
        return "NaN" if math.isnan(scalar) else "Infinity" if scalar > 0 else "-Infinity"
    return str(scalar)


def size_of(shown: object) -> int:
    return len(json.dumps(shown, ensure_ascii=False))


def tokens_in(shown: object) -> int:
    return math.ceil(size_of(shown) / CHARS_PER_TOKEN)


class Renderer:
    """For one reply. Without `handles`, objects get no `object_id`."""

    def __init__(self, names: Names, handles: Handles | None, thread: int) -> None:
        self.truncated = False
        self._names = names
        self._heap = names.machine.heap
        self._handles = handles
        self._thread = thread
        self._chars_left = MAX_CHARS - _RESERVE_CHARS
        self._open: set[int] = set()

    def locals(self, scope: Scope, depth: int = 1) -> list[dict[str, Any]]:
        variables = scope.locals()
        self._heap.prefetch(value for _, _, value in variables)
        shown = []
        for name, declared, value in variables:
            if not self._affords([name, declared, "name type value"]):
                break
            # What is left of the budget goes to naming the others, not to opening them.
            opens = depth if self._chars_left > MAX_CHARS // 3 else 0
            self.truncated |= opens != depth
            rendered = self.render(value, opens) if value else "<unavailable>"
            shown.append({"name": name, "type": declared, "value": rendered})
        return shown

    def render(
        self, result: Result, depth: int, offset: int = 0, string_chars: int = MAX_STRING_CHARS
    ) -> Any:
        try:
            simple = self._heap.simplified(result) if isinstance(result, Value) else result
        except OversizeError:
            self.truncated = True
            return "<a string of over 16 MiB>"
        if isinstance(simple, Value):
            return self._object(simple, depth, offset)
        shown = None if simple is None else written(simple)
        # An enum's name goes without quotes.
        if isinstance(simple, str) and not (isinstance(result, Value) and result.tag == "L"):
            self.truncated |= len(simple) > string_chars
            shown = Text(simple[:string_chars] + "…" * (len(simple) > string_chars))
        self._chars_left -= size_of(shown)
        return shown

    def _affords(self, cost: object) -> bool:
        self._chars_left -= size_of(cost)
        self.truncated |= self._chars_left < 0
        return self._chars_left >= 0

    def _object(self, value: Value, depth: int, offset: int) -> dict[str, Any]:
        of = self._heap.type_of(value)
        shown: dict[str, Any] = (
            {"object_id": self._handles.name(value, self._thread)} if self._handles else {}
        )
        shown["class"] = self._names.of_class(of)
        if contents := contents_of(self._heap, value):
            shown["length"] = contents.length
        if value.id in self._open:
            shown["circular"] = True
        if not self._affords([shown, "entries, more"]) or not depth or value.id in self._open:
            return shown
        self._open.add(value.id)
        parts = self._contents(contents, depth, offset) if contents else self._fields(value, depth, offset)
        self._open.remove(value.id)
        if parts["more"] <= 0:
            del parts["more"]
        self.truncated |= "more" in parts
        return shown | parts

    def _fields(self, value: Value, depth: int, offset: int) -> dict[str, Any]:
        fields = [field for field in self._heap.type_of(value).all_fields if not field.is_static][offset:]
        values = self._heap.values(value, fields[:MAX_PARTS])
        self._heap.prefetch(values)
        shown: dict[str, Any] = {}
        for field, held in zip(fields, values, strict=False):
            name = self._names.of_field(field)
            if name in shown:
                name = f"{self._names.of_class(field.owner).rpartition('.')[2]}.{name}"
            if not self._affords([name, 0]):
                break
            shown[name] = self.render(held, depth - 1)
        return {"fields": shown, "more": len(fields) - len(shown)}

    def _contents(self, contents: Contents, depth: int, offset: int) -> dict[str, Any]:
        entries = contents.entries(offset, MAX_PARTS)
        self._heap.prefetch(part for entry in entries for part in entry)
        shown = []
        for key, value in entries:
            if not self._affords({"key": 0, "value": 0} if key else 10):
                break
            rendered = self.render(value, depth - 1)
            shown.append({"key": self.render(key, depth - 1), "value": rendered} if key else rendered)
        return {
            "entries" if contents.is_map else "items": shown,
            "more": contents.length - offset - len(shown),
        }
