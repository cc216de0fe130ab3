"""What waits and expectations look for. A finding holds, does not hold, or cannot be known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.screen import (
    Point,
    Presence,
    Target,
    parse_target,
    presence,
    selector_from_filters,
    text_presence,
)
from devices.screen.motion import Unrest
from sessions_app.session.calls import SessionCall
from sessions_app.ui.settling import steady_look, wait_until_still

# Longer than an action's settling, since a caller who asks for idle expects the app to be done.
_IDLE_QUIET_S = 0.3


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    detail: str
    fault: CommandError | None = None
    app: dict[str, str | None] = field(default_factory=dict)


def watch(call: SessionCall, timeout_s: float, look: Callable[[], Finding]) -> Finding:
    """Looks until the condition holds. Otherwise the last look decides between failed and undetermined."""
    for _ in call.polls(timeout_s):
        try:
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
    if not ref:
        assert filters
        return Target.of(selector_from_filters(filters))
    target = parse_target(ref)
    if any(isinstance(alternative, Point) for alternative in target.alternatives):
        raise CommandError(Code.INVALID_SELECTOR, "A point cannot appear or go.", "Give a ref or a selector.")
    return target


def element(call: SessionCall, target: Target, *, present: bool) -> Finding:
    look = call.observe() if present else steady_look(call, 0)
    seen = presence(look.screen, target, call.generations)
    if not present and seen.found is False and look.unrest:
        # It may be on its way in.
        return Finding(None, look.unrest.value)
    return _finding(seen, " || ".join(alternative.source for alternative in target.alternatives), present)


def text(call: SessionCall, wanted: str) -> Finding:
    return _finding(text_presence(call.observe().screen, wanted), quoted(wanted[:200]), True)


def _finding(seen: Presence, what: str, present: bool) -> Finding:
    if seen.found is None:
        return Finding(None, seen.reason or "")
    if seen.found:
        return Finding(present, f"{what} is on the screen{f' {seen.count} times' if seen.count > 1 else ''}")
    nearest = f". Nearest: {'; '.join(seen.nearest)}" if present and seen.nearest else ""
    return Finding(not present, f"{what} is not on the screen{nearest}")


def in_front(call: SessionCall, package: str | None, activity: str | None) -> Finding:
    windows = call.phone.windows(call.deadline)
    if windows.starting:
        return Finding(None, f"{windows.starting} is still starting")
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


def idle(call: SessionCall, timeout_s: float) -> Finding:
    # A short timeout must leave room to see the screen hold still.
    seen, still = wait_until_still(call, timeout_s, quiet_s=min(_IDLE_QUIET_S, timeout_s / 2))
    if seen.screen.doubt and (still or seen.screen.is_empty):
        return Finding(None, seen.screen.doubt)
    if seen.unrest in (Unrest.STARTING, Unrest.LOADING):
        return Finding(False, seen.unrest.value)
    return Finding(still, "the screen holds still" if still else "the screen keeps changing")
