"""What a series of looks shows and a single one cannot: that the screen has not come to rest."""

import weakref
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from devices.parsers.windows import WindowState

from .doubts import STARTING, asleep_or_locked
from .node import Layer, Node
from .screen import Screen
from .visibility import visibility

# An app may take a moment to react at all, so "nothing happened" needs a longer look.
NO_EFFECT_S = 0.5
# Android's transitions take up to about this long.
ANIMATION_S = 0.5
# The fastest fling lasts 2.6 s.
FLING_S = 3.0
# Two looks must be this far apart to show that nothing moves.
GAP_S = 0.05
# What changes this soon after an input is taken for its effect, which may not be over.
_EFFECT_S = 3.0
# Accessibility hears of a new window up to this long after it has the focus.
_TREE_LAG_S = 0.5
# An activity that showed behind a dialog has its window at once, and the focus only up to this much later.
_REFOCUS_S = 2.0
# A spinner that turns for longer is taken for a part of the page.
LOADING_S = 8.0
# A look is good for as long again as it took, up to this.
_FRESH_S = 0.1
_LOOKS_TIMED = 4
_SAME_PAGE = 0.5
_PAGES_KEPT = 8

Hashes = Sequence[int]


class Unrest(Enum):
    STARTING = "an activity is starting"
    MOVING = "the screen is still moving"
    LOADING = "the screen is still loading"


class Motion:
    """One for each device. Times are seconds on one monotonic clock."""

    def __init__(self) -> None:
        # The time from which an equal look proves that the latest layout holds still.
        self.provable_at = 0.0
        self._screen: weakref.ref[Screen] | None = None
        self._places: Hashes = ()
        self._places_before: Hashes | None = None
        self._rows = 0
        self._words: Hashes = ()
        self._has_spinner = False
        self._pages = _Pages()
        self._effect_until = self._moving_until = self._fling_until = self._loading_until = 0.0
        self._restless_until = 0.0
        self._awaits_change = False
        # Whether the device has been looked at since its last input.
        self.is_up_to_date = False
        # Whether to ask the window manager, which answers quickly, before a dump is spent on the old page.
        self.may_be_starting = False
        # Whether the last tree is known, and not only feared, to be that of the page before.
        self.shows_old_page = False
        self._look_times: deque[float] = deque(maxlen=_LOOKS_TIMED)
        self._look_ended = 0.0

    def expect(self, now: float, *, fling: bool = False) -> None:
        """Something was done to the device."""
        self._stir(now)
        self.is_up_to_date = False
        # A quicker dump is over before a start would be, so it wastes no time.
        self.may_be_starting = not fling and self._look_s >= _TREE_LAG_S
        # A spinner that was turning already is not this input's.
        self._loading_until = 0.0
        if fling:
            self._fling_until = now + FLING_S

    def is_fresh(self, now: float) -> bool:
        """Whether the last look has only just ended, so that another would tell little more."""
        return self.has_looked_within(min(self._look_s, _FRESH_S), now)

    def has_looked_within(self, seconds: float, now: float) -> bool:
        """Whether the last look ended so recently, with no input since."""
        return self.is_up_to_date and now - self._look_ended < seconds

    @property
    def _look_s(self) -> float:
        return min(self._look_times, default=0.0)

    def note_windows(self, windows: WindowState, ended: float) -> None:
        """A look without a tree."""
        self.may_be_starting = bool(windows.starting) and not asleep_or_locked(windows)
        if self.may_be_starting:
            self._pages.note_start()
            self._begin_anew(ended)
        else:
            self._pages.note_focus(windows, ended)

    def note(self, screen: Screen, began: float, ended: float) -> Unrest | None:
        self._look_times.append(ended - began)
        self._look_ended, self.may_be_starting = ended, screen.unreliable is STARTING
        places, rows, had_spinner = self._places, self._rows, self._has_spinner
        self._read(screen)
        self.is_up_to_date = True
        may_fling = began < self._fling_until
        self._places_before = places if may_fling or began < self._restless_until else None
        # What a look finds that the one just before it did not may still be sliding in.
        self._restless_until = ended + ANIMATION_S

        self.shows_old_page = self._pages.is_left_over(screen, self._words, began, ended)
        if self.shows_old_page:
            self._begin_anew(ended)
            return Unrest.STARTING
        # Rows of one height can move on by just that height between two looks.
        if self._places != places or (may_fling and self._rows != rows):
            # A fling ends with less than a pixel a frame, and a touch then only stops it.
            self.provable_at = (ended if may_fling else began) + GAP_S
            if self._awaits_change and began < self._effect_until:
                # No longer, or a carousel would hold up every command.
                self._awaits_change, self._moving_until = False, ended + ANIMATION_S
        if self._has_spinner and not had_spinner and began < self._effect_until:
            self._loading_until = ended + LOADING_S
        is_loading = self._has_spinner and began < self._loading_until
        is_moving = began < self.provable_at and (may_fling or began < self._moving_until)
        if self._pages.may_be_left_over:
            # An equal look after the lag will still prove that it has held still since this one.
            self._stir(ended)
            return Unrest.STARTING
        if is_loading and not is_moving:
            self._stir(ended)
        return Unrest.MOVING if is_moving else Unrest.LOADING if is_loading else None

    def may_be_moving(self, node: Node) -> bool:
        """Whether a node of the latest screen is new at its place, so soon after input or another look."""
        return self._places_before is not None and _place(node) not in self._places_before

    def _begin_anew(self, now: float) -> None:
        self._stir(now)
        self._screen, self._places, self._has_spinner = None, (), False

    def _stir(self, now: float) -> None:
        self._effect_until, self._restless_until = now + _EFFECT_S, now + ANIMATION_S
        self._awaits_change = True

    def _read(self, screen: Screen) -> None:
        if self._screen and self._screen() is screen:
            return
        nodes = [node for layer in screen.content for node in layer.nodes]
        self._screen = weakref.ref(screen)
        self._places = _packed(_place(node) for node in screen.nodes if not node.layer.is_bar)
        self._words = _packed(hash((node.resource_id, node.text, node.desc)) for node in nodes)
        self._rows = hash(tuple(row.text for layer in screen.content for row in _scrolled(layer)))
        self._has_spinner = any(_is_spinner(screen, node) for node in nodes)


