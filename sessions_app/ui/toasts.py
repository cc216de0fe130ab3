"""Toasts, for the checks that look for words."""

import re
from collections.abc import Iterable
from xml.sax.saxutils import quoteattr

from agentweb.core.caches import MB, cached
from devices.adb.toasts import Toast
from devices.screen import BYTES_PER_CHARACTER, Screen, Selector, Target, find_all, read_screen

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def matching(toasts: Iterable[Toast], target: Target) -> Toast | None:
    """A toast has only its text, so a selector that asks for more than words never means one."""
    selectors = [
        alternative
        for alternative in target.alternatives
        if isinstance(alternative, Selector) and len(list(alternative.wording)) == len(alternative.terms)
    ]
    return next((t for t in toasts if any(find_all(_as_screen(t.text), each) for each in selectors)), None)


@cached(MB, 16, bytes_per_character=BYTES_PER_CHARACTER)
def _as_screen(text: str) -> Screen:
    """So that words match in a toast exactly as they do in a view."""
    words = quoteattr(_NOT_IN_XML.sub(" ", text))
    view = f'<node class="android.widget.TextView" text={words} bounds="[0,0][1000,1000]"/>'
    return read_screen(f"<hierarchy>{view}</hierarchy>")
