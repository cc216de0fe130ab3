"""`wait …` and `expect …`. Each condition is declared once, and gives a command of both kinds."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import (
    Done,
    Flags,
    KeysBy,
    Model,
    Output,
    Positional,
    Problem,
    Typed,
    quoted,
    when_present,
)
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from devices.fleet.phone import unreadable
from devices.screen import Node, Target, ad_selectors, content_of, receiver
from devices.screen.wording import as_dumped, fold
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui import conditions
from sessions_app.ui.absence import look_for, note_on_miss
from sessions_app.ui.actions import Milliseconds
from sessions_app.ui.conditions import Finding
from sessions_app.ui.pictures import pictured
from sessions_app.ui.reactions import look_at

_DEFAULT_TIMEOUT_MS = 10_000

State = Literal["enabled", "disabled", "checked", "unchecked", "selected", "focused", "editable"]
Number = Annotated[int, Field(ge=0, le=100_000)]


class WaitInput(SessionInput):
    timeout_ms: Milliseconds | None = None
    """How long to wait. Without it, or with 0, 10 s."""

    def patience_s(self) -> float:
        return (self.timeout_ms or _DEFAULT_TIMEOUT_MS) / 1000


class TextInput(WaitInput):
    # A check on text often repeats what was typed.
    text: Annotated[str, Field(min_length=1), Positional(), Typed()]
    """What some element's text, description or hint must contain. Case matters."""


class ToastInput(WaitInput):
    text: Annotated[str, Field(min_length=1), Positional(), Typed()]
    """What the toast must contain. Case matters."""


class ActivityInput(WaitInput):
    activity: Annotated[str, Field(min_length=1), Positional()]
    """What the name of the activity in front must contain."""


_FILTERS = KeysBy(
    text="text",
    text_contains="textContains",
    id="resourceId",
    id_matches="resourceIdMatches",
    desc="description",
    desc_contains="descriptionContains",
    **{"class": "className"},
)


class ElementInput(WaitInput):
    ref: Annotated[str | None, Positional(), Flags("--ref")] = None
    """A ref, or a selector such as text:Pay or text-contains:Order."""
    selector: Annotated[dict[str, str | bool] | None, _FILTERS] = None
    """In place of a ref: filters that must all hold for one element."""


class StateInput(WaitInput):
    ref: Annotated[str, Positional()]
    """A ref or a selector. Every element that it matches must be as described."""
    state: Annotated[State | None, Flags("--is")] = None
    """enabled, disabled, checked, unchecked, selected, focused or editable."""
    text: Annotated[str | None, Typed()] = None
    """Its whole text: a field's content, or else the text or description. Case matters."""


class CountInput(WaitInput):
    ref: Annotated[str, Positional()]
    """A selector. Only the matches that a person could see count."""
    count: Annotated[Number | None, Positional()] = None
    """Exactly how many."""
    at_least: Number | None = None
    """The fewest."""
    at_most: Number | None = None
    """The most."""


class IdleInput(WaitInput):
    quiet_ms: Annotated[int, Field(ge=1, le=60_000)] | None = None
    """How long the screen must hold still. Without it, 300."""


class Checked(Output):
    verdict: Verdict
    elapsed_ms: float
    detail: str
    """What was seen."""

    def lines(self) -> list[str]:
        return [f"✓ Passed ({self.elapsed_ms:.0f} ms): {self.detail}"]

    def text(self) -> str:
        return super().text() + (f"Verdict: {self.verdict}. See {self.url}\n" if self.error else "")

    def headline(self) -> str:
        return f"{self.verdict}: {self.detail}" if self.error else self.verdict

    def http_status(self) -> int:
        return 200


class Waited(Checked):
    status: Literal["done", "timeout"]


class Actual(Model):
    status: Literal["done", "timeout"]
    elapsed_ms: float
    package: str | None = when_present("For an app or activity: what was in front.")
    activity: str | None = when_present("For an app or activity: what was in front.")
    component: str | None = when_present("For an app or activity: what was in front.")
    error: Problem | None = when_present("As the wait would have given it.")


