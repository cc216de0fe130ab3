"""Commands that print and filter text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..call import Call, Failure, Unsupported, command

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_CLASSES = {"space": r"\s", "blank": r" \t", "digit": "0-9", "alpha": "A-Za-z", "alnum": "A-Za-z0-9"}


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text)


@command("echo")
def echo(call: Call) -> None:
    # mksh's echo interprets backslashes without being asked.
    flag = call.args[0] if call.args[:1] in (["-n"], ["-e"]) else ""
    text = _unescape(" ".join(call.args[bool(flag) :]))
    call.stdout.write((text if flag == "-n" else f"{text}\n").encode(errors="replace"))


@command("printf")
def printf(call: Call) -> None:
    if not call.args:
        raise Failure("printf: Needs 1 argument")
    template, values = _unescape(call.args[0]), call.args[1:]

    def fill(match: re.Match[str]) -> str:
        return "%" if match[0] == "%%" else values.pop(0) if values else ""

    while True:
        unused = len(values)
        call.stdout.write(re.sub("%[sd%]", fill, template).encode(errors="replace"))
        if len(values) in (0, unused):
            return


@command("true", ":")
def succeed(_call: Call) -> int:
    return 0


@command("false")
def fail(_call: Call) -> int:
    return 1


@command("test", "[")
def test(call: Call) -> int:
    args = call.args[:-1] if call.name == "[" else call.args
    negated = args[:1] == ["!"]
    match args[negated:]:
        case []:
            holds = False
        case [text] | ["-n", text]:
            holds = bool(text)
        case ["-z", text]:
            holds = not text
        case ["-e" | "-f" | "-d" | "-r" as kind, path]:
            try:
                entry = call.files.stat(path)
            except OSError:
                entry = None
            holds = entry is not None and (kind in ("-e", "-r") or entry.is_directory == (kind == "-d"))
        case [left, "=" | "==" | "!=" as operator, right]:
            holds = (left == right) != (operator == "!=")
        case [left, "-eq" | "-ne" as operator, right]:
            holds = (call.number(left) == call.number(right)) == (operator == "-eq")
        case _:
            raise Unsupported(f"{call.name}: unexpected operator/operand", 2)
    return int(holds == negated)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same data, in blocks that end with a newline."""
    pending = b""
    for chunk in chunks:
        if not pending and chunk.endswith(b"\n"):
            yield chunk
            continue
        block, newline, pending = (pending + chunk).rpartition(b"\n")
        if newline:
            yield block + newline
    if pending:
        yield pending + b"\n"


def _python_pattern(pattern: str, flags: Iterable[str]) -> str:
    if "F" in flags:
        return re.escape(pattern)
    pattern = re.sub(r"\[:(\w+):\]", lambda match: _CLASSES.get(match[1], match[0]), pattern)
    if "E" in flags:
        return pattern
    # In a basic expression these characters are special only after a backslash.
    return re.sub(r"\\?[|(){}+?]|\\.", lambda match: _toggle_backslash(match[0]), pattern)


def _toggle_backslash(token: str) -> str:
    if token[-1] not in "|(){}+?":
        return token
    return token[1] if len(token) == 2 else f"\\{token}"


# Tools filter the same large dumpsys text over and over.
@lru_cache(maxsize=16)
def _matching_lines(block: bytes, pattern: re.Pattern[str], invert: bool) -> tuple[str, ...]:
    lines = block.decode(errors="replace").split("\n")[:-1]
    return tuple(line for line in lines if bool(pattern.search(line)) != invert)


@command("grep", "egrep")
def grep(call: Call) -> int:
    pairs, operands = call.repeated_options("EFivcqosm:e:", "line-buffered")
    flags = dict(pairs) | ({"E": ""} if call.name == "egrep" else {})
    patterns = [value for name, value in pairs if name == "e"]
    if not patterns and not operands:
        raise Failure("grep: no REGEX", 2)
    source = "|".join(_python_pattern(each, flags) for each in patterns or [operands.pop(0)])
    try:
        pattern = re.compile(source, re.IGNORECASE if "i" in flags else 0)
    except re.error as error:
        raise Failure(f"grep: bad regex: {error}", 2) from None
    limit = 1 if "q" in flags else call.number(flags["m"]) if "m" in flags else None
    count = 0
    for block in _whole_lines(call.read_inputs(operands)):
        lines = _matching_lines(block, pattern, "v" in flags)[: None if limit is None else limit - count]
        count += len(lines)
        if "o" in flags:
            lines = tuple(match[0] for line in lines for match in pattern.finditer(line) if match[0])
        if "q" not in flags and "c" not in flags:
            call.print(*lines)
        if count == limit:
            break
    if "c" in flags:
        call.print(str(count))
    return int(count == 0)


def _line_count(call: Call) -> tuple[int, list[str]]:
    call.args = [f"-n{arg[1:]}" if re.fullmatch(r"-\d+", arg) else arg for arg in call.args]
    options, paths = call.options("n:")
    return call.number(options.get("n", "10")), paths


@command("head")
def head(call: Call) -> None:
    wanted, paths = _line_count(call)
    for block in _whole_lines(call.read_inputs(paths)):
        lines = block.splitlines(keepends=True)[:wanted]
        call.stdout.write(b"".join(lines))
        wanted -= len(lines)
        if wanted <= 0:
            return


@command("tail")
def tail(call: Call) -> None:
    wanted, paths = _line_count(call)
    lines = b"".join(call.read_inputs(paths)).splitlines(keepends=True)
    call.stdout.write(b"".join(lines[-wanted:] if wanted else []))


@command("wc")
def word_count(call: Call) -> None:
    options, paths = call.options("lwc")
    data = b"".join(call.read_inputs(paths))
    counts = {"l": data.count(b"\n"), "w": len(data.split()), "c": len(data)}
    call.print(
        " ".join([*(str(count) for key, count in counts.items() if key in options or not options), *paths])
    )
