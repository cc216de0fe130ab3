"""Finds secrets in text, in any letter case and in the forms in which they come back. It is pure."""

import base64
import html
import json
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from agentweb.core.caches import MB, cached
from agentweb.core.schema import quoted
from devices.screen import wording

Span = tuple[int, int]

# A shorter secret is found only as a whole word, or little else would be left.
SHORTEST_INSIDE_WORDS = 4
_SHORTEST_DISTINCTIVE = 6
_ALWAYS_DISTINCTIVE = 12
# Past this many, one pass over the text is quicker than a search for each.
_MOST_SEARCHES = 128


class _Form(NamedTuple):
    text: str
    # How many of its first characters give the secret away, when an app or a message cuts it short.
    telling: int


def fold(text: str) -> str:
    """Lower case of the same length, so that a place in one is a place in the other."""
    if text.isascii():
        return text.lower()
    # Only the dotted capital I grows in lower case, and only sigma depends on its neighbours.
    return text.replace("\u0130", "i").lower().replace("\u0131", "i").replace("\u03c2", "\u03c3")


def is_distinctive(text: str) -> bool:
    """Whether it is unlikely to be an ordinary word or number that merely equals a secret."""
    is_words = text.replace(" ", "").isalpha()
    return len(text) >= (_ALWAYS_DISTINCTIVE if is_words else _SHORTEST_DISTINCTIVE)


def shared_start(one: str, other: str) -> int:
    """How many of their first characters are the same."""
    differing = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differing, min(len(one), len(other)))


class Finder:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._by_start: dict[str, list[_Form]] = {}
        for form in {form for secret in secrets for form in _forms_of(secret)}:
            self._by_start.setdefault(form.text[:SHORTEST_INSIDE_WORDS], []).append(form)
        self._short = [start for start in self._by_start if len(start) < SHORTEST_INSIDE_WORDS]

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def spans(self, text: str) -> list[Span]:
        """In order. They may overlap."""
        if not self._by_start:
            return []
        folded, spans = fold(text), []
        for start in self._starts_in(folded):
            at = folded.find(start)
            while at >= 0:
                end = max(_reach(form, folded, at) for form in self._by_start[start])
                if end > at:
                    spans.append((at, end))
                at = folded.find(start, max(at, end - len(start)) + 1)
        return sorted(spans)

    def _starts_in(self, folded: str) -> list[str]:
        if len(self._by_start) <= _MOST_SEARCHES:
            return [start for start in self._by_start if start in folded]
        pieces = {folded[at : at + SHORTEST_INSIDE_WORDS] for at in range(len(folded))}
        return [*(self._by_start.keys() & pieces), *(start for start in self._short if start in folded)]


def _reach(form: _Form, folded: str, at: int) -> int:
    """Where the secret that begins here ends. That is `at` if the text only begins like it."""
    end = at + len(form.text)
    if len(form.text) < SHORTEST_INSIDE_WORDS:
        # Scripts without letter case, such as Chinese and Thai, may put no space between words.
        neighbours = folded[max(at - 1, 0) : at] + folded[end : end + 1]
        return at if any(each.islower() or each.isdigit() for each in neighbours) else end
    if folded.startswith(form.text, at):
        return end
    end = at + shared_start(form.text, folded[at:end])
    return end if end - at >= form.telling or folded.startswith(("…", "...", '"…', '\\"…'), end) else at


@cached(16 * MB, 2048, bytes_per_character=200)
def _forms_of(secret: str) -> frozenset[_Form]:
    plain = {secret, secret.strip(), " ".join(secret.split()), *map(str.strip, secret.splitlines())}
    plain |= {unicodedata.normalize(form, secret) for form in ("NFC", "NFD")}
    # Some letters change their number with their case, as ß does in SS.
    plain |= {secret.upper(), secret.lower(), secret.casefold()}
    plain |= set(map(wording.as_dumped, plain))
    encoded = secret.encode(errors="replace")
    escaped = {
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        # As a snapshot or a message quotes it, and as that is inside JSON.
        *(shown := {quoted(secret)[1:-1], wording.quote(secret, None)[1:-1]}),
        *(json.dumps(form, ensure_ascii=False)[1:-1] for form in shown),
        repr(secret)[1:-1],
        html.escape(secret),
        quote(encoded, safe=""),
        quote_plus(encoded),
        base64.b64encode(encoded).decode().rstrip("=") if len(secret) >= _SHORTEST_DISTINCTIVE else secret,
    }
    forms = (form for form in plain | escaped if form.replace(".", "").strip())
    return frozenset(_Form(fold(form), _telling_length(form)) for form in forms)


def _telling_length(form: str) -> int:
    most_of_it = range(max(_SHORTEST_DISTINCTIVE, len(form) * 2 // 3), _ALWAYS_DISTINCTIVE)
    return next((length for length in most_of_it if is_distinctive(form[:length])), _ALWAYS_DISTINCTIVE)
