"""Parses the part of the POSIX shell language that tools send over adb."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple


class ShellSyntaxError(Exception):
    pass


class Piece(NamedTuple):
    kind: Literal["text", "variable", "command"]
    value: str
    quoted: bool


Word = tuple[Piece, ...]


class Redirect(NamedTuple):
    descriptor: int
    operator: str
    target: Word


@dataclass(frozen=True)
class Simple:
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Redirected:
    body: Node
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True)
class Pipeline:
    stages: tuple[Node, ...]
    negated: bool


@dataclass(frozen=True)
class Script:
    steps: tuple[tuple[str, Node], ...]  # each with the operator before it: ";", "&&" or "||"


@dataclass(frozen=True)
class Subshell:
    body: Node
    background: bool = False


@dataclass(frozen=True)
class If:
    condition: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True)
class For:
    variable: str
    values: tuple[Word, ...]
    body: Node


Node = Simple | Redirected | Pipeline | Script | Subshell | If | For
Token = str | Word  # an operator, or a word

_OPERATOR = re.compile(r"&&|\|\||[0-2]?(?:>>|>&|>|<)|[;|&()\n]")
_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_PLAIN = re.compile(r"""[^ \t\n;|&()<>'"\\$`]+""")
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[?$!#@*0-9])|\{([A-Za-z_]\w*|[?0-9])\})", re.ASCII)
_CLOSERS = frozenset({")", "}", "then", "elif", "else", "fi", "do", "done"})


@lru_cache(maxsize=256)
def parse(source: str) -> Script:
    try:
        return _Parser(_Scanner(source).tokens()).script_until(None)
    except RecursionError:
        raise ShellSyntaxError("syntax error: nested too deeply") from None


class _Scanner:
    def __init__(self, source: str) -> None:
        self._source = source
        self._at = 0

    def tokens(self, in_substitution: bool = False) -> list[Token]:
        tokens: list[Token] = []
        depth = 0
        while self._take(_BLANK) and self._at < len(self._source):
            operator = self._take(_OPERATOR)
            tokens.append(operator[0] if operator else self._word())
            depth += (tokens[-1] == "(") - (tokens[-1] == ")")
            if in_substitution and depth < 0:
                return tokens
        if in_substitution:
            raise ShellSyntaxError("syntax error: unmatched '('")
        return tokens

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._source, self._at):
            self._at = match.end()
        return match

    def _peek(self, offset: int = 0) -> str:
        return self._source[self._at + offset : self._at + offset + 1]

    def _until(self, quote: str) -> str:
        start, end = self._at + 1, self._source.find(quote, self._at + 1)
        if end < 0:
            raise ShellSyntaxError("no closing quote")
        self._at = end + 1
        return self._source[start:end]

    def _word(self) -> Word:
        pieces: list[Piece] = []
        while (char := self._peek()) and char not in " \t\n;|&()<>":
            if plain := self._take(_PLAIN):
                pieces.append(Piece("text", plain[0], False))
            elif char == "'":
                pieces.append(Piece("text", self._until("'"), True))
            elif char == '"':
                pieces += self._double_quoted()
            elif char == "\\":
                pieces.append(Piece("text", self._peek(1).strip("\n"), True))
                self._at += 2
            else:
                pieces.append(self._expansion(quoted=False))
        return tuple(pieces)

    def _double_quoted(self) -> list[Piece]:
        pieces = [Piece("text", "", True)]
        self._at += 1
        while (char := self._peek()) != '"':
            if not char:
                raise ShellSyntaxError("no closing quote")
            if char in "$`":
                pieces.append(self._expansion(quoted=True))
                continue
            if char == "\\" and self._peek(1) in ("$", "`", '"', "\\", "\n"):
                self._at += 1
                char = self._peek().strip("\n")
            pieces.append(Piece("text", char, True))
            self._at += 1
        self._at += 1
        return pieces

    def _expansion(self, quoted: bool) -> Piece:
        if self._peek() == "`":
            return Piece("command", self._until("`"), quoted)
        if variable := self._take(_VARIABLE):
            return Piece("variable", variable[1] or variable[2], quoted)
        if self._peek(1) == "(":
            start = self._at = self._at + 2
            self.tokens(in_substitution=True)
            return Piece("command", self._source[start : self._at - 1], quoted)
        if self._peek(1) == "{":
            raise ShellSyntaxError("bad substitution")
        self._at += 1
        return Piece("text", "$", True)


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens[::-1]

    def _peek(self) -> str | None:
        """The next operator or bare word; "" for any other word, and None at the end."""
        if not self._tokens:
            return None
        token = self._tokens[-1]
        if isinstance(token, str):
            return token
        return token[0].value if len(token) == 1 and token[0].kind == "text" and not token[0].quoted else ""

    def _accept(self, *texts: str) -> str | None:
        if (text := self._peek()) in texts:
            self._tokens.pop()
            return text
        return None

    def _unexpected(self) -> ShellSyntaxError:
        text = self._peek()
        return ShellSyntaxError(f"syntax error: unexpected {'EOF' if text is None else repr(text or 'word')}")

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._unexpected()

    def _word(self) -> Word | None:
        if self._tokens and not isinstance(token := self._tokens[-1], str):
            self._tokens.pop()
            return token
        return None

    def _skip_newlines(self) -> None:
        while self._accept("\n"):
            pass

    def script_until(self, closer: str | None) -> Script:
        script = self._script()
        if closer:
            self._expect(closer)
        elif self._tokens:
            raise self._unexpected()
        return script

    def _script(self) -> Script:
        steps: list[tuple[str, Node]] = []
        self._skip_newlines()
        while self._tokens and self._peek() not in _CLOSERS:
            chain = [(";", self._pipeline())]
            while operator := self._accept("&&", "||"):
                self._skip_newlines()
                chain.append((operator, self._pipeline()))
            separator = self._accept(";", "\n", "&")
            steps += [(";", Subshell(Script(tuple(chain)), background=True))] if separator == "&" else chain
            if not separator:
                break
            self._skip_newlines()
        return Script(tuple(steps))

    def _pipeline(self) -> Node:
        negated = bool(self._accept("!"))
        stages = [self._command()]
        while self._accept("|"):
            self._skip_newlines()
            stages.append(self._command())
        return Pipeline(tuple(stages), negated) if negated or len(stages) > 1 else stages[0]

    def _command(self) -> Node:
        compound = self._compound()
        words: list[Word] = []
        redirects: list[Redirect] = []
        while self._tokens:
            if redirect := self._redirect():
                redirects.append(redirect)
            elif not compound and (word := self._word()):
                words.append(word)
            else:
                break
        if not (compound or words or redirects):
            raise self._unexpected()
        body = compound or Simple(tuple(words))
        return Redirected(body, tuple(redirects)) if redirects else body

    def _redirect(self) -> Redirect | None:
        token = self._tokens[-1]
        if not isinstance(token, str) or (operator := token.lstrip("012"))[0] not in "<>":
            return None
        self._tokens.pop()
        if not (target := self._word()):
            raise self._unexpected()
        return Redirect(int(token.removesuffix(operator) or operator != "<"), operator, target)

    def _compound(self) -> Node | None:
        match self._accept("(", "{", "if", "for"):
            case "(":
                return Subshell(self.script_until(")"))
            case "{":
                return self.script_until("}")
            case "if":
                return self._if()
            case "for":
                return self._for()
        return None

    def _if(self) -> If:
        condition, then = self.script_until("then"), self._script()
        if self._accept("elif"):
            return If(condition, then, self._if())
        otherwise = self._script() if self._accept("else") else Script(())
        self._expect("fi")
        return If(condition, then, otherwise)

    def _for(self) -> For:
        variable = self._peek()
        if not variable or not self._word():
            raise self._unexpected()
        self._expect("in")
        values = []
        while word := self._word():
            values.append(word)
        self._accept(";")
        self._skip_newlines()
        self._expect("do")
        return For(variable, tuple(values), self.script_until("done"))
