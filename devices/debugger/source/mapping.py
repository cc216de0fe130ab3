"""An R8 or ProGuard mapping. It may be 100 MB, so it stays on disk and a class is read when needed."""

import io
import json
import mmap
import re
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import IO

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.debugger.errors import DebugCode
from devices.debugger.source.members import Members

MAX_BYTES = 512 * 1024 * 1024
# A pattern holds Python's lock while it runs, so the file is searched in pieces.
_CHUNK_CHARS = 256 * 1024
_MAX_LINE_CHARS = 1024 * 1024
_CLASS = rb"[ \t]*+([^\s#]\S*+) ++-> ++([^\s:]++):[ \t]*+$"
_CLASS_OR_FILE = re.compile(rb"\n(?:%b|[ \t]*+#[^\n]*?\"fileName\" ?: ?\"([^\"\n]*)\")" % _CLASS, re.M)
_MEMBER = rb"[ \t]*+[^\s#]\S*+ ++(?!->)\S++ ++-> ++\S++[ \t]*+$"
_MEMBERS = re.compile(rb"\n%b" % _MEMBER, re.M)
_STRAY_LINE = re.compile(rb"\n(?!%b|[ \t]*+(?:#|$)|%b)([^\n]*)" % (_MEMBER, _CLASS), re.M)
_SYNTHETIC_FILE = "R8$$SyntheticClass"


class Mapping:
    def __init__(self, stream: IO[bytes]) -> None:
        self.member_count = 0
        self._originals: dict[str, str] = {}
        self._compiled: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self._order: list[str] = []
        self._starts: list[int] = []
        with tempfile.TemporaryFile() as copy:
            line_number = 0
            for chunk in _chunks(stream):
                self._index(chunk, copy.tell(), line_number)
                line_number += chunk.count(b"\n")
                copy.write(chunk)
                if copy.tell() > MAX_BYTES:
                    raise _refused(f"it is over {MAX_BYTES >> 20} MiB")
            if not self._order:
                raise _refused("it maps no class")
            copy.flush()
            self._text = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
        self._numbers = {name: number for number, name in enumerate(self._order)}
        self.members = lru_cache(maxsize=512)(self._read_members)

    @property
    def class_count(self) -> int:
        return len(self._originals)

    def original(self, compiled_name: str) -> str:
        """Also for an array of the class. A name that the mapping lacks stays as it is."""
        element = compiled_name.rstrip("[]")
        return self._originals.get(element, element) + compiled_name[len(element) :]

    def compiled(self, original_name: str) -> str:
        return self._compiled.get(original_name, original_name)

    def is_only_compiled(self, name: str) -> bool:
        return name in self._originals and name not in self._compiled

    def source_file(self, original_name: str) -> str | None:
        return self._files.get(original_name) or self._files.get(original_name.partition("$")[0])

    def original_names(self) -> Iterator[str]:
        return iter(self._compiled)

    def classes_holding(self, line: int, is_meant: Callable[[str], bool], clue: str) -> set[str]:
        """The compiled classes that may have a line of the classes that are meant, also by inlining.

        `clue` is some text that is part of the name of each meant class that the mapping does not list.
        """
        own = [name for name in self._compiled if is_meant(name)]
        clues = {name.partition("$")[0] for name in own}
        found = {self._compiled[name] for name in own}
        # With many classes, one pass for what they share is quicker than a pass for each.
        for each in clues if 0 < len(clues) <= 8 else {clue}:
            for compiled in set(self._classes_mentioning(each)) - found:
                spans = (span for named in self._read_members(compiled).spans.values() for span in named)
                if any(
                    span.may_hold(s, line) and is_meant(s.class_name) for span in spans for s in span.sources
                ):
                    found.add(compiled)
        return found

    def _classes_mentioning(self, text: str) -> Iterator[str]:
        at = self._starts[0]
        while (at := self._text.find(text.encode(), at)) >= 0 and at < len(self._text):
            number = bisect_right(self._starts, at) - 1
            yield self._order[number]
            at = self._end_of(number)

    def _end_of(self, number: int) -> int:
        return self._starts[number + 1] if number + 1 < len(self._starts) else len(self._text)

    def _read_members(self, compiled_name: str) -> Members:
        number = self._numbers.get(compiled_name)
        block = b"" if number is None else self._text[self._starts[number] : self._end_of(number)]
        return Members(self.original(compiled_name), block.decode())

    def _index(self, chunk: bytes, offset: int, lines_before: int) -> None:
        if stray := _STRAY_LINE.search(chunk):
            number = lines_before + chunk.count(b"\n", 0, stray.start()) + 1
            raise _refused(f"line {number} is neither a class nor a member: {quoted(stray[3].decode()[:80])}")
        for match in _CLASS_OR_FILE.finditer(chunk):
            if match[1]:
                original, compiled = match[1].decode(), match[2].decode()
                if self._originals.setdefault(compiled, original) != original:
                    raise _refused(
                        f"two classes become {quoted(compiled[:80])}, as when two mappings are joined"
                    )
                self._compiled[original] = compiled
                self._order.append(compiled)
                self._starts.append(offset + match.start())
            elif self._order and match[3].decode() != _SYNTHETIC_FILE:
                self._files[self._originals[self._order[-1]]] = match[3].decode()
        first_member = _MEMBERS.search(chunk)
        if first_member and (not self._starts or offset + first_member.start() < self._starts[0]):
            raise _refused("it begins with a member, so its start is missing")
        self.member_count += len(_MEMBERS.findall(chunk))


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole lines in UTF-8, each after its line feed."""
    head = stream.read(4)
    stream.seek(0)
    if head.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise _refused("it is an archive. Unpack it first")
    text = io.TextIOWrapper(stream, json.detect_encoding(head))
    try:
        while piece := text.read(_CHUNK_CHARS):
            rest = text.readline(_MAX_LINE_CHARS)
            if len(rest) == _MAX_LINE_CHARS:
                raise _refused("a line is longer than any that R8 writes")
            # Pasting through a web page turns indentation into no-break spaces.
            yield b"\n" + (piece + rest).removesuffix("\n").replace("\xa0", " ").encode()
    except UnicodeError:
        raise _refused("it is neither UTF-8 nor UTF-16 text") from None
    finally:
        text.detach()


def _refused(why: str) -> CommandError:
    return CommandError(
        DebugCode.INVALID_MAPPING,
        f"The file is not a usable R8 or ProGuard mapping: {why}.",
        "Give the mapping.txt of the installed build, from app/build/outputs/mapping/<variant>/.",
    )
