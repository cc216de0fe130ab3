"""Just after an input the app may not have reacted yet, and the screen then still gives the old answers."""

import time
from collections.abc import Callable
from typing import TypeVar

from devices.fleet.calls import POLL_S
from devices.fleet.phone import Observation
from devices.screen import Screen, Target
from sessions_app.session.calls import SessionCall
from sessions_app.ui.absence import look_for

Seen = TypeVar("Seen")


def after_reaction(
    call: SessionCall, look: Callable[[], Seen], has_reacted: Callable[[Screen | None, Seen], bool]
) -> Seen:
    """The first look that shows the app's reaction to the last input, or that begins once it is overdue.

    `has_reacted` is given the screen before that input, if it is known, and the look.
    """
    phone = call.phone
    due_at = phone.reaction_due_at
    while True:
        called_at = time.monotonic()
        seen = look()
        # A step may be handed the look of the step before it.
        began = phone.last_look_began if isinstance(seen, Observation) else called_at
        if began >= due_at or has_reacted(phone.screen_before_input, seen):
            return seen
        call.pause(max(0.0, began + POLL_S - time.monotonic()))


def look_for_new(
    call: SessionCall, answer: Callable[[Screen], object], look: Callable[[], Observation]
) -> Observation:
    """Only another `answer` shows the reaction. Any other change may be just the typed text itself."""
    return after_reaction(
        call, look, lambda before, seen: before is not None and answer(before) != answer(seen.screen)
    )


def look_at(call: SessionCall, target: Target, look: Callable[[], Observation]) -> Observation:
    """For a question about the state or the words of some elements."""

    def states(screen: Screen) -> list[tuple[object, ...]]:
        nodes = look_for(call, screen, target).nodes
        return [(n.label, n.text, n.enabled, n.checked, n.selected, n.focused) for n in nodes]

    return look_for_new(call, states, look)


def look_at_screen(call: SessionCall, look: Callable[[], Observation]) -> Observation:
    """For a question about the whole screen."""
    return look_for_new(call, lambda screen: screen.signature, look)


def await_change(call: SessionCall, quiet_s: float) -> None:
    """Before a wait for the screen to hold still for `quiet_s`, which the old screen would do too."""
    if time.monotonic() + quiet_s < call.phone.reaction_due_at:
        look_at_screen(call, call.observe)
