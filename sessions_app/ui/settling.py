"""Tells when a screen has stopped changing."""

import time
from itertools import count

from devices.fleet.calls import POLL_S
from devices.fleet.phone import Observation
from devices.screen import Screen
from sessions_app.session.calls import SessionCall

# Two equal reads must be this far apart.
QUIET_S = 0.1
# An app may take a moment to react at all, so "nothing happened" needs a longer look.
NO_EFFECT_S = 0.5


def wait_until_still(
    call: SessionCall, timeout_s: float, *, before: Screen | None = None, quiet_s: float = QUIET_S
) -> tuple[Observation, bool]:
    """The last screen that was read, and whether it was holding still."""
    signature: object = None
    since = 0.0
    give_up_at = time.monotonic() + timeout_s
    for look in count():
        asked_at = time.monotonic()
        seen = call.observe()
        if seen.screen.is_empty or seen.screen.signature != signature:
            signature, since = seen.screen.signature, asked_at
        elif asked_at - since >= (NO_EFFECT_S if before and before.signature == signature else quiet_s):
            return seen, True
        if look and time.monotonic() >= give_up_at:
            break
        pause_between_looks(call)
    return seen, False


def pause_between_looks(call: SessionCall) -> None:
    """The time that the last look took counts, so a phone whose dumps are slow is never waited for twice."""
    call.pause(max(0.0, call.phone.last_look_began + POLL_S - time.monotonic()))
