"""Loaded classes. What one holds never changes, so each part is asked for once."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from devices.debugger.wire.codec import Location, Writer
from devices.debugger.wire.connection import Answer, Connection
from devices.debugger.wire.protocol import Op

CLASS_TAG, ARRAY_TAG = 1, 3
_STATIC, _BRIDGE, _NATIVE, _ABSTRACT = 0x8, 0x40, 0x100, 0x400
_PREPARED = 2
_PRIMITIVE_NAMES = {
    "B": "byte",
    "C": "char",
    "D": "double",
    "F": "float",
    "I": "int",
    "J": "long",
    "S": "short",
    "V": "void",
    "Z": "boolean",
}
_ONE_SIGNATURE = re.compile(r"\[*(?:L[^;]*;|.)")


def type_name(signature: str) -> str:
    """`[Ljava/lang/String;` is `java.lang.String[]`."""
    element = signature.lstrip("[")
    name = _PRIMITIVE_NAMES.get(element) or element[1:-1].replace("/", ".")
    return name + "[]" * (len(signature) - len(element))


class Field(NamedTuple):
    id: int
    name: str
    signature: str
    modifiers: int
    owner: "Type"

    @property
    def is_static(self) -> bool:
        return bool(self.modifiers & _STATIC)


class Variable(NamedTuple):
    start: int
    name: str
    signature: str
    length: int
    slot: int


@dataclass(eq=False)
class Method:
    id: int
    name: str
    signature: str
    modifiers: int
    owner: "Type"

    @property
    def has_own_code(self) -> bool:
        return not self.modifiers & (_BRIDGE | _NATIVE | _ABSTRACT)

    @property
    def is_static(self) -> bool:
        return bool(self.modifiers & _STATIC)

    @property
    def parameter_types(self) -> list[str]:
        return [type_name(each) for each in _ONE_SIGNATURE.findall(self.signature[1:].partition(")")[0])]

    @cached_property
    def lines(self) -> list[tuple[int, int]]:
        """Offsets in the code, in order, each with the line that begins there."""
        reader = self.owner.take(Op.LINE_TABLE, self.id).read_if_known()
        if reader is None:
            return []
        reader.raw(16)
        return sorted(reader.repeated(lambda: (reader.int64(), reader.int32())), key=lambda entry: entry[0])

    @cached_property
    def variables(self) -> list[Variable] | None:
        """None if they were not compiled in. In dex, neither `this` nor the arguments come first."""
        reader = self.owner.take(Op.VARIABLE_TABLE, self.id).read_if_known()
        if reader is None:
            return None
        reader.int32()
        read = reader.repeated(
            lambda: Variable(reader.int64(), reader.string(), reader.string(), reader.int32(), reader.int32())
        )
        # Dex without names for its parameters lists them with empty ones.
        return sorted((each for each in read if each.name and each.signature), key=lambda each: each.start)

    def line_at(self, offset: int) -> int | None:
        before = bisect_right(self.lines, offset, key=lambda entry: entry[0])
        return self.lines[before - 1][1] if before else None

    def location(self, offset: int) -> Location:
        return Location(self.owner.tag, self.owner.id, self.id, offset)


class Type:
    def __init__(self, types: "Types", tag: int, type_id: int) -> None:
        self._types = types
        self.tag = tag
        self.id = type_id
        self._asked: dict[tuple[Op, int | None], Answer | None] = {}

    def prefetch(self, op: Op, method_id: int | None = None) -> None:
        """Asks now for what is read later, unless it has been asked for before."""
        if (op, method_id) not in self._asked:
            self._asked[op, method_id] = self._send(op, method_id)

    def take(self, op: Op, method_id: int | None = None) -> Answer:
        answer, self._asked[op, method_id] = self._asked.get((op, method_id)), None
        return answer or self._send(op, method_id)

    def _send(self, op: Op, method_id: int | None) -> Answer:
        fields: Writer = self._types.connection.writer().type(self.id)
        return self._types.connection.send(op, fields if method_id is None else fields.method(method_id))

    def learn_name(self, signature: str) -> None:
        self._asked[Op.SIGNATURE, None] = None
        self.name = type_name(signature)

    @cached_property
    def name(self) -> str:
        return type_name(self.take(Op.SIGNATURE).read().string())

    @cached_property
    def source_file(self) -> str | None:
        reader = self.take(Op.SOURCE_FILE).read_if_known()
        return reader.string() if reader else None

    @cached_property
    def debug_extension(self) -> str:
        reader = self.take(Op.SOURCE_DEBUG_EXTENSION).read_if_known()
        return reader.string() if reader else ""

    @cached_property
    def methods(self) -> dict[int, Method]:
        reader = self.take(Op.METHODS).read()
        listed = reader.repeated(
            lambda: Method(reader.method(), reader.string(), reader.string(), reader.int32(), self)
        )
        return {method.id: method for method in listed}

    @cached_property
    def fields(self) -> list[Field]:
        reader = self.take(Op.FIELDS).read()
        return reader.repeated(
            lambda: Field(reader.field(), reader.string(), reader.string(), reader.int32(), self)
        )

    @cached_property
    def superclass(self) -> "Type | None":
        parent = self.take(Op.SUPERCLASS).read().type() if self.tag == CLASS_TAG else 0
        return self._types.get(CLASS_TAG, parent) if parent else None

    @cached_property
    def mentioned_nested(self) -> set[str]:
        """The names of its nested classes, loaded or not. Only a VM that gives constant pools knows them."""
        reader = self.take(Op.CONSTANT_POOL).read()
        reader.int32()
        pool = reader.raw(reader.int32())
        prefix = re.escape(self.name.replace(".", "/").encode() + b"$")
        # A text constant is the byte 1, two bytes of length, and the text.
        starts = re.finditer(rb"\x01(..)(?=%b)" % prefix, pool, re.DOTALL)
        names = (pool[start.end() : start.end() + int.from_bytes(start[1])] for start in starts)
        return {name.decode(errors="replace").replace("/", ".") for name in names}

    def lineage(self) -> Iterator["Type"]:
        """Itself, then each superclass."""
        each: Type | None = self
        while each:
            if each.tag == CLASS_TAG:
                for op in (Op.SIGNATURE, Op.FIELDS, Op.SUPERCLASS):
                    each.prefetch(op)
            yield each
            each = each.superclass

    @cached_property
    def all_fields(self) -> list[Field]:
        """Its own first. ART adds two `shadow$` fields to every object."""
        listed = (field for each in self.lineage() if each.tag != ARRAY_TAG for field in each.fields)
        return [field for field in listed if not field.name.startswith("shadow$_")]


class Types:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._known: dict[int, Type] = {}

    def get(self, tag: int, type_id: int, signature: str = "") -> Type:
        if type_id not in self._known:
            self._known[type_id] = Type(self, tag, type_id)
        if signature:
            self._known[type_id].learn_name(signature)
        return self._known[type_id]

    def loaded(self) -> list[Type]:
        """Classes and interfaces that are ready to take a breakpoint."""
        reader = self.connection.ask(Op.ALL_CLASSES)
        rows = reader.repeated(lambda: (reader.byte(), reader.type(), reader.string(), reader.int32()))
        return [self.get(*row[:3]) for row in rows if row[3] & _PREPARED and row[0] != ARRAY_TAG]

    def named(self, name: str) -> list[Type]:
        """One for each class loader that has it."""
        signature = f"L{name.replace('.', '/')};"
        reader = self.connection.ask(Op.CLASSES_BY_SIGNATURE, self.connection.writer().string(signature))
        rows = reader.repeated(lambda: (reader.byte(), reader.type(), reader.int32()))
        return [self.get(tag, type_id, signature) for tag, type_id, status in rows if status & _PREPARED]

    def method_at(self, location: Location) -> Method:
        owner = self.get(location.type_tag, location.type_id)
        # A method that was redefined while it ran is in no class any more.
        return owner.methods.get(location.method_id) or Method(
            location.method_id, "<obsolete>", "()V", 0, owner
        )

    def prefetch_places(self, locations: Iterable[Location]) -> None:
        for location in locations:
            owner = self.get(location.type_tag, location.type_id)
            for op in (Op.SIGNATURE, Op.METHODS, Op.SOURCE_FILE):
                owner.prefetch(op)
            owner.prefetch(Op.LINE_TABLE, location.method_id)
