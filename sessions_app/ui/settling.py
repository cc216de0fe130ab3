"""Tells when a screen has stopped changing."""

import time
from contextlib import suppress
from itertools import count

from agentweb.core.errors import CommandError
from devices.fleet.calls import POLL_S
from devices.fleet.phone import Observation
from devices.screen import Screen
from devices.screen.motion import NO_EFFECT_S, Unrest
from sessions_app.session.calls import SessionCall

# Two equal reads must be this far apart.
QUIET_S = 0.1
# How long a command that has no timeout of its own waits for an activity to start.
START_S = 5.0


def steady_look(call: SessionCall, timeout_s: float = START_S, *, may_move: bool = False) -> Observation:
    """A look once nothing starts or moves, or else the last one. A screen at rest takes one look."""
    waits_for = (Unrest.STARTING,) if may_move else (Unrest.STARTING, Unrest.MOVING)
    give_up_at = time.monotonic() + timeout_s
    for look in count():
        seen = _look_by(call, give_up_at)
        # However short the time, it takes two looks to tell a new screen from a moving one.
        if seen.unrest not in waits_for or (look and time.monotonic() >= give_up_at):
            break
        pause_between_looks(call, call.phone.motion.provable_at)
    return seen


def look_before_leaving(call: SessionCall, timeout_s: float = 0) -> None:
    """The tree of a page that is left lingers, and can be told from the next only if it was seen."""
    if not call.phone.motion.is_up_to_date:
        # Leaving may be the very way out of a screen that cannot be read.
        with suppress(CommandError):
            steady_look(call, timeout_s, may_move=True)


def wait_until_still(
    call: SessionCall, timeout_s: float, *, before: Screen | None = None, quiet_s: float = QUIET_S
) -> tuple[Observation, bool]:
    """The last screen that was read, and whether it was holding still."""
    signature: object = None
    since = 0.0
    give_up_at = time.monotonic() + timeout_s
    for look in count():
        seen = _look_by(call, give_up_at)
        asked_at = call.phone.last_look_began
        if seen.screen.is_empty or seen.unrest is Unrest.LOADING or call.phone.motion.shows_old_page:
            signature, since = None, 0.0
        elif seen.screen.signature != signature:
            signature, since = seen.screen.signature, asked_at
        elif not seen.unrest and asked_at - since >= (
            NO_EFFECT_S if before and before.signature == signature else quiet_s
        ):
            return seen, True
        if look and time.monotonic() >= give_up_at:
            break
        # A look any sooner could prove nothing.
        pause_between_looks(call, max(since + min(quiet_s, QUIET_S), call.phone.motion.provable_at))
    return seen, False


def _look_by(call: SessionCall, give_up_at: float) -> Observation:
    with call.waiting(give_up_at - time.monotonic()):
        return call.observe()


def pause_between_looks(call: SessionCall, not_before: float = 0.0) -> None:
    """The time that the last look took counts, so a phone whose dumps are slow is never waited for twice."""
    call.pause(max(0.0, max(call.phone.last_look_began + POLL_S, not_before) - time.monotonic()))
