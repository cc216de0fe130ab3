"""What the dialects' readers share: the flow so far, its variables, and every mistake found on the way."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agentweb.core.errors import CommandError
from sessions_app.flows import headers, values
from sessions_app.flows.errors import MOST_PROBLEMS, FlowCode, MistakeError, Problem
from sessions_app.flows.headers import Header, Headers
from sessions_app.flows.model import MAX_STEPS, Flow, Place, Request, Running, Step
from sessions_app.flows.variables import NAME, USE, Scope

# One value of each shape, for a parameter that validation has not been given.
_STAND_INS = ("1", "id:x", "id=x", "up", "a.b", "true", "a://b")

Locate = Callable[[int | str], Place]
Rebuild = Callable[[Running], Request]


class TooMuchError(Exception):
    """Reading stops here. The reason is the last of the problems."""


class Compilation:
    def __init__(self, flow: Flow, scope: Scope, read: Callable[[str], str]) -> None:
        self.flow = flow
        self.scope = scope
        self.read = read
        self.problems: list[Problem] = []
        self.statements = 0

    def report(self, place: Place, mistake: MistakeError) -> None:
        self.problems.append(Problem(place, mistake.reason, mistake.suggestion, mistake.unsupported))
        if len(self.problems) > MOST_PROBLEMS:
            raise TooMuchError

    @contextmanager
    def reporting(self, locate: Locate) -> Iterator[None]:
        try:
            yield
        except MistakeError as mistake:
            self.report(locate(mistake.at), mistake)

    def count(self, place: Place) -> None:
        self.statements += 1
        if self.statements > MAX_STEPS:
            self.report(place, MistakeError(f"The flow has over {MAX_STEPS} statements.", "Split it."))
            raise TooMuchError

    def file(self, place: Place, written: str, *, may_be_absent: bool = False) -> str:
        """Notes a file of the caller's that the statement at `place` names, and returns its name."""
        folder = "" if written.startswith("~/") else posixpath.dirname(place.file)
        name = posixpath.normpath(posixpath.join(folder, written))
        (self.flow.possible_files if may_be_absent else self.flow.files).add(name)
        return name

    def step(self, locate: Locate, statement: str, build: Callable[[], Step]) -> Step:
        """A faulty statement still gives a step, so that what follows it is judged in its place."""
        self.count(locate(0))
        step = Step("action", "unknown", [], statement)
        with self.reporting(locate):
            step = self._with_some_stand_in(build) or step
        step.place, step.statement = locate(0), statement[:300]
        return step

    def deferrable(
        self, locate: Locate, statement: str, build: Callable[[Scope], Step]
    ) -> tuple[Step, Rebuild]:
        """Like `step`, for one that may use a value read from the screen, and is then built in the run."""
        self.scope.is_waiting = False
        step = self.step(locate, statement, lambda: build(self.scope))
        scope = self.scope.frozen()

        def rebuild(run: Running) -> Request:
            try:
                return build(scope.with_read(run.values)).requests[0]
            except MistakeError as mistake:
                problem = Problem(step.place, mistake.reason, mistake.suggestion).without(scope.secrets)
                raise CommandError(FlowCode.TASK_SCRIPT_INVALID, problem.reason, problem.suggestion) from None

        def program(run: Running) -> None:
            command, fields = rebuild(run)
            run.ask(command, **fields)

        if scope.is_waiting:
            step.requests, step.program = [], program
        return step, rebuild

    def _with_some_stand_in(self, build: Callable[[], Step]) -> Step | None:
        mistakes = []
        for stand_in in _STAND_INS:
            self.scope.stand_in, self.scope.has_guessed = stand_in, False
            try:
                return build()
            except MistakeError as mistake:
                if not self.scope.has_guessed:
                    raise
                mistakes.append(mistake)
        # A mistake that moves with the stand-in is the stand-in's. One that stays put is the statement's.
        if len({mistake.at for mistake in mistakes}) == 1:
            raise mistakes[0]
        return None

    def declare(self, file: str, found: Headers) -> None:
        self.scope.declared |= found.params.keys()
        for key, entries in found.by_key.items():
            if key not in headers.KEYS:
                if meant := headers.meant_by(key.lstrip("#")):
                    what = "This header lacks its @." if key[0] == "#" else f"@{key} is no header."
                    mistake = MistakeError(what, f"Write `# @{meant} …`, or reword the comment.")
                    for header in entries:
                        self.report(Place(file, header.line), mistake)
                continue
            for header in entries:
                with self.reporting(along(Place(file, header.line, header.column))):
                    _check_header(key, header, is_first=header is entries[0])

    def conditions(self, file: str, found: Headers, selector: Callable[[str], str]) -> list[list[Step]]:
        """The checks of `@pre`, and those of `@post`."""
        return [list(self._checks(file, key, found, selector)) for key in ("pre", "post")]

    def _checks(self, file: str, key: str, found: Headers, selector: Callable[[str], str]) -> Iterator[Step]:
        for value, line, column in found.by_key.get(key, []):

            def build(scope: Scope, value: str = value) -> Step:
                wanted = {"ref": values.element(selector(scope.expand(value)))}
                return Step("wait", "exists", [Request("wait exists", wanted)], f"@{key}")

            if value:
                yield self.deferrable(along(Place(file, line, column)), f"@{key} {value}", build)[0]


def along(start: Place) -> Locate:
    """For a statement on one line, whose mistakes know their column or nothing."""
    return lambda at: start._replace(column=at) if at and isinstance(at, int) else start


def without_typing(written: str) -> str:
    """Typed text is never stored. A variable's name may be."""
    use = USE.fullmatch(written.strip('"'))
    return written if use and use[2] is None else "…"


def _check_header(key: str, header: Header, *, is_first: bool) -> None:
    if not header.value:
        raise MistakeError(f"@{key} has no value.", "Give it one, or remove the line.")
    if key in ("desc", "reset") and not is_first:
        raise MistakeError(f"There is more than one @{key}.", "Keep one.")
    if key == "param" and not NAME.fullmatch(header.value.split()[0]):
        raise MistakeError(
            "@param does not begin with a variable's name.", "Write `# @param KEY what it is`."
        )
