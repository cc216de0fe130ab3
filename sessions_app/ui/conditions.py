"""What waits and expectations look for. A finding holds, does not hold, or cannot be known."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from agentweb.core.wording import counted
from devices.fleet.phone import Observation
from devices.parsers.windows import WindowState
from devices.screen import (
    Point,
    Screen,
    Selector,
    Target,
    find_all,
    parse_target,
    selector_from_filters,
    visibility,
)
from devices.screen.doubts import asleep_or_locked
from devices.screen.motion import Unrest
from devices.screen.node import ERROR_DIALOG_TITLES
from devices.screen.obstacles import Obstacle
from sessions_app.session.calls import SessionCall
from sessions_app.ui import toasts
from sessions_app.ui.absence import because_of, cannot_tell, does_not_tell, look_for, note_on_miss, too_early
from sessions_app.ui.pictures import pictured
from sessions_app.ui.reactions import after_reaction, await_change
from sessions_app.ui.settling import steady_look, wait_until_still

# Longer than an action's settling, since a caller who asks for idle expects the app to be done.
_IDLE_QUIET_S = 0.3
_ACT_AGAIN = "Check the effect in another way, or repeat the action if that is safe."


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    detail: str
    fault: CommandError | None = None
    app: dict[str, str | None] = field(default_factory=dict)


def watch(call: SessionCall, timeout_s: float, look: Callable[[], Finding]) -> Finding:
    """Looks until the condition holds. Otherwise the last look decides between failed and undetermined."""
    timeout_s = max(timeout_s, call.phone.reaction_due_at - time.monotonic())
    give_up_at = time.monotonic() + timeout_s
    for _ in call.polls(timeout_s):
        try:
            with call.waiting(give_up_at - time.monotonic()):
                finding = look()
        except CommandError as fault:
            # The automation server is started anew by the next look. A lost device does not come back so.
            if fault.code not in (Code.AUTOMATION_FAILED, Code.SCREEN_UNREADABLE):
                raise
            finding = Finding(None, fault.message, fault)
        if finding.holds:
            break
    return finding


def element_target(call: SessionCall, ref: str | None, filters: Mapping[str, str | bool] | None) -> Target:
    if not ref and not filters:
        raise CommandError(
            Code.SELECTOR_REQUIRED,
            "No element is named.",
            "Give a ref or a selector, or a filter such as --text.",
        )
    if ref and filters:
        raise CommandError(
            Code.INVALID_SELECTOR,
            "The element is named by a ref or a selector, and again by a filter such as --text.",
            "Put all the terms in one selector, as in 'id:total text:5', or use `expect state --text`.",
        )
    target = parse_target(ref) if ref else Target.of(selector_from_filters(filters or {}))
    if any(isinstance(alternative, Point) for alternative in target.alternatives):
        raise CommandError(Code.INVALID_SELECTOR, "A point cannot appear or go.", "Give a ref or a selector.")
    return target


def element(call: SessionCall, target: Target, *, present: bool) -> Finding:
    what = " || ".join(alternative.source for alternative in target.alternatives)
    return _element(call, target, what, present)


def text(call: SessionCall, wanted: str) -> Finding:
    return _element(call, _containing(wanted), quoted(wanted[:200]), True)


def toast(call: SessionCall, wanted: str) -> Finding:
    screen, heard = call.observe().screen, call.phone.automation.toasts
    # Asked outright, so that a verdict never rests on the server's log.
    heard.collect(call.deadline)
    if found := toasts.matching(heard.since_input(), _containing(wanted)):
        return Finding(True, f"a toast said {quoted(found.text[:200])}")
    if screen.unreliable:
        return unknown(screen, screen.unreliable.why)
    if not heard.none_missed:
        why = "the automation server was started after the last input, so it may have missed a toast"
        return Finding(None, why, CommandError(Code.AUTOMATION_FAILED, f"{why.capitalize()}.", _ACT_AGAIN))
    others = ", ".join(quoted(each.text[:200]) for each in heard.since_input())
    return Finding(False, f"no toast since the last input said that{f', only {others}' if others else ''}")


def unknown(screen: Screen, reason: str, obstacle: Obstacle | None = None) -> Finding:
    return Finding(None, reason, cannot_tell(screen, reason, obstacle))


def _not_yet(why: str) -> Finding:
    return Finding(None, why, too_early(why))


def _behind_error_dialog(title: str) -> Finding:
    why = f"the dialog {quoted(title)} is in front"
    remediation = "Answer or dismiss it first; `ui snapshot` shows what it offers."
    return Finding(None, why, does_not_tell(why, remediation, reason="dialog"))


def _containing(wanted: str) -> Target:
    return Target.of(selector_from_filters({"textContains": wanted}))


def _look_for_matches(call: SessionCall, target: Target, *, steady: bool) -> Observation:
    """To prove that something is not there, the look must be `steady`."""

    def has_reacted(before: Screen | None, seen: Observation) -> bool:
        if toasts.matching(call.phone.automation.toasts.since_input(), target):
            return True
        was = before and look_for(call, before, target).count
        return was is not None and was != look_for(call, seen.screen, target).count

    return after_reaction(call, lambda: steady_look(call, 0) if steady else call.observe(), has_reacted)


def _element(call: SessionCall, target: Target, what: str, present: bool) -> Finding:
    look = _look_for_matches(call, target, steady=not present)
    screen, heard = look.screen, call.phone.automation.toasts
    seen = look_for(call, pictured(call, screen), target)
    if seen.found:
        return Finding(present, f"{what} is on the screen{f' {seen.count} times' if seen.count > 1 else ''}")
    # A toast has appeared even if it has left again, and is gone only once it has.
    candidates = heard.since_input() if present else filter(None, [heard.showing(screen.windows)])
    if found := toasts.matching(candidates, target):
        return Finding(present, f"a toast {'said' if present else 'says'} {quoted(found.text[:200])}")
    if seen.found is None:
        return unknown(screen, seen.reason or "", seen.obstacle)
    if not present and look.unrest:
        # It may be on its way in.
        return _not_yet(look.unrest.value)
    if seen.reason:
        return Finding(not present, f"{what} is not on the screen: {seen.reason}")
    nearest = f". Nearest: {'; '.join(seen.nearest)}" if present and seen.nearest else ""
    return Finding(not present, f"{what} is not on the screen{note_on_miss(screen)}{nearest}")


def count(call: SessionCall, target: Target, least: int, most: int | None) -> Finding:
    look = _look_for_matches(call, target, steady=most is not None)
    screen = pictured(call, look.screen)
    answers = [look_for(call, screen, Target.of(each)) for each in target.alternatives]
    seen = len({id(node) for answer in answers if answer.found for node in answer.nodes})
    detail = f"{target.source} is on the screen {counted(seen, 'time')}"
    if seen >= least if most is None else seen > most:
        return Finding(most is None, detail)
    # From here on, one more match could change the verdict.
    if unsure := next((answer for answer in answers if answer.found is None), None):
        return unknown(screen, unsure.reason or "", unsure.obstacle)
    matches = (
        node for each in target.alternatives if isinstance(each, Selector) for node in find_all(screen, each)
    )
    if doubt := screen.doubt or next(
        (it.explain() for n in matches if (it := visibility(screen, n)).seen is None), ""
    ):
        return unknown(screen, doubt)
    if seen < least:
        return Finding(False, f"{detail}{note_on_miss(screen)}")
    return _not_yet(look.unrest.value) if look.unrest else Finding(True, detail)


def in_front(call: SessionCall, package: str | None, activity: str | None) -> Finding:
    def has_reacted(before: Screen | None, windows: WindowState) -> bool:
        return bool(before and before.windows and before.windows.component != windows.component)

    windows = after_reaction(call, lambda: call.phone.windows(call.deadline), has_reacted)
    if cause := asleep_or_locked(windows):
        return Finding(None, cause.why, because_of(cause, cause.why))
    if (title := windows.focus_title or "").startswith(ERROR_DIALOG_TITLES):
        return _behind_error_dialog(title)
    if windows.starting:
        return _not_yet(f"{windows.starting} is still starting")
    if windows.package is None or (activity and windows.activity is None):
        return Finding(None, "the device does not say which activity is in front")
    # Android shortens a class in the app's own package to `.Name`. Either form may be asked for.
    name = windows.activity or ""
    long_name = windows.package + name if name.startswith(".") else name
    short_name = long_name.removeprefix(windows.package)
    names = (f"{windows.package}/{short_name}", f"{windows.package}/{long_name}")
    holds = package in (None, "", windows.package) and any((activity or "") in each for each in names)
    app = {"package": windows.package, "activity": windows.activity, "component": windows.component}
    return Finding(holds, f"{windows.component or windows.package} is in front", app=app)


def idle(call: SessionCall, timeout_s: float, quiet_ms: int | None) -> Finding:
    # A short timeout must leave room to see the screen hold still.
    quiet_s = quiet_ms / 1000 if quiet_ms else min(_IDLE_QUIET_S, timeout_s / 2)
    await_change(call, quiet_s)
    seen, still = wait_until_still(call, timeout_s, quiet_s=quiet_s)
    if seen.screen.doubt and (still or seen.screen.is_empty):
        return unknown(seen.screen, seen.screen.doubt)
    # An app that has hung holds very still.
    if dialog := next((layer for layer in seen.screen.content if layer.is_error_dialog), None):
        return _behind_error_dialog(dialog.title)
    if seen.unrest in (Unrest.STARTING, Unrest.LOADING):
        return Finding(False, seen.unrest.value)
    unsteady = f"the screen did not hold still for {quiet_ms} ms" if quiet_ms else "the screen keeps changing"
    return Finding(still, "the screen holds still" if still else unsteady)
