"""The program under the names and lines of its source."""

from functools import lru_cache
from typing import NamedTuple

from devices.debugger.source.mapping import Mapping
from devices.debugger.source.smap import Smap, is_made_up
from devices.debugger.vm.machine import Machine
from devices.debugger.vm.types import Field, Method, Type, type_name
from devices.debugger.wire.codec import Location

# The Kotlin compiler marks the extent of each inlined function and lambda with a variable.
INLINED_FUNCTION, INLINED_LAMBDA = "$i$f$", "$i$a$"


class Position(NamedTuple):
    class_name: str
    method: str
    line: int | None
    source: str | None
    # Tells the copies of a Kotlin inline function apart. It is 0 in any other code.
    copy: int = 0

    @property
    def place(self) -> str:
        return f"{self.class_name}:{self.line}" if self.line else self.class_name


class Names:
    def __init__(self, machine: Machine, mapping: Mapping | None) -> None:
        self.machine = machine
        self.mapping = mapping
        self.classes_found: dict[tuple[str, int], Type] = {}
        self.at = lru_cache(maxsize=4096)(self._at)
        self.smap = lru_cache(maxsize=1024)(self._smap)

    def of_class(self, compiled: Type | str) -> str:
        name = compiled if isinstance(compiled, str) else compiled.name
        return self.mapping.original(name) if self.mapping else name

    def of_signature(self, signature: str) -> str:
        return self.of_class(type_name(signature))

    def of_field(self, field: Field) -> str:
        return (
            self.mapping.members(field.owner.name).fields.get(field.name, field.name)
            if self.mapping
            else field.name
        )

    def classes_named(self, name: str) -> list[Type]:
        return self.machine.types.named(self.mapping.compiled(name) if self.mapping else name)

    def source_of(self, compiled: Type) -> str | None:
        name = self.of_class(compiled)
        return self._file(name, compiled)

    def _file(self, class_name: str, within: Type) -> str | None:
        if self.mapping and (file := self.mapping.source_file(class_name)):
            return file
        # R8 overwrites the file's name with `SourceFile` or a hash.
        own = within.source_file if class_name == self.of_class(within) else None
        return own if own and (not self.mapping or own.endswith((".kt", ".java"))) else None

    def _smap(self, compiled: Type) -> Smap | None:
        is_kotlin = self.machine.gives_debug_extensions and (compiled.source_file or "").endswith(".kt")
        return Smap(compiled.debug_extension) if is_kotlin and compiled.debug_extension else None

    def _at(self, location: Location) -> tuple[Position, ...]:
        """One position, and before it one for each function that was inlined there, the innermost first."""
        method = self.machine.types.method_at(location)
        owner = method.owner
        line = method.line_at(location.offset)
        own = Position(self.of_class(owner), method.name, line, self.source_of(owner))
        if self.mapping:
            parameters = [self.of_class(name) for name in method.parameter_types]
            # Where R8 has dropped the line table, its mapping counts in offsets.
            number = line if method.lines or location.offset < 0 else location.offset
            if spans := self.mapping.members(owner.name).spans_at(method.name, number, parameters):
                originals = spans[0].originals(number if spans[0].lines else line)
                if len(originals) > 1 and spans[0].is_synthesized:
                    originals.pop()
                restored = tuple(Position(*each, self._file(each.class_name, owner)) for each in originals)
                if len(restored) > 1 or restored[0].line != line:
                    return restored
                own = restored[0]
        return self._with_inlined(own, method, location.offset)

    def _with_inlined(self, own: Position, method: Method, offset: int) -> tuple[Position, ...]:
        smap = self.smap(method.owner)
        written = smap.inlined_at(own.line) if smap and own.line else None
        if not (smap and own.line and written):
            return (own,)
        caller = own._replace(line=smap.call_line(own.line))
        if is_made_up(written):
            return (caller,)
        function = _inlined_function(method, offset) or own.method
        body = Position(written.class_name, function, written.line, written.file, own.line)
        return (body, caller) if caller.line else (body,)


def _inlined_function(method: Method, offset: int) -> str | None:
    entered: list[str] = []
    for variable in method.variables or ():
        if variable.start <= offset < variable.start + variable.length:
            if variable.name.startswith(INLINED_FUNCTION):
                entered.append(variable.name.removeprefix(INLINED_FUNCTION).partition("\\")[0])
            elif variable.name.startswith(INLINED_LAMBDA) and entered:
                # A lambda's code belongs to whoever called the function that runs it.
                called = variable.name.removeprefix(f"{INLINED_LAMBDA}-").partition("-")[0]
                while called in entered and entered.pop() != called:
                    pass
    return entered[-1] if entered else None
