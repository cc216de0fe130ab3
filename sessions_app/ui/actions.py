"""What all actions share: their options, their reply, and `--settle`."""

from functools import partial
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, PrivateAttr

from agentweb.core.replies import explain
from agentweb.core.schema import Done, Positional, when_present
from agentweb.core.table import Where, command
from devices.control.gestures import Position
from devices.fleet.phone import Observation
from devices.screen import Listing, Purpose, Ref, Target, diff, parse_target
from devices.screen.motion import Unrest
from sessions_app.models import Shown
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.settling import steady_look, wait_until_still
from sessions_app.ui.targeting import Reached, reach

Milliseconds = Annotated[int, Field(ge=0, lt=2**31)]

action = partial(command, where=Where.LANE, changes_device=True, is_action=True)


class ActionInput(SessionInput):
    settle: bool = False
    """Then wait for the screen to hold still, and return what changed, with fresh refs."""
    settle_timeout_ms: Milliseconds = 3000
    """How long to wait for that. A screen that is still changing is returned as it is."""

    def patience_s(self) -> float:
        return self.settle_timeout_ms / 1000 if self.settle else 0.0


class AimedInput(ActionInput):
    timeout_ms: Milliseconds = 3000
    """How long to wait for the target to be there, enabled and uncovered."""
    force: bool = False
    """Act even if the target is covered, disabled or moving. It must still be found."""

    def patience_s(self) -> float:
        return super().patience_s() + self.timeout_ms / 1000


class TargetedInput(AimedInput):
    ref: Annotated[str, Positional()]
    """A ref such as ^g1a1, a selector such as text:Pay, or coords:X,Y."""


class Acted(Done):
    did: str
    """What was done, and to which element."""
    elapsed_ms: float = 0
    selector: str | None = when_present("The target as given, unless it was a ref.")
    matched_selector: str | None = when_present("The alternative that matched, if there were several.")
    points: list[Position] | None = when_present("Where a finger came down and, for a stroke, lifted.")
    settled: bool | None = when_present("With `settle`: whether the screen held still in time.")
    changed: bool | None = when_present("With `settle`: whether the screen changed. Absent if unknown.")
    generation: int | None = when_present("The generation of the fresh refs, as with `settle`.")
    diff: dict[str, Any] | None = when_present("With `settle`: the changes since the last snapshot.")
    requests: list[dict[str, Any]] | None = when_present(
        "With `settle`, after `network start`: the requests that it caused, as `network list` gives them."
    )

    _request_lines: list[str] = PrivateAttr(default_factory=list)
    _screen_text: str = PrivateAttr(default="")
    _unrest: Unrest | None = PrivateAttr(default=None)
    # Said only if the action had no effect.
    _likely_cause: str = PrivateAttr(default="")
    _in_batch: bool = PrivateAttr(default=False)

    def end(self, call: SessionCall) -> Self:
        self.elapsed_ms, self._in_batch = call.elapsed_ms(), call.job.in_batch
        return self

    def lines(self) -> list[str]:
        # Among several replies the tick says enough, and the batch's `results` has the times.
        done = "✓" if self._in_batch else f"✓ Done ({self.elapsed_ms:.0f} ms):"
        first = f"{done} {self.headline()}"
        return [first, *filter(None, [self._screen_text.rstrip("\n")]), *self._request_lines]

    def add_requests(self, entries: list[dict[str, Any]], lines: list[str]) -> None:
        self.requests, self._request_lines = entries, lines

    def headline(self) -> str:
        notes = ""
        if self.settled is False:
            notes = f"; unsettled: {self._unrest.value}" if self._unrest else "; unsettled"
        elif self.changed is False:
            notes = "; no effect on the screen" + (self._likely_cause and f": {self._likely_cause}")
        return self.did + notes

    def touches(self) -> list[Position]:
        return self.points or []


Reply = TypeVar("Reply", bound=Acted)


def reach_target(call: SessionCall, args: AimedInput, text: str, purpose: Purpose = "tap") -> Reached:
    return reach(call, parse_target(text), args.timeout_ms, purpose, force=args.force)


def name_target(reply: Acted, text: str, reached: Reached) -> None:
    target: Target = parse_target(text)
    if len(target.alternatives) > 1:
        reply.selector, reply.matched_selector = text, reached.resolved.matched
    elif not isinstance(target.alternatives[0], Ref):
        reply.selector = text
    reply.warn(reached.resolved.warning)


def look_if_settling(call: SessionCall, args: ActionInput) -> Observation | None:
    """An action without a target needs the screen before it only to tell what it changed."""
    return steady_look(call) if args.settle else None


def finish(call: SessionCall, args: ActionInput, reply: Reply, before: Observation | None) -> Reply:
    if args.settle and before:
        try:
            _settle(call, args, reply, before)
        except Exception as fault:
            # The action is done. An error now would invite the caller to do it again.
            reply.settled = False
            why = explain(fault, call.job.diagnostic_id).message
            reply.warn(f"The screen could not be read afterwards: {why}")
    return reply.end(call)


def _settle(call: SessionCall, args: ActionInput, reply: Acted, before: Observation) -> None:
    after, reply.settled = wait_until_still(call, args.settle_timeout_ms / 1000, before=before.screen)
    reply._unrest = after.unrest
    known = call.generations.last_shown()
    listing = call.generations.add(after, shown=Shown.DIFF if known else Shown.WHOLE)
    reply.generation = call.generations.current
    # The effect is judged against the moment before the action; the diff, against what the caller knows.
    effect = diff(Listing(before.screen, reply.generation - 1), listing)
    has_effect = bool(call.phone.automation.toasts.since_input(call.inputs_sent)) or effect.changed
    reply.changed = has_effect if reply.settled or has_effect else None
    if known is None:
        reply.diff = {"whole": True, "elements": listing.elements_json()}
        reply._screen_text = listing.text()
        if call.job.as_text:
            call.session.printed.note(listing, call.caller)
    else:
        news = diff(known, listing)
        reply.diff = news.as_json()
        reply._screen_text = (
            call.session.printed.text_of(news, call.caller, had_effect=bool(effect.changed))
            if call.job.as_text
            else news.text()
        )