class _Pages:
    """Recognises the tree of the activity before, which outlasts the start of the next."""

    def __init__(self) -> None:
        self._seen: deque[tuple[str, Hashes]] = deque(maxlen=_PAGES_KEPT)
        self._activity: str | None = None
        # None if there was a start, and no tree was read during it.
        self._during_start: Hashes | None = ()
        self._lag_until = self._focus_due_by = 0.0
        self._names_focus = self._has_lost_focus = False

    @property
    def may_be_left_over(self) -> bool:
        """Whether the last tree came within the lag, and there is no old one to compare it with."""
        return self._during_start is None and self._activity is not None

    def note_start(self) -> None:
        self._activity, self._during_start = None, self._during_start or None

    def note_focus(self, windows: WindowState | None, now: float) -> None:
        activity, has_focus = (windows.component, bool(windows.focus_title)) if windows else (None, False)
        if activity != self._activity:
            self._activity, self._lag_until = activity, now + _TREE_LAG_S
            self._focus_due_by = now + _REFOCUS_S
        elif self._lag_until and self._has_lost_focus and now < self._focus_due_by:
            self._lag_until = now + _TREE_LAG_S
        # Some devices never name the focus.
        self._names_focus |= has_focus
        self._has_lost_focus = self._names_focus and not has_focus

    def is_left_over(self, screen: Screen, words: Hashes, began: float, ended: float) -> bool:
        if screen.unreliable is STARTING:
            self._activity, self._during_start = None, words
            return True
        self.note_focus(screen.windows, ended)
        if (activity := self._activity) is None:
            return False
        if began < self._lag_until:
            others = [self._during_start or (), *(page for owner, page in self._seen if owner != activity)]
            own = [_likeness(words, page) for owner, page in self._seen if owner == activity]
            if _lacks_focused_tree(screen) or max(_likeness(words, page) for page in others) >= max(
                [_SAME_PAGE, *own]
            ):
                return True
            if self.may_be_left_over:
                return False
        self._during_start, self._lag_until = (), 0.0
        if (activity, words) not in self._seen:
            self._seen.append((activity, words))
        return False


def _packed(hashes: Iterable[int]) -> Hashes:
    """As a set, those of a huge screen would take megabytes, scattered so that little could be freed."""
    return array("q", sorted(set(hashes)))


def _scrolled(layer: Layer) -> Iterator[Node]:
    end = 0
    for node in layer.nodes:
        if node.scrollable and node.index >= end:
            end = node.end
            yield from node.subtree()


def _place(node: Node) -> int:
    return hash((node.bounds, node.resource_id, node.class_name))


def _lacks_focused_tree(screen: Screen) -> bool:
    """Whether the dump has a tree that no window owns, in place of that of the window with the focus."""
    focus = screen.windows.focus if screen.windows else None
    owners = [layer.window for layer in screen.content if layer.nodes]
    return focus is not None and focus not in owners and None in owners


def _likeness(one: Hashes, other: Hashes) -> float:
    return len({*one} & {*other}) / (len({*one, *other}) or 1)


def _is_spinner(screen: Screen, node: Node) -> bool:
    """A dump does not say whether a progress bar is indeterminate, but a round one nearly always is."""
    if not node.is_progress_bar:
        return False
    return node.bounds.width < 2 * node.bounds.height and visibility(screen, node).seen is not False
