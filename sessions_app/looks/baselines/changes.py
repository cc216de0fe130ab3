"""Says in words what differs between two shots, by the elements where their pixels do."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from PIL import Image

from devices.screen import Rect
from devices.screen.wording import quote
from sessions_app.looks.baselines.shots import Part, Shot
from sessions_app.looks.colours import Rgb, as_hex, main_colours

_MOST_SENTENCES = 12
_NAMES_IN_A_SENTENCE = 3
# A shadow, or a letter's tail, is drawn this far outside an element's bounds.
_SPILL_PX = 12
_SAME_COLOUR_LEVELS = 5

# Each is tried in turn on the parts that those before it left over.
_SAME_ELEMENT: tuple[Callable[[Part], Hashable], ...] = (
    lambda part: (part.kind, part.id, part.name, part.words, part.box),
    lambda part: (part.kind, part.id, part.name, part.words),
    lambda part: part.id and (part.kind, part.id, part.box.left, part.box.top),
    lambda part: part.id and (part.kind, part.id),
    lambda part: (part.kind, part.box),
    lambda part: (part.kind, bool(part.words), part.box.left, part.box.top),
    lambda part: (part.kind, bool(part.words), part.box.right, part.box.top),
    lambda part: not part.words and (part.kind, part.box.width, part.box.height),
)


class _Change(NamedTuple):
    part: Part
    what: str
    # What merely moved was, as a rule, pushed by one of the other changes, so it is told last.
    only_moved: bool = False


def describe(before: Shot, after: Shot, changed: Image.Image | None) -> list[str]:
    """`changed` is white where they differ. It is None if their sizes differ: then the trees alone tell."""
    assert after.tree
    old_parts = (before.tree or after.tree).parts
    pairs, gone, new = _paired(old_parts, after.tree.parts)

    def shows(*parts: Part) -> bool:
        return changed is None or any(changed.crop(part.box).getbbox() for part in parts)

    changes = [_Change(part, "is gone") for part in gone if shows(part)]
    changes += [_Change(part, "appeared") for part in new if shows(part)]
    explained = [change.part.box for change in changes]
    in_place = []
    for old, now in pairs:
        if not shows(old, now):
            continue
        if told := _from_the_trees(old, now):
            keeps_size = (old.box.width, old.box.height) == (now.box.width, now.box.height)
            # Another state has other colours, and another size takes in other things.
            is_comparable = keeps_size and old.states == now.states
            recoloured = _recoloured(before, old.box, after, now.box) if is_comparable else ""
            only_moved = keeps_size and len(told) == 1 and old.box != now.box and not recoloured
            changes.append(_Change(old, ", ".join(filter(None, [*told, recoloured])), only_moved))
            explained += [old.box, now.box]
        else:
            in_place.append(now)
    if changed is None:
        return _sentences(changes)

    rest = changed.copy()
    for box in explained:
        rest.paste(0, box)
    # The smallest first, so that a row is not named for a change of the text in it.
    for part in sorted(in_place, key=lambda part: part.box.area):
        if _shows_beyond(rest, part.box, explained):
            changes.append(_Change(part, _recoloured(before, part.box, after, part.box) or "looks different"))
            explained.append(part.box)
            rest.paste(0, part.box)
    for box in explained:
        rest.paste(0, box.grown(_SPILL_PX))
    sentences = _sentences(changes)
    if leftover := rest.getbbox():
        area = Rect(*leftover)
        what = _recoloured(before, area, after, area) or "changed"
        sentences.append(f"the area {area} {what}, outside any element")
    return sentences


def _shows_beyond(rest: Image.Image, box: Rect, explained: list[Rect]) -> bool:
    """Whether `box` has changes other than what spills from the changed elements inside it."""
    piece = rest.crop(box)
    for inner in filter(box.encloses, explained):
        piece.paste(0, inner.grown(_SPILL_PX).moved(-box.left, -box.top))
    return piece.getbbox() is not None


def _paired(old: list[Part], new: list[Part]) -> tuple[list[tuple[Part, Part]], list[Part], list[Part]]:
    """The parts that are the same element, then the old and the new ones that are left over."""
    pairs = []
    for key_of in _SAME_ELEMENT:
        waiting = defaultdict(list)
        for part in new:
            waiting[key_of(part)].append(part)
        unpaired, taken = [], set()
        for part in old:
            if (key := key_of(part)) and waiting[key]:
                pairs.append((part, waiting[key].pop(0)))
                taken.add(id(pairs[-1][1]))
            else:
                unpaired.append(part)
        old, new = unpaired, [part for part in new if id(part) not in taken]
    return sorted(pairs, key=lambda pair: (pair[0].box.top, -pair[0].box.area)), old, new


def _from_the_trees(old: Part, now: Part) -> list[str]:
    told = [f"now reads {quote(now.words, 60)}"] if old.words != now.words else []
    told += [f"is now {state}" for state in now.states if state not in old.states]
    told += [f"is no longer {state}" for state in old.states if state not in now.states]
    was, box = old.box, now.box
    across = _shift(box.left - was.left, box.right - was.right)
    down = _shift(box.top - was.top, box.bottom - was.bottom)
    ways = [f"{'down' if down > 0 else 'up'} {abs(down)} px"] * bool(down)
    ways += [f"{'right' if across > 0 else 'left'} {abs(across)} px"] * bool(across)
    if ways:
        told.append(f"moved {' and '.join(ways)}")
    # Other words need other room, which is no news.
    if was.height != box.height or (was.width != box.width and old.words == now.words):
        verb = "grew" if box.area > was.area else "shrank"
        told.append(f"{verb} from {was.width}x{was.height} to {box.width}x{box.height} px")
    return told


def _shift(first_edge: int, second_edge: int) -> int:
    """How far both edges went the same way. The rest is a change of size."""
    return min(first_edge, second_edge, key=abs) if first_edge * second_edge > 0 else 0


def _recoloured(before: Shot, was: Rect, after: Shot, box: Rect) -> str:
    old, new = main_colours(before.image.crop(was)), main_colours(after.image.crop(box))
    if old is None or new is None:
        return ""
    has_ink = old.ink != old.ground and new.ink != new.ground
    for one, other in [(old.ground, new.ground), *[(old.ink, new.ink)] * has_ink]:
        # Which of the two is the commoner may turn on a few pixels.
        if not any(_are_alike(other, known) for known in old) and not any(_are_alike(one, k) for k in new):
            return f"changed colour from {as_hex(one)} to {as_hex(other)}"
    return ""


def _are_alike(one: Rgb, other: Rgb) -> bool:
    return all(abs(mine - theirs) <= _SAME_COLOUR_LEVELS for mine, theirs in zip(one, other, strict=True))


def _sentences(changes: list[_Change]) -> list[str]:
    """One for each kind of change. What changed along with the element around it is not named."""
    parts_by_change: dict[str, list[Part]] = {}
    for change in sorted(changes, key=lambda change: (change.only_moved, -change.part.box.area)):
        parts = parts_by_change.setdefault(change.what, [])
        if not any(around.box.encloses(change.part.box) for around in parts):
            parts.append(change.part)
    moves = {change.what for change in changes if change.only_moved}
    for parts in parts_by_change.values():
        parts.sort(key=lambda part: (part.box.top, part.box.left))
    sentences = []
    for what, parts in sorted(
        parts_by_change.items(), key=lambda each: (each[0] in moves, each[1][0].box.top)
    ):
        names = ", ".join(part.name for part in parts[:_NAMES_IN_A_SENTENCE])
        more = f" and {len(parts) - _NAMES_IN_A_SENTENCE} more" * (len(parts) > _NAMES_IN_A_SENTENCE)
        sentences.append(f"{names}{more} {what}" if len(parts) == 1 else f"{names}{more}: each {what}")
    if len(sentences) > _MOST_SENTENCES:
        sentences[_MOST_SENTENCES:] = [f"and {len(sentences) - _MOST_SENTENCES} more changes"]
    return sentences
