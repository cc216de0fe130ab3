"""Reads JSON tasks."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Any

from sessions_app.flows import operations, table
from sessions_app.flows.compilation import Compilation, Locate, without_typing
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.headers import LINE_END, Header
from sessions_app.flows.model import Fields, Place, Step
from sessions_app.flows.operations import OPERATIONS
from sessions_app.flows.variables import HALF_A_CHARACTER

Path = tuple[str | int, ...]

_ABOUT = {"name": "own_name", "description": "description", "session_id": "session_id"}
_HEADERS = {"pre": "pre", "post": "post", "params": "param", "tags": "tag", "reset": "reset"}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"]+')
_CHECK_LISTS = ("verify", "verifiers")
_DEEPEST = 20


def read_task(compilation: Compilation, text: str) -> None:
    _Task(compilation, text).read()


class _Task:
    def __init__(self, compilation: Compilation, text: str) -> None:
        self._compilation, self._flow, self._text = compilation, compilation.flow, text
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(text))]
        self._offsets: dict[Path, int] = {}

    def read(self) -> None:
        task = self._parse()
        if task is None:
            return
        for key, value in task.items():
            with self._compilation.reporting(self._locate(key)):
                if key not in (*_ABOUT, *_HEADERS, "steps", "verifiers", "$schema"):
                    raise unknown("a key of a task", key, [*_ABOUT, "steps", "verifiers", *_HEADERS])
                if key in _ABOUT and value is not None:
                    setattr(self._flow, _ABOUT[key], _text(key, value))
                elif key in _HEADERS:
                    self._add_headers(key, value)
        self._compilation.declare(self._flow.file, self._flow.headers)
        for path, entry in self._entries(task, (), "steps"):
            step = self._step(path, entry, is_check=False)
            lists = (self._entries(entry, path, key) for key in _CHECK_LISTS)
            step.checks = [self._step(*each, is_check=True) for listed in lists for each in listed]
            self._flow.steps.append(step)
        self._flow.final_checks = [
            self._step(*each, is_check=True) for each in self._entries(task, (), "verifiers")
        ]
        self._flow.pre, self._flow.post = self._compilation.conditions(
            self._flow.file, self._flow.headers, str
        )

    def _parse(self) -> Fields | None:
        try:
            task = json.loads(self._text)
        except json.JSONDecodeError as fault:
            mistake = MistakeError(f"It is not JSON: {fault.msg.lower()}.", _remedy(self._text, fault.pos))
            self._compilation.report(self._place(fault.pos), mistake)
            return None
        except (ValueError, RecursionError):
            task = None
        with self._compilation.reporting(self._locate()):
            if not isinstance(task, dict):
                raise MistakeError("It is not a JSON object.", 'Write {"steps": [{"action": "back"}]}.')
            self._find_offsets()
            return task
        return None

    def _find_offsets(self) -> None:
        """Of each key, and of each item of a list. A repeated key would silently replace the first."""
        path: list[str | int] = []
        previous = ""
        for token in _TOKEN.finditer(self._text):
            if "\\u" in token[0] and HALF_A_CHARACTER.search(json.loads(token[0])):
                reason = f"A string on line {self._place(token.start()).line} has half of an emoji's escapes."
                raise MistakeError(reason, "Write the character itself.")
            if token[0] in "]}":
                path.pop()
            elif previous in ("{", "[", ","):
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else json.loads(token[0])
                if tuple(path) in self._offsets and isinstance(path[-1], str):
                    mistake = MistakeError(f"{token[0][:60]} is there twice.", "Remove one.")
                    self._compilation.report(self._place(token.start()), mistake)
                self._offsets[tuple(path)] = token.start()
            if token[0] in "[{":
                path.append(-1 if token[0] == "[" else "")
                if len(path) > _DEEPEST:
                    raise MistakeError(f"It nests over {_DEEPEST} deep.", "A task is a flat list of steps.")
            previous = token[0]

    def _place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self._flow.file, line, offset - self._line_starts[line - 1] + 1)

    def _locate(self, *path: str | int) -> Locate:
        own = self._offsets.get(path, 0)
        return lambda at: self._place(self._offsets.get((*path, at), own) if isinstance(at, str) else own)

    def _add_headers(self, key: str, value: Any) -> None:
        for at, each in enumerate(value if isinstance(value, list) else [value]):
            place = self._place(self._offsets.get((key, at), self._offsets[key,]))
            header = Header(_text(key, each), place.line, place.column)
            self._flow.headers.add(_HEADERS[key], header)

    def _entries(self, owner: Fields, path: Path, key: str) -> Iterator[tuple[Path, Fields]]:
        listed = [] if owner.get(key) is None else owner[key]
        if not isinstance(listed, list):
            mistake = MistakeError(f"{key} is not a list.", "Put it in [ ].")
            self._compilation.report(self._locate(*path)(key), mistake)
            return
        for at, entry in enumerate(listed):
            if isinstance(entry, dict):
                yield (*path, key, at), entry
            else:
                mistake = MistakeError(f"An item of {key} is not an object.", 'Write {"wait": "idle"}.')
                self._compilation.report(self._locate(*path, key, at)(0), mistake)

    def _step(self, path: Path, entry: Fields, *, is_check: bool) -> Step:
        left_out = () if is_check else _CHECK_LISTS
        given = {key: value for key, value in entry.items() if key not in left_out and value is not None}
        return self._compilation.step(
            self._locate(*path), _shown(given), partial(self._build, given, is_check)
        )

    def _build(self, given: Fields, is_check: bool) -> Step:
        fields = {key: self._expanded(value, key) for key, value in given.items()}
        if "command" in fields:
            name, place = str(fields.pop("command")), self._place(0)
            return table.step_of(name, fields, partial(self._compilation.file, place), is_check=is_check)
        kind, key = _kind_and_key(fields, is_check)
        name = str(fields.pop(key)).lower().replace("-", "_")
        if name not in OPERATIONS[kind]:
            raise _unsupported(
                unknown("a condition" if kind == "wait" else "an operation", name, OPERATIONS[kind], key)
            )
        return operations.build(kind, name, fields, is_check=is_check)

    def _expanded(self, value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [self._expanded(inner, key) for inner in value]
        if isinstance(value, dict):
            return {name: self._expanded(inner, key) for name, inner in value.items()}
        return self._compilation.scope.expand(value, key) if isinstance(value, str) else value


def _kind_and_key(fields: Fields, is_check: bool) -> tuple[str, str]:
    """Takes `kind` out of the fields. The key is that of the operation."""
    keys = [key for key in fields if key in (("type", "wait") if is_check else OPERATIONS)]
    keys += [key for key in fields if key in ("operation", "op")]
    if len(keys) != 1 or (keys[0] in ("operation", "op") and not is_check and "kind" not in fields):
        if is_check:
            raise MistakeError("A check needs one type.", f"Use one of {', '.join(OPERATIONS['wait'])}.")
        reason = f"A step has exactly one of {', '.join(OPERATIONS)}, or else kind with operation."
        raise MistakeError(
            reason, 'Write it like {"action": "tap", "ref": "text:Pay"}.', keys[-1] if keys else 0
        )
    if is_check or keys[0] in OPERATIONS:
        return "wait" if is_check else keys[0], keys[0]
    kind = str(fields.pop("kind")).lower()
    if kind not in OPERATIONS:
        raise _unsupported(unknown("a kind of step", kind, OPERATIONS, "kind"))
    return kind, keys[0]


def _unsupported(mistake: MistakeError) -> MistakeError:
    mistake.unsupported = True
    return mistake


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise MistakeError(f"{key} is not text.", "Put it in double quotes.")
    return value


def _shown(given: Fields) -> str:
    naming = [key for key in given if key in (*OPERATIONS, "type", "operation", "op", "command")]
    names = [str(given[key]).lower().replace("-", "_") for key in naming]
    short_forms = [kind[name] for kind in OPERATIONS.values() for name in names if name in kind]
    typed = table.typed_fields(str(given.get("command")))
    written = {key: json.dumps(value, ensure_ascii=False) for key, value in given.items()}
    for key, value in written.items():
        if key in typed or any(each.is_typed(key, value) for each in short_forms):
            written[key] = without_typing(value)
    others = (f"{key}={value}" for key, value in written.items() if key not in (*naming, "kind", "name"))
    return " ".join(
        [*(f"wait {given[key]}" if key == "wait" else str(given[key]) for key in naming), *others]
    )


def _remedy(text: str, at: int) -> str:
    here, before = text[at : at + 1], text[:at].rstrip()[-1:]
    if here and here in "“”„‘’'":
        return "Use straight double quotes."
    if "," in (before, here) and text[at:].lstrip(", \t\r\n")[:1] in ("]", "}"):
        return "Remove the comma after the last item."
    if here == "`":
        return "Remove the Markdown fence around it."
    if here == "/":
        return "Remove the comment: JSON has none."
    if here.isspace():
        return "Replace this character with a plain space, or with an escape inside a string."
    is_script = not text.lstrip().startswith(("{", "["))
    return "A script's name must end in .aea or .ad." if is_script else "Look for a missing comma or bracket."
