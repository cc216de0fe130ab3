"""What a breakpoint names: a class, a pattern of classes, or a source file."""

import re

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.debugger.errors import DebugCode

# Code that an app's author did not write, and that is not searched or stepped into unless it is named.
PLATFORM = (
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "android.",
    "com.android.internal.",
    "dalvik.",
    "libcore.",
)
LIBRARIES = (*PLATFORM, "kotlin.", "kotlinx.", "androidx.")

_MAX_CHARS = 500
_MAX_WILDCARDS = 3
_FILE = re.compile(r"(?:.*[/\\])?([^/\\:*]+\.(?:kt|java))")
_CLASS = re.compile(r"[\w$*-]+(?:\.[\w$*-]+)*")
# `com.example.Outer.Inner` may be `com.example.Outer$Inner`, so only its start is certain.
_CERTAIN_START = re.compile(r"(?:[^.*A-Z][^.*]*\.)*[^.*]*")


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text
        is_short = len(text) <= _MAX_CHARS and text.count("*") <= _MAX_WILDCARDS
        file = _FILE.fullmatch(text) if is_short else None
        if not (file or (is_short and _CLASS.fullmatch(text))):
            raise CommandError(
                DebugCode.INVALID_CLASS_PATTERN,
                f"{quoted(text[:80])} is not a class, a pattern or a source file.",
                f"Give com.example.Cart, Cart, Cart.kt, or com.example.* (at most {_MAX_WILDCARDS} *).",
            )
        self.file = file[1] if file else None
        self.is_simple_name = "." not in text and "*" not in text
        name = ".*".join(re.escape(part).replace(r"\.", "[.$]") for part in text.split("*"))
        self._names = re.compile(
            (r"(?:.*[.$])?" if self.is_simple_name else "") + f"(?P<named>{name})(\\$.*)?"
        )

    @property
    def is_full_name(self) -> bool:
        return not (self.file or self.is_simple_name or "*" in self.text)

    @property
    def start(self) -> str:
        """What the name of every class that matches begins with."""
        certain = _CERTAIN_START.match(self.text)
        return certain[0] if certain and not (self.file or self.is_simple_name) else ""

    @property
    def endings(self) -> list[str]:
        """What the names of the outermost classes that match are likely to end with."""
        if self.file:
            return [f".{self.clue}", f".{self.clue}Kt"]
        return list(filter(None, [self.text.rpartition("*")[2]]))

    @property
    def clue(self) -> str:
        """Text that is likely to be part of the name of a class that matches."""
        if self.file:
            return self.file.rpartition(".")[0]
        return self.start or max(re.split(r"[*.]", self.text), key=len)

    def names(self, class_name: str) -> bool:
        """The class itself, and not one nested in it."""
        match = self._names.fullmatch(class_name)
        return bool(match and not match[2])

    def covers(self, class_name: str, source_file: str | None) -> bool:
        if not self.file:
            return bool(self._names.fullmatch(class_name))
        return source_file == self.file if source_file else self.is_named_after_file(class_name)

    def is_named_after_file(self, class_name: str) -> bool:
        return class_name.rpartition(".")[2].partition("$")[0] in (self.clue, f"{self.clue}Kt")
