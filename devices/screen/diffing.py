"""What changed between two snapshots."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from .additions import PICTURE
from .listing import Listing
from .rendering import Line, number_of
from .structure import is_row

# Aligning lines is quadratic at worst, and so large a change reads better as a whole screen anyway.
_MAX_LINES_TO_ALIGN = 400
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|\S)+""")


@dataclass
class Diff:
    """`changed` is None when the trees look alike but are too incomplete to show that nothing happened."""

    before: Listing
    after: Listing
    changed: bool | None
    reason: str | None = None
    another_screen: bool = False
    added: list[Line] = field(default_factory=list)
    removed: list[Line] = field(default_factory=list)
    updated: list[tuple[Line, Line]] = field(default_factory=list)
    renumbered: list[tuple[int, int]] = field(default_factory=list)

    def text(self) -> str:
        header = self.after.header()
        if self.changed is False:
            return "\n".join([*header, "no change", *self._ref_note()])
        whole = self.after.text()
        changes = [
            *(f"- {line.body}" for line in self.removed),
            *(f"~ {_flat(new)}{_lost(old, new)}" for old, new in self.updated),
            *(f"+ {_flat(line)}" for line in self.added),
        ]
        if not changes and not self.another_screen:
            moved = "changed, but only in layout or in elements that are not listed"
            changes = [moved if self.changed else f"cannot tell whether anything changed: {self.reason}"]
            return "\n".join([*header, *changes, *self._ref_note()])
        short = "\n".join([*header, *changes, *self._ref_note()])
        return whole if self.another_screen or len(whole) <= len(short) else short

    def as_json(self) -> dict[str, Any]:
        return {
            "changed": self.changed,
            "reason": self.reason,
            "from_generation": self.before.generation,
            "generation": self.after.generation,
            "another_screen": self.another_screen,
            "added": [_flat(line) for line in self.added],
            "removed": [line.body for line in self.removed],
            "updated": [{"was": old.body, "now": _flat(new)} for old, new in self.updated],
        }

    def _ref_note(self) -> list[str]:
        """How the refs of the lines that are not repeated read in the new generation."""
        old, new = self.before.generation, self.after.generation
        if old == new or not self.renumbered:
            return []
        runs: list[list[int]] = []
        for was, now in sorted(self.renumbered):
            if runs and runs[-1][2] == now - was:
                runs[-1][1] = was
            else:
                runs.append([was, was, now - was])
        shifts = [
            f"a{first} is a{first + by}"
            if first == last
            else f"a{first}-{last} are a{first + by}-{last + by}"
            for first, last, by in runs
            if by
        ]
        return [f"other refs: g{old} is now g{new}" + "".join(f", {shift}" for shift in shifts)]


def diff(before: Listing, after: Listing) -> Diff:
    old, new = before.screen, after.screen
    result = Diff(before, after, changed=old.signature != new.signature)
    if old.is_empty or new.is_empty or not result.changed:
        hidden = "a WebView does not expose its content" if new.opaque_webviews else None
        result.reason = new.doubt or old.doubt or hidden
        if result.reason:
            result.changed = None
    result.another_screen = (old.package, old.activity) != (new.package, new.activity)
    if result.another_screen:
        result.removed, result.added = list(before.lines), list(after.lines)
    else:
        _align(result, before.lines, after.lines)
    if any(line.is_fold for line in result.added):
        # The new count says all that the old one's removal would.
        result.removed = [line for line in result.removed if not line.is_fold]
    if not result.another_screen and not any(node.source == PICTURE for node in new.nodes):
        # The picture was not read this time, so its words may well be there.
        result.removed = [line for line in result.removed if not (line.node and line.node.source == PICTURE)]
    return result


def _align(result: Diff, old: list[Line], new: list[Line]) -> None:
    old_keys, new_keys = [_key(line) for line in old], [_key(line) for line in new]
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old_keys[at] != new_keys[at]), shortest)
    tail = next(
        (at for at in range(shortest - head) if old_keys[-1 - at] != new_keys[-1 - at]), shortest - head
    )
    old_end, new_end = len(old) - tail, len(new) - tail
    _keep(result, old[:head] + old[old_end:], new[:head] + new[new_end:])
    old, new = old[head:old_end], new[head:new_end]
    if max(len(old), len(new)) > _MAX_LINES_TO_ALIGN:
        _replace(result, old, new)
        return
    matcher = SequenceMatcher(None, old_keys[head:old_end], new_keys[head:new_end], autojunk=False)
    for action, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        (_keep if action == "equal" else _replace)(result, old[old_from:old_to], new[new_from:new_to])


def _key(line: Line) -> tuple[object, ...]:
    """Equal buttons in different rows must not be taken for each other, so a row's first words count."""
    node = line.node
    if node is None or not line.refs:
        return line.body, line.labels
    labels, row = node.layer.labels, node if is_row(node) else node.nearest(is_row)
    if row is None or row.parent is None:
        return line.body, len(line.refs), None
    first = labels.position(row.index)
    has_title = row.parent.role == "list" and first < labels.position(row.end)
    title = labels.worded[first] if has_title and not node.contains(labels.worded[first]) else None
    return line.body, len(line.refs), title and title.label


def _keep(result: Diff, old: list[Line], new: list[Line]) -> None:
    for was, now in zip(old, new, strict=True):
        if not was.is_fold:
            result.renumbered += zip(map(number_of, was.refs), map(number_of, now.refs), strict=True)


def _replace(result: Diff, old: list[Line], new: list[Line]) -> None:
    unmatched = {_place(line): line for line in old if line.node}
    updated = set()
    for line in new:
        was = unmatched.pop(_place(line), None) if line.node else None
        if was and was.body != line.body:
            result.updated.append((was, line))
            updated.add(id(was))
        else:
            result.added.append(line)
    result.removed += [line for line in old if id(line) not in updated]


def _place(line: Line) -> tuple[object, ...]:
    """A control with the same name, or a text in the same spot, is one line that changed."""
    node = line.node
    if node is None:
        return ()
    return node.class_name, node.resource_id, node.label if node.tappable else node.bounds[:2]


def _lost(old: Line, new: Line) -> str:
    """Only the words that the line no longer has."""
    kept = set(_WORD.findall(new.body))
    lost = [word for word in _WORD.findall(old.body) if word not in kept]
    return f" (was {' '.join(lost)})" if lost else ""


def _flat(line: Line) -> str:
    return str(line).lstrip(" ")
