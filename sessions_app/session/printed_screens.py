"""Keeps a settled action from printing again what its caller has just read."""

from agentweb.core.permissions import Caller
from devices.screen import Diff, Listing

# Further back than this many generations, a reader may no longer have the screen at hand.
_REMEMBERED = 10
# A shorter screen is quicker to read again than to look up.
_LEAST_CHARS = 500


class PrintedScreens:
    """The screens that a session has lately printed whole, and for whom, as hashes."""

    def __init__(self) -> None:
        self._generations: dict[int, int] = {}

    def note(self, listing: Listing, reader: Caller) -> None:
        self._forget_old(listing)
        self._generations[_fingerprint(listing, reader)] = listing.generation

    def text_of(self, news: Diff, reader: Caller, *, had_effect: bool = False) -> str:
        """The changes or, where those are the whole screen, what of it the caller has not read."""
        listing, text, whole = news.after, news.text(), news.after.text()
        # After an action that led back to the last snapshot's screen, "no change" would invite a second try.
        if text != whole and not (had_effect and news.changed is False):
            return text
        self._forget_old(listing)
        earlier = self._generations.get(_fingerprint(listing, reader))
        if earlier and len(whole) >= _LEAST_CHARS:
            lines = [f"same as g{earlier}, whose refs are now g{listing.generation}"]
        else:
            self.note(listing, reader)
            known_bars = [line.labels for line in news.before.lines if line.labels]
            lines = [str(line) for line in listing.lines if line.labels not in known_bars]
        header, was, now = listing.header(), news.before.screen, listing.screen
        if now.package and now.package == was.package and (now.activity or "").startswith("."):
            header[0] = header[0].removeprefix(f"{now.package}/")
        return "\n".join([*header, *lines])

    def _forget_old(self, now: Listing) -> None:
        oldest = now.generation - _REMEMBERED
        self._generations = {key: number for key, number in self._generations.items() if number >= oldest}


def _fingerprint(listing: Listing, reader: Caller) -> int:
    """Equal only if the same lines have the same numbers in their refs, for the same reader."""
    lines = "\n".join(map(str, listing.lines)).replace(f"^g{listing.generation}a", "^a")
    who = reader.user_id, reader.token, reader.fingerprint
    return hash((who, listing.screen.package, listing.screen.activity, lines))