class Expected(Checked):
    status: Literal["done", "error"]
    passed: bool
    assertion: str
    session_id: str
    expected: dict[str, Any]
    actual: Actual


def _problem(finding: Finding, code: Code, waited_s: float) -> Problem | None:
    if finding.holds:
        return None
    after = f" after {waited_s:g} s" if waited_s else ""
    if finding.holds is None:
        return Problem.of(finding.fault or unreadable(finding.detail))
    remediation = "Take a snapshot to see what is there, or wait longer with --timeout-ms."
    return Problem.of(CommandError(code, f"Not so{after}: {finding.detail}", remediation))


def _waited(call: SessionCall, finding: Finding, waited_s: float) -> Waited:
    return Waited(
        status="done" if finding.holds else "timeout",
        verdict=Verdict.of(finding.holds),
        elapsed_ms=call.elapsed_ms(),
        detail=finding.detail,
        error=_problem(finding, Code.TIMEOUT, waited_s),
    )


def _expected(call: SessionCall, assertion: str, finding: Finding, waited_s: float) -> Expected:
    waited = _waited(call, finding, waited_s)
    return Expected(
        status="done" if finding.holds else "error",
        verdict=waited.verdict,
        passed=bool(finding.holds),
        elapsed_ms=waited.elapsed_ms,
        detail=finding.detail,
        assertion=assertion,
        session_id=call.session.id,
        expected=call.job.args.model_dump(exclude={"session_id"}, exclude_none=True),
        actual=Actual(status=waited.status, elapsed_ms=waited.elapsed_ms, error=waited.error, **finding.app),
        error=_problem(finding, Code.EXPECTATION_FAILED, waited_s),
    )


Args = TypeVar("Args", bound=WaitInput)


def declare_check(
    name: str, holds_when: str, input_type: type[Args], watch: Callable[[SessionCall, Args], Finding]
) -> None:
    def wait(call: SessionCall, args: Args) -> Waited:
        return _waited(call, watch(call, args), args.patience_s())

    def expect(call: SessionCall, args: Args) -> Expected:
        return _expected(call, name, watch(call, args), args.patience_s())

    for handler, summary in ((wait, f"Wait until {holds_when}."), (expect, f"Check that {holds_when}.")):
        handler.__doc__, handler.__annotations__["args"] = summary, input_type
        kind = handler.__name__
        command(f"{kind} {name}", f"/{kind}/{name}", where=Where.LANE, is_check=True)(handler)


def _element(call: SessionCall, args: ElementInput, *, present: bool) -> Finding:
    target = conditions.element_target(call, args.ref, args.selector)
    return conditions.watch(
        call, args.patience_s(), lambda: conditions.element(call, target, present=present)
    )


def _text(call: SessionCall, args: TextInput) -> Finding:
    return conditions.watch(call, args.patience_s(), lambda: conditions.text(call, args.text))


def _toast(call: SessionCall, args: ToastInput) -> Finding:
    return conditions.watch(call, args.patience_s(), lambda: conditions.toast(call, args.text))


def _activity(call: SessionCall, args: ActivityInput) -> Finding:
    return conditions.watch(call, args.patience_s(), lambda: conditions.in_front(call, None, args.activity))


def _state(call: SessionCall, args: StateInput) -> Finding:
    if args.state is None and args.text is None:
        raise CommandError(Code.EXPECTATION_REQUIRED, "Nothing is expected.", "Give --is or --text.")
    target = conditions.element_target(call, args.ref, None)
    return conditions.watch(call, args.patience_s(), lambda: _judge_state(call, target, args))


