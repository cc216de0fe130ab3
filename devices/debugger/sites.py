"""Finds the code of a source line, or says why there is none."""

from collections.abc import Iterator
from itertools import product

from devices.debugger.breakpoints import LineBreakpoint
from devices.debugger.naming import INLINED_FUNCTION, Names, Position
from devices.debugger.patterns import LIBRARIES
from devices.debugger.vm.types import Method, Type
from devices.debugger.wire.codec import Location
from devices.debugger.wire.protocol import Op

# How far past a class's last line a nested class that is not loaded yet is still believed to reach.
_NESTED_REACH_LINES = 1000


class LineSearch:
    def __init__(self, names: Names, breakpoint: LineBreakpoint) -> None:
        self._pattern, self._line, self._binding = breakpoint.pattern, breakpoint.line, breakpoint.binding
        # An obfuscated name, as from a log, comes with an obfuscated line.
        is_compiled_name = names.mapping and names.mapping.is_only_compiled(self._pattern.text)
        self._shown = names
        self._names = Names(names.machine, None) if is_compiled_name else names

    def consult_mapping(self) -> None:
        if mapping := self._names.mapping:
            self._binding.holders = mapping.classes_holding(
                self._line,
                lambda name: self._pattern.covers(name, mapping.source_file(name)),
                self._pattern.clue,
            )

    def candidates(self, loaded: list[Type]) -> list[Type]:
        pattern, names = self._pattern, self._names
        found = {each for each in loaded if each.name in self._binding.holders}
        if not pattern.file:
            return [each for each in loaded if each in found or pattern.covers(names.of_class(each), None)]
        # Only a class itself knows its file. Of the libraries' thousands, just the likely ones are asked.
        asked = [e for e in loaded if not e.name.startswith(LIBRARIES) or pattern.is_named_after_file(e.name)]
        for each in asked:
            each.prefetch(Op.SOURCE_FILE)
        found |= {each for each in asked if self._is_own(each)}
        if pattern.file.endswith(".kt") and names.machine.gives_debug_extensions:
            kotlin = [each for each in asked if (each.source_file or "").endswith(".kt")]
            for each in kotlin:
                each.prefetch(Op.SOURCE_DEBUG_EXTENSION)
            found |= {each for each in kotlin if f" {pattern.file}\n" in each.debug_extension}
        return [each for each in loaded if each in found]

    def _is_own(self, compiled: Type) -> bool:
        return self._pattern.covers(self._names.of_class(compiled), self._names.source_of(compiled))

    def sites_in(self, compiled: Type) -> Iterator[tuple[Location, str]]:
        if self._is_own(compiled):
            self._binding.own_classes.append(compiled)
        methods = [method for method in compiled.methods.values() if method.has_own_code]
        # The variables are what names an inlined function.
        tables = [Op.LINE_TABLE, Op.VARIABLE_TABLE] if self._names.smap(compiled) else [Op.LINE_TABLE]
        for method, table in product(methods, tables):
            compiled.prefetch(table, method.id)
        for method in methods:
            for location, position in self._sites(method):
                yield (
                    location,
                    (position if self._names is self._shown else self._shown.at(location)[0]).place,
                )
                self._note_inline_function(method)

    def _sites(self, method: Method) -> Iterator[tuple[Location, Position]]:
        """The line's first instruction, once for each time that it was inlined into the method."""
        copies: set[tuple[Position, ...]] = set()
        for offset, _ in method.lines:
            location = method.location(offset)
            positions = self._names.at(location)
            for depth, position in enumerate(positions):
                if position.line and self._pattern.covers(position.class_name, position.source):
                    self._binding.lines_with_code.add(position.line)
                    if position.line == self._line and positions[depth:] not in copies:
                        copies.add(positions[depth:])
                        yield location, position
                        break

    def _note_inline_function(self, method: Method) -> None:
        file = method.owner.source_file or ""
        if self._pattern.file or not file.endswith(".kt"):
            return
        if any(variable.name == INLINED_FUNCTION + method.name for variable in method.variables or ()):
            self._binding.advice = f"{method.name}() is inlined. For all its copies, use {file}:{self._line}."

    def explain(self, loaded: list[Type]) -> None:
        """Leaves on the binding why the breakpoint is not set, if more can be said than "not loaded"."""
        binding, pattern = self._binding, self._pattern
        if binding.places:
            binding.is_invalid, binding.note = False, binding.advice
        elif binding.own_classes and "*" not in pattern.text:
            nearest = sorted(sorted(binding.lines_with_code, key=lambda line: abs(line - self._line))[:3])
            known = (
                f"The nearest lines with code: {', '.join(map(str, nearest))}."
                if nearest
                else "It has no line numbers."
            )
            binding.is_invalid = self._is_past_the_end() or self._has_seen_all()
            waiting = "" if binding.is_invalid else " It may be in a lambda or class that is not loaded yet."
            binding.note = f"{pattern.text} has no code at line {self._line}. {known}{waiting}"
        elif pattern.is_full_name:
            ending = "." + pattern.text.rpartition(".")[2]
            if alike := next(
                (name for name in map(self._names.of_class, loaded) if name.endswith(ending)), None
            ):
                binding.note = f"{pattern.text} is not loaded, but {alike} is."

    def _is_past_the_end(self) -> bool:
        own, lines = self._binding.own_classes[0], self._binding.lines_with_code
        smap = self._names.smap(own)
        last_line = smap.last_line if smap else None
        return self._line > (last_line or max(lines, default=self._line) + _NESTED_REACH_LINES)

    def _has_seen_all(self) -> bool:
        """Whether no class that the pattern covers is still to be loaded. ART never says."""
        own = self._binding.own_classes
        loaded = {each.name for each in own}
        if self._pattern.file or not any(self._pattern.names(self._names.of_class(each)) for each in own):
            return False
        if self._binding.holders:
            return self._binding.holders <= loaded
        return self._names.machine.gives_constant_pools and all(
            each.mentioned_nested <= loaded for each in own
        )
