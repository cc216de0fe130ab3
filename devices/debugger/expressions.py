"""The small language of paths, conditions and log messages."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.debugger.errors import DebugCode

MAX_CHARS = 2000
_MAX_NESTING = 32
_COMPARISONS = ("==", "!=", "<=", ">=", "<", ">")
_WORDS = {"null": None, "true": True, "false": False}
_ESCAPES = {'"': '"', "'": "'", "\\": "\\", "n": "\n", "r": "\r", "t": "\t"}
_TOKEN = re.compile(
    r"""(?P<number>-?[0-9]{1,30}(?:\.[0-9]{1,30})?)[LfF]?(?![\w.])
      | (?P<name>(?:[^\W\d]|\$)[\w$]*)
      | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<sign>\|\||&&|[=!<>]=|[!<>().\[\]])""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


@dataclass(frozen=True)
class Literal:
    value: bool | int | float | str | None


@dataclass(frozen=True)
class Path:
    """A name, then fields (as text) and indexes (as expressions)."""

    root: str
    steps: tuple["str | Expression", ...] = ()
    to_string: bool = False


@dataclass(frozen=True)
class Operation:
    sign: str
    operands: tuple["Expression", ...]


Expression = Literal | Path | Operation


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


def parse_condition(text: str) -> Expression:
    return _Parser(text, DebugCode.INVALID_CONDITION).whole()


def parse_expression(text: str) -> Expression:
    """As a condition, or a path that ends in `.toString()`."""
    return _Parser(text, DebugCode.INVALID_EXPRESSION, may_call=True).whole()


def parse_path(text: str) -> Path:
    parser = _Parser(text, DebugCode.INVALID_VARIABLE_PATH)
    parsed = parser.whole()
    if not isinstance(parsed, Path):
        raise parser.refusal("it is more than a path, so use `debug eval`", 0)
    return parsed


def parse_message(text: str) -> list[str | Expression]:
    """Text, and an expression for each `{…}`. A doubled brace stands for itself."""
    if len(text) > MAX_CHARS:
        raise _too_long(DebugCode.INVALID_EXPRESSION)
    parts: list[str | Expression] = []
    done = 0
    for match in _PLACEHOLDER.finditer(text):
        inner = match[0][0] if match[1] is None else _Parser(match[1], DebugCode.INVALID_EXPRESSION).whole()
        parts += [text[done : match.start()], inner]
        done = match.end()
    return [*parts, text[done:]]


def _too_long(code: DebugCode) -> CommandError:
    return CommandError(code, f"The text is over {MAX_CHARS} characters.", "Shorten it.")


class _Parser:
    def __init__(self, text: str, code: DebugCode, *, may_call: bool = False) -> None:
        if len(text) > MAX_CHARS:
            raise _too_long(code)
        self._text = text
        self._code = code
        self._may_call = may_call
        self._nesting = 0
        self._tokens = self._split()[::-1]

    def refusal(self, why: str, at: int) -> CommandError:
        return CommandError(
            self._code,
            f"Cannot read {quoted(self._text[:200])} at character {at + 1}: {why}.",
            'Write such as `cart.items[0].name == "Tea" && !this.paid`.',
            position=at + 1,
        )

    def whole(self) -> Expression:
        parsed = self._any()
        if self._next.kind != "end":
            raise self.refusal(f"{quoted(self._next.text)} was not expected", self._next.at)
        return parsed

    def _split(self) -> list[_Token]:
        tokens, at = [], 0
        while (at := len(self._text) - len(self._text[at:].lstrip())) < len(self._text):
            if not (match := _TOKEN.match(self._text, at)):
                raise self._stray(self._text[at], at)
            tokens.append(_Token(match.lastgroup or "", match[match.lastgroup or 0], at))
            at = match.end()
        return [*tokens, _Token("end", "", at)]

    def _stray(self, character: str, at: int) -> CommandError:
        if character in "=+-*/%" and self._may_call:
            return _unsupported("Assignment and arithmetic are not supported.")
        reasons = {
            **dict.fromkeys("“”‘’", "that is a curly quote, so use a straight one"),
            **dict.fromkeys("\"'", "the string is not closed"),
            **{sign: f"write {sign * 2}" for sign in "=&|"},
        }
        return self.refusal(reasons.get(character, f"{quoted(character)} has no meaning here"), at)

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, *signs: str) -> str | None:
        return self._tokens.pop().text if self._next.kind == "sign" and self._next.text in signs else None

    def _need(self, sign: str) -> None:
        if not self._take(sign):
            raise self.refusal(f"{sign} is missing", self._next.at)

    def _any(self) -> Expression:
        self._nesting += 1
        if self._nesting > _MAX_NESTING:
            raise self.refusal("it is nested too deeply", self._next.at)
        operands = [self._all()]
        while self._take("||"):
            operands.append(self._all())
        self._nesting -= 1
        return Operation("||", tuple(operands)) if len(operands) > 1 else operands[0]

    def _all(self) -> Expression:
        operands = [self._negation()]
        while self._take("&&"):
            operands.append(self._negation())
        return Operation("&&", tuple(operands)) if len(operands) > 1 else operands[0]

    def _negation(self) -> Expression:
        count = 0
        while self._take("!"):
            count += 1
        parsed = self._operand()
        if sign := self._take(*_COMPARISONS):
            parsed = Operation(sign, (parsed, self._operand()))
        # Any run of "!" means the same as one or two, and must not nest deeply.
        for _ in range(count and 2 - count % 2):
            parsed = Operation("!", (parsed,))
        return parsed

    def _operand(self) -> Expression:
        if self._take("("):
            inner = self._any()
            self._need(")")
            return inner
        kind, text, at = self._next
        if kind in ("sign", "end"):
            raise self.refusal("a value is missing", at)
        self._tokens.pop()
        if kind == "number":
            return Literal(float(text) if "." in text else int(text))
        if kind == "text":
            return Literal(
                re.sub(r"\\(.)", lambda escape: self._unescaped(escape[1], at), text[1:-1], flags=re.S)
            )
        return Literal(_WORDS[text]) if text in _WORDS else self._path(text, is_first=at == self._start)

    @property
    def _start(self) -> int:
        return len(self._text) - len(self._text.lstrip())

    def _unescaped(self, letter: str, at: int) -> str:
        if letter not in _ESCAPES:
            raise self.refusal("the string has an unknown escape", at)
        return _ESCAPES[letter]

    def _path(self, root: str, *, is_first: bool) -> Path:
        steps: list[str | Expression] = []
        while sign := self._take(".", "[", "("):
            if sign == "[":
                steps.append(self._any())
                self._need("]")
            elif sign == ".":
                if self._next.kind != "name":
                    raise self.refusal("a field's name is missing", self._next.at)
                steps.append(self._tokens.pop().text)
            elif steps[-1:] in (["size"], ["length"]) and self._take(")"):
                continue
            elif self._may_call and is_first and steps[-1:] == ["toString"] and len(self._tokens) == 2:
                self._need(")")
                return Path(root, tuple(steps[:-1]), to_string=True)
            elif self._may_call:
                raise _unsupported("The only method that can be called is toString(), at the end of a path.")
            else:
                raise self.refusal("methods cannot be called here, so name the field", self._next.at - 1)
        return Path(root, tuple(steps))


def _unsupported(message: str) -> CommandError:
    return CommandError(DebugCode.EVAL_UNSUPPORTED, message, "Read the fields with `agentweb debug inspect`.")
