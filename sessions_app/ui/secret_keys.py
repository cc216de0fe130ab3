"""Taps that enter a PIN or a password. Their target and their place each give away a character."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.wording import MASK
from sessions_app.session import incidents
from sessions_app.session.calls import SessionCall
from sessions_app.ui.actions import Acted
from sessions_app.ui.targeting import Reached
from traces.masking import may_take_secret
from traces.masking.fields import takes_secret
from traces.recording.frames import window_areas

KEYS = "the lock screen or a password's keyboard"
# A selector or a description with one character, or the id of a PIN's key.
_ONE_KEY = re.compile(r"""(?:text|desc|label)[\w-]*:\S(?!\S)|["']\S["']|key\d""")


class KeyTapped(Acted):
    def request_as_kept(self) -> dict[str, Any]:
        return {"ref": MASK}


def is_secret_key(reached: Reached) -> bool:
    screen = reached.seen.screen
    is_on_keyboard = any(area.holds(*reached.point) for area in window_areas(screen, ["INPUT_METHOD"]))
    return takes_secret(screen) and (is_on_keyboard or bool(screen.windows and screen.windows.locked))


@contextmanager
def hiding_key(call: SessionCall, target: str, reached: Reached | None = None) -> Iterator[None]:
    """A tap that fails must not name its key either."""
    try:
        yield
    except CommandError as fault:
        if not (is_secret_key(reached) if reached else _names_key(call, target)):
            raise
        facts = {name: fault.context[name] for name in fault.context.keys() & {"reason", "input_sent"}}
        raise CommandError(
            fault.code,
            f"A tap on {KEYS} failed. The details are left out, since they would name the key.",
            "Take a snapshot, to see the keys and how many characters the field holds.",
            secret_fields=["ref"],
            **facts,
        ) from None


def _names_key(call: SessionCall, target: str) -> bool:
    if not may_take_secret(call.phone):
        return False
    return bool(_ONE_KEY.search(incidents.with_refs_described(target, call.generations)))