def _judge_state(call: SessionCall, target: Target, args: StateInput) -> Finding:
    screen = pictured(call, look_at(call, target, call.observe).screen)
    seen = look_for(call, screen, target)
    if seen.found is None:
        return conditions.unknown(screen, seen.reason or "", seen.obstacle)
    if not seen.found:
        return Finding(False, seen.reason or f"{target.source} is not on the screen{note_on_miss(screen)}")
    for node in seen.nodes:
        if args.state and not _is_in_state(node, args.state):
            return Finding(False, f"{node.describe()} is not {args.state}")
        if args.text is not None and node.password:
            return Finding(None, "a password field does not show its text")
        if args.text is None:
            continue
        shown = content_of(screen, node) if node.editable else node.text or node.desc
        if shown is None:
            return Finding(None, "the device does not say whether the field's text is only a placeholder")
        if fold(shown) != fold(args.text):
            if fold(shown) == fold(as_dumped(args.text)):
                return Finding(None, "Android dumps emoji as dots, so the text cannot be checked")
            return Finding(False, f"{target.source} has the text {quoted(shown[:200])}")
    return Finding(True, f"{target.source} {f'is {args.state}' if args.state else 'has that text'}")


def _is_in_state(node: Node, state: State) -> bool:
    """A label may say that it is enabled while the button around it is not."""
    if state in ("enabled", "disabled"):
        return (node.refuses_taps or (receiver(node) or node).refuses_taps) == (state == "disabled")
    if state == "unchecked":
        return node.checkable and not node.checked
    return ad_selectors.test(f"{state}=", "true")(node)


def _count(call: SessionCall, args: CountInput) -> Finding:
    least, most = (args.at_least or 0, args.at_most) if args.count is None else (args.count, args.count)
    is_range = args.at_least is not None or args.at_most is not None
    if is_range == (args.count is not None) or (not least if most is None else least > most):
        message = "No count is expected that could be both met and missed."
        raise CommandError(Code.EXPECTATION_REQUIRED, message, "Give a number, or --at-least or --at-most.")
    target = conditions.element_target(call, args.ref, None)
    return conditions.watch(call, args.patience_s(), lambda: conditions.count(call, target, least, most))


def _idle(call: SessionCall, args: IdleInput) -> Finding:
    return conditions.idle(call, args.patience_s(), args.quiet_ms)


declare_check("exists", "an element is on the screen", ElementInput, partial(_element, present=True))
declare_check("gone", "no such element is on the screen", ElementInput, partial(_element, present=False))
declare_check("text", "some text is on the screen", TextInput, _text)
declare_check("toast", "a toast has appeared since the last input", ToastInput, _toast)
declare_check("activity", "an activity is in front", ActivityInput, _activity)
declare_check("idle", "the screen holds still", IdleInput, _idle)
declare_check("count", "a number of elements match", CountInput, _count)
declare_check("state", "an element has a state or a text", StateInput, _state)


class TimeInput(SessionInput):
    duration_ms: Annotated[Milliseconds, Positional()]
    """How long, in milliseconds."""

    def patience_s(self) -> float:
        return self.duration_ms / 1000


@command("wait time", "/wait/time", where=Where.WORKER)
def wait_time(call: SessionCall, args: TimeInput) -> Done:
    """Let some time pass. Waiting for what should happen is quicker and surer."""
    call.deadline.sleep(args.patience_s())
    return Done()


class CurrentAppInput(SessionInput):
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """The package that must be in front."""
    activity: Annotated[str | None, Flags("--activity", "-a")] = None
    """What the activity's name must contain."""


@command("expect current-app", "/expect/current_app", where=Where.LANE, is_check=True)
def expect_current_app(call: SessionCall, args: CurrentAppInput) -> Expected:
    """Check which app is in front, without waiting for it to come."""
    if not (args.package or args.activity):
        raise CommandError(Code.EXPECTATION_REQUIRED, "Nothing is expected.", "Give --package or --activity.")
    finding = conditions.watch(call, 0, lambda: conditions.in_front(call, args.package, args.activity))
    return _expected(call, "current_app", finding, 0)
