"""Objects, arrays and strings. Reading them runs none of the app's code."""

import struct
from collections.abc import Iterable, Iterator, Sequence

from devices.debugger.vm.types import Field, Type, Types
from devices.debugger.wire.codec import NULL, Value
from devices.debugger.wire.connection import Answer
from devices.debugger.wire.protocol import Op

Scalar = bool | int | float | str | None

_BOXES = {
    f"java.lang.{name}"
    for name in ("Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Short")
}
_ARRAY_CHUNK = 256
_ANSWERS_KEPT = 256
_ONLY_THIS_THREAD = 1


def primitive(value: Value) -> Scalar:
    if value.tag == "C":
        # Half of an emoji is no text that a reply could hold.
        return f"\\u{value.id:04x}" if 0xD800 <= value.id <= 0xDFFF else chr(value.id)
    if value.tag == "F":
        # The shortest decimal that is this float, so that 0.1f equals 0.1.
        exact = struct.pack(">f", value.data)
        for digits in range(1, 10):
            short = float(f"{value.data:.{digits}g}")
            if abs(short) < 3.4028235677973366e38 and struct.pack(">f", short) == exact:
                return short
    return value.data


class Heap:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._connection = types.connection
        self._asked: dict[tuple[Op, int], Answer] = {}

    def _about(self, op: Op, value: Value) -> Answer:
        """An object's class, length and text never change, so an answer may be used again."""
        if (op, value.id) not in self._asked:
            if len(self._asked) >= _ANSWERS_KEPT:
                self._asked.clear()
            self._asked[op, value.id] = self._connection.send(op, self._connection.writer().object(value.id))
        return self._asked[op, value.id]

    def prefetch(self, values: Iterable[Value | None]) -> None:
        """Asks at once for what showing these begins with."""
        for value in values:
            if value and value.is_object and not value.is_null:
                self._about(Op.STRING_VALUE if value.tag == "s" else Op.TYPE_OF, value)

    def type_of(self, value: Value) -> Type:
        reader = self._about(Op.TYPE_OF, value).read()
        return self._types.get(reader.byte(), reader.type())

    def string(self, value: Value) -> str:
        answer = self._about(Op.STRING_VALUE, value)
        # It may be large.
        del self._asked[Op.STRING_VALUE, value.id]
        return answer.read().string()

    def length(self, array: Value) -> int:
        return self._about(Op.ARRAY_LENGTH, array).read().int32()

    def elements(self, array: Value, start: int, stop: int) -> Iterator[Value]:
        for first in range(start, stop, _ARRAY_CHUNK):
            region = (
                self._connection.writer().object(array.id).int32(first).int32(min(_ARRAY_CHUNK, stop - first))
            )
            yield from self._connection.ask(Op.ARRAY_VALUES, region).array_region()

    def values(self, target: Value, fields: Sequence[Field]) -> list[Value]:
        if not fields:
            return []
        asked = self._connection.writer().object(target.id).int32(len(fields))
        for field in fields:
            asked.field(field.id)
        reader = self._connection.ask(Op.FIELD_VALUES, asked)
        return reader.repeated(reader.value)

    def static(self, field: Field) -> Value:
        asked = self._connection.writer().type(field.owner.id).int32(1).field(field.id)
        reader = self._connection.ask(Op.STATIC_VALUES, asked)
        reader.int32()
        return reader.value()

    def named_values(self, target: Value, of: Type | None = None) -> dict[str, Value]:
        """Every instance field, as `of` sees them. Meant for the small objects of the platform."""
        fields = [field for field in (of or self.type_of(target)).all_fields if not field.is_static]
        return dict(
            zip((field.name for field in fields[::-1]), self.values(target, fields)[::-1], strict=True)
        )

    def inherited(self, target: Value, owner: str, name: str) -> Value | None:
        """A field of one superclass, whatever a subclass calls its own."""
        fields = self.type_of(target).all_fields
        field = next((field for field in fields if (field.owner.name, field.name) == (owner, name)), None)
        return self.values(target, [field])[0] if field else None

    def simplified(self, value: Value) -> Scalar | Value:
        """A primitive, a boxed one, a string or an enum's name. Any other object stays as it is."""
        if not value.is_object:
            return primitive(value)
        if value.is_null:
            return None
        if value.tag == "s":
            return self.string(value)
        if value.tag == "L":
            of = self.type_of(value)
            if of.name in _BOXES:
                return primitive(self.named_values(value, of)["value"])
            if any(each.name == "java.lang.Enum" for each in of.lineage()):
                return self.simplified(self.inherited(value, "java.lang.Enum", "name") or NULL)
        return value

    def start_to_string(self, target: Value, thread: int) -> Answer:
        """Runs the app's code on a thread that an event has suspended. Other threads stay as they are."""
        root = self._types.named("java.lang.Object")[0]
        method = next(method for method in root.methods.values() if method.name == "toString")
        call = self._connection.writer().object(target.id).object(thread).type(root.id).method(method.id)
        return self._connection.send(Op.INVOKE, call.int32(0).int32(_ONLY_THIS_THREAD))
