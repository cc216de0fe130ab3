"""Splits a line of an .aea script as a POSIX shell would, remembering what was quoted."""

import re
from dataclasses import dataclass

from devices.screen.selectors import KEYS, MAX_TARGET_CHARS, RELATION_KEYS
from sessions_app.flows.errors import MistakeError, limit_words
from sessions_app.flows.variables import USE, Scope

# In a word's shape, this stands for a character that was quoted, escaped or put in by a variable.
_LITERAL = "\0"
_WORD = re.compile(r"""(?:(?:\$\{\w++:-[^}]{0,2000}+\})|[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*+"|'[^']*+')++""", re.S)
_PIECE = re.compile(rf"""{USE.pattern}|\\(.)|"((?:[^"\\]|\\.)*+)"|'([^']*+)'|.[^"'\\$]*+""", re.S)
_IN_QUOTES = re.compile(rf"""{USE.pattern}|\\(["\\]|\$(?=\{{))""")
_NOT_SPACE = re.compile(r"\S")
_OPTION = re.compile(r"([A-Za-z_][\w-]*)=")
_CURLY = re.compile(r"(?:^|[:=])[“”„‘]")
_PLAIN_KEYS = "|".join(key for key in KEYS if key not in RELATION_KEYS)
_VALUE = re.compile(
    rf"(?<![\w-])(?:(?:{_PLAIN_KEYS}):|(?:{'|'.join(RELATION_KEYS)}):(?={_LITERAL}))(.*?)(?=\)*(?:$|\|\|))"
)


@dataclass(frozen=True)
class Word:
    written: str
    column: int

    @property
    def end(self) -> int:
        """How much of the line it and the words before it take."""
        return self.column - 1 + len(self.written)

    @property
    def option(self) -> str:
        """Its key, if it is an option. An equals sign inside quotes or a link makes none."""
        match = _OPTION.match(self.written)
        return match[1].lower().replace("-", "_") if match else ""

    def value_of_option(self) -> "Word":
        key, _, value = self.written.partition("=")
        return Word(value, self.column + len(key) + 1)

    def text(self, scope: Scope) -> str:
        return "".join(text for text, _ in self._pieces(scope))

    def selector(self, scope: Scope) -> str:
        """Its text, with the quotes put back around a term's value, so that the value stays one."""
        pieces = self._pieces(scope)
        text = "".join(text for text, _ in pieces)
        shape = "".join(_LITERAL * len(text) if is_literal else text for text, is_literal in pieces)
        if shape.startswith(_LITERAL) or len(text) > MAX_TARGET_CHARS:
            return text
        for term in reversed(list(_VALUE.finditer(shape))):
            start, end = term.span(1)
            value = text[start:end]
            # Scripts for android-emu-agent carry a value's quotes through the split, as text:'"A b"'.
            has_own_quotes = value.startswith('"') and re.search(r""":('"|\\")""", self.written)
            if _LITERAL in term[1] and not has_own_quotes:
                escaped = value.replace("\\", "\\\\").replace('"', '\\"')
                text = f'{text[:start]}"{escaped}"{text[end:]}'
        return text

    def _pieces(self, scope: Scope) -> list[tuple[str, bool]]:
        def unquote(match: re.Match[str]) -> str:
            return scope.value_of(match, self.column) if match[1] else match[3]

        pieces = []
        for piece in _PIECE.finditer(self.written):
            if piece[1]:
                pieces.append((scope.value_of(piece, self.column + piece.start()), True))
            elif piece[4] is not None:
                pieces.append((_IN_QUOTES.sub(unquote, piece[4]), True))
            else:
                literal = piece[3] or piece[5]
                pieces.append((piece[0], False) if literal is None else (literal, True))
        return pieces


def split(line: str) -> list[Word]:
    """Up to its comment, which begins at a `#` that begins a word."""
    words: list[Word] = []
    at = 0
    while (first := _NOT_SPACE.search(line, at)) and first[0] != "#":
        at = first.start()
        match = _WORD.match(line, at)
        if match is None:
            what = (
                "The line ends in a backslash."
                if line[at] == "\\"
                else f"The quote {line[at]} is not closed."
            )
            raise MistakeError(
                what, "Keep a statement on one line, and quote text with an apostrophe.", at + 1
            )
        if curly := _CURLY.search(re.split("[\"']", match[0])[0]):
            raise MistakeError("This is a curly quote.", 'Use straight quotes: "…".', at + curly.end())
        words.append(Word(match[0], at + 1))
        limit_words(len(words), at + 1)
        at = match.end()
    return words
