"""What a name means in one frame: a local, a field of `this`, a captured variable, a static or a class."""

import re
from collections.abc import Iterable
from functools import cached_property

from agentweb.core.errors import CommandError
from devices.debugger.errors import DebugCode
from devices.debugger.naming import INLINED_FUNCTION, INLINED_LAMBDA, Names
from devices.debugger.vm.machine import Frame
from devices.debugger.vm.types import Field, Type, Variable
from devices.debugger.wire.codec import Value

# Kotlin's two ways to mark a variable of an inlined function.
_INLINED_SUFFIX = re.compile(r"(?:\$iv)+$|\\[0-9\\]+$")
# What coroutines and Compose add to a function.
_MACHINERY = re.compile(r"\$(?:continuation|completion|result|composer|changed\d*|dirty\d*)")
_OUTER = "this$0"
_MAX_OUTER_OBJECTS = 8


class Scope:
    def __init__(self, names: Names, frame: Frame, inline_depth: int = 0) -> None:
        """`inline_depth` counts from the innermost of the positions that share the frame."""
        self.names = names
        self.frame = frame
        self.inline_depth = inline_depth
        self.position = names.at(frame.location)[inline_depth]
        self._machine = names.machine
        self._locals: dict[str, Value | None] = {}
        self._method = names.machine.types.method_at(frame.location)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Those that are live here. A later one hides an earlier one of its name."""
        offset, live = self.frame.location.offset, {}
        is_in_own_code = not self.position.copy
        for each in self._method.variables or ():
            is_marker = each.name.startswith((INLINED_FUNCTION, INLINED_LAMBDA)) or _MACHINERY.fullmatch(
                each.name
            )
            if is_marker or not each.start <= offset < each.start + each.length:
                continue
            name = _INLINED_SUFFIX.sub("", each.name)
            if name != each.name and not is_in_own_code:
                live["this" if name == "this_" else name] = each
            elif is_in_own_code and "$iv" not in each.name:
                # Since Kotlin 2 a lambda is a static method, and what it captured are its parameters.
                live["this" if name == _OUTER else name if "$" in name[1:] else name.removeprefix("$")] = each
        return live

    @property
    def lacks_variables(self) -> bool:
        return self._method.variables is None

    @cached_property
    def this(self) -> Value | None:
        if self.position.copy or self._method.is_static:
            return self.local("this") or self.local(f"$this${self.position.method}")
        return self._machine.this(self.frame)

    def local(self, name: str) -> Value | None:
        self._read([name])
        return self._locals.get(name)

    def prefetch(self, names: Iterable[str]) -> None:
        """Reads the locals among these in one round trip, and asks for their texts and classes."""
        self._read(names)
        self._machine.heap.prefetch(self._locals.values())

    def _read(self, names: Iterable[str]) -> None:
        unread = {n: self.variables[n] for n in names if n in self.variables and n not in self._locals}
        self._locals |= zip(unread, self._values(list(unread.values())), strict=True)

    def _values(self, variables: list[Variable]) -> list[Value | None]:
        read = zip(self._machine.local_values(self.frame, variables), variables, strict=True)
        return [value and self._unwrapped(value, variable.signature) for value, variable in read]

    def locals(self) -> list[tuple[str, str, Value | None]]:
        """Name, declared type and value, with `this` last."""
        named = {name: variable for name, variable in self.variables.items() if name != "this"}
        values = self._values(list(named.values()))
        types = (self.names.of_signature(variable.signature) for variable in named.values())
        listed = list(zip(named, types, values, strict=True))
        return [*listed, ("this", self.position.class_name, self.this)] if self.this else listed

    def find(self, name: str) -> Value | None:
        if name == "this":
            return self.this
        if name in self.variables:
            if value := self.local(name):
                return value
            raise CommandError(
                DebugCode.UNKNOWN_VARIABLE, f"{name} holds no value at this point.", "Step to a later line."
            )
        holder = self.this
        for _ in range(_MAX_OUTER_OBJECTS):
            if holder is None or holder.is_null:
                break
            # Kotlin and Java keep what a lambda or an inner class has captured under these names.
            for field_name in (name, f"${name}", f"val${name}"):
                if (field := self._field(holder, field_name)) and (value := self.member(holder, field_name)):
                    return self._unwrapped(value, field.signature)
            holder = self.member(holder, _OUTER)
        statics = (self.member(each, name) for each in self._enclosing_classes())
        return next(filter(None, statics), None)

    def _unwrapped(self, value: Value, signature: str) -> Value:
        """A captured `var` lives in a box."""
        is_boxed = self.names.of_signature(signature).startswith("kotlin.jvm.internal.Ref$")
        return (is_boxed and not value.is_null and self.member(value, "element")) or value

    def _enclosing_classes(self) -> list[Type]:
        classes = [self._method.owner]
        name = self.names.of_class(self._method.owner)
        while name := name.rpartition("$")[0]:
            classes += self.names.classes_named(name)[:1]
        return classes

    def fields_of(self, holder: Value | Type) -> list[Field]:
        if isinstance(holder, Type):
            return [field for field in holder.all_fields if field.is_static]
        return self._machine.heap.type_of(holder).all_fields

    def _field(self, holder: Value | Type, name: str) -> Field | None:
        fields = self.fields_of(holder)
        field = next((each for each in fields if self.names.of_field(each) == name), None)
        return field or next((each for each in fields if each.name == name), None)

    def member(self, holder: Value | Type, name: str) -> Value | None:
        if (field := self._field(holder, name)) is None:
            return None
        heap = self._machine.heap
        return (
            heap.static(field)
            if field.is_static or isinstance(holder, Type)
            else heap.values(holder, [field])[0]
        )

    def find_class(self, name: str) -> Type | None:
        """By its full name, as the code here would see it, or as the only loaded class so called."""
        key = name, self._method.owner.id
        if key not in self.names.classes_found and (found := self._search_class(name)):
            self.names.classes_found[key] = found
        return self.names.classes_found.get(key)

    def _search_class(self, name: str) -> Type | None:
        own = self.names.of_class(self._method.owner)
        prefixes = ("", f"{own}$", f"{own.partition('$')[0]}$", f"{own.rpartition('.')[0]}.", "java.lang.")
        for prefix in prefixes[: 1 if "." in name else None]:
            if found := self.names.classes_named(prefix + name):
                return found[0]
        if "." in name or not name[0].isupper():
            return None
        loaded = {self.names.of_class(each): each for each in self._machine.types.loaded()}
        alike = sorted(full for full in loaded if full.endswith((f".{name}", f"${name}")))
        if len(alike) > 1:
            raise CommandError(
                DebugCode.CLASS_NOT_FOUND,
                f"Several classes are called {name}: {', '.join(alike[:5])}.",
                "Give the full name.",
                candidates=alike[:20],
            )
        return loaded[alike[0]] if alike else None
