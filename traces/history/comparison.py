"""Where a failing trace first parts from a passing one."""

import difflib
import io
import json
import re
from dataclasses import dataclass
from itertools import zip_longest

from PIL import Image, ImageChops, ImageFilter

from agentweb.core.errors import CommandError
from agentweb.core.verdicts import Verdict
from devices.control.screenshots import png_of
from traces.models import Step, Trace
from traces.recording.codes import TraceCode
from traces.recording.story import if_stored, outcome_of, reply_of, screen_lines, screen_of
from traces.store import files

_REF = re.compile(r"\^?\bg\d+a\d+\b")
_UNIMPORTANT = ("session_id", "update", "timeout_ms", "settle", "settle_timeout_ms")
# Below this, a pixel's change is only JPEG's noise.
_VISIBLE_CHANGE = 28
_HIGHLIGHT = (240, 54, 124)
_LAUNCHING = ("app launch", "app restart", "app deeplink", "app intent")
_TYPING = ("action set-text", "action type")
_SCREEN_DIFFERS = "The screen {} this step differs."


@dataclass(frozen=True)
class Difference:
    why: str
    # Either is None when its trace has ended by then.
    step: Step | None
    baseline_step: Step | None

    @property
    def side(self) -> str:
        """The moment at which the two screens are worth comparing."""
        # A refused action has no screen after it.
        steps = [step for step in (self.step, self.baseline_step) if step]
        was_refused = any(step.before_dump_file and not step.after_dump_file for step in steps)
        return "before" if was_refused or self.why == _SCREEN_DIFFERS.format("before") else "after"

    def tree_diff(self) -> list[str]:
        steps = [step for step in (self.baseline_step, self.step) if step]
        screens = [screen_of(step.tree_files(self.side) or step.tree_files("before")) for step in steps]
        return changed_lines(*map(screen_lines, screens)) if len(screens) == 2 and all(screens) else []

    def frame_of(self, step: Step) -> str:
        return str(getattr(step, f"{self.side}_frame_file") or step.before_frame_file)

    def picture_file(self) -> str | None:
        frames = [self.frame_of(step) if step else "" for step in (self.step, self.baseline_step)]
        pictures = list(filter(None, map(if_stored, frames)))
        return files.put(highlight(*pictures), "png") if len(pictures) == 2 else None


def last_passing(trace: Trace) -> Trace | None:
    """The last one before it with the same label or, failing that, the first one since."""
    passing = Trace.objects.filter(label=trace.label, verdict=Verdict.PASSED).exclude(pk=trace.pk)
    # A flow and a recording by hand may share a label. An archive does not say which it was.
    if trace.kind != Trace.Kind.IMPORTED:
        passing = passing.filter(run__isnull=not hasattr(trace, "run"))
    # So may two files in different folders.
    if hasattr(trace, "run") and (own := passing.filter(run__source_name=trace.run.source_name)).exists():
        passing = own
    earlier = passing.filter(started_at__lte=trace.started_at).order_by("-started_at")
    return (earlier.first() or passing.order_by("started_at").first()) if trace.label else None


def require_baseline(trace: Trace) -> Trace:
    if baseline := last_passing(trace):
        return baseline
    why = f"No trace labelled {trace.label!r} has passed." if trace.label else f"{trace.key} has no label."
    raise CommandError(
        TraceCode.TRACE_NOT_FOUND,
        why,
        "Name a trace with --against, or give runs one label with `trace start --label`.",
    )


def first_difference(trace: Trace, baseline: Trace) -> Difference | None:
    """Steps that only look are left out, since one run may look more often than another."""
    steps = _telling_steps(trace)
    opening = _opening_of(steps)
    for at, (step, other) in enumerate(zip_longest(steps, _telling_steps(baseline))):
        if why := _what_differs(step, other, is_leftover=at < opening):
            return Difference(why, step, other)
    return None


def _telling_steps(trace: Trace) -> list[Step]:
    looking = ("ui ", "artifact ", "trace ", "session ", "debug ", "bundle", "app current")
    return [step for step in trace.all_steps() if step.crashed or not step.command.startswith(looking)]


def _opening_of(steps: list[Step]) -> int:
    """How many steps come before the one that sets the first screen. They show what an earlier run left."""
    for at, step in enumerate(steps):
        if _goes_home(step) or step.command in _LAUNCHING:
            return at
        if step.request.keys() & {"ref", "selector"} or step.command.startswith(("wait ", "expect ")):
            break
    return 0


def _goes_home(step: Step) -> bool:
    key = str(step.request.get("key")).lower() if step.command == "action key" else ""
    return step.command == "action home" or key in ("home", "keycode_home")


def _did(step: Step) -> object:
    """What the action did. The headline is only a fallback, since it also says if the screen changed."""
    return reply_of(step).get("did", step.headline)


def _what_differs(step: Step | None, other: Step | None, *, is_leftover: bool) -> str | None:
    if step is None or other is None:
        return (
            "The other trace has ended by here." if step else "This trace has ended, and the other goes on."
        )
    if _asked(step) != _asked(other):
        return "Another command was sent."
    if _ending(step) != _ending(other):
        return f"It ended as {_ending(step)}, and there as {_ending(other)}."
    if step.origins and step.touches and _did(step) != _did(other):
        return "It reached another element."
    # No request keeps the text that it typed, so the fields have to tell.
    if step.command in _TYPING and len({_field_values(step), _field_values(other)} - {None}) == 2:
        return "It left other text in the field."
    if is_leftover or _goes_home(step):
        return None
    # A tree read just after input, without settling, may be of any moment of the transition.
    is_steady = step.request.get("settle") and other.request.get("settle")
    sides = ["before", "after"] if is_steady or not step.before_dump_file else ["before"]
    # What was showing before an app was started or stopped has no bearing on what follows.
    for side in sides[1:] if step.command.startswith("app ") else sides:
        trees = step.tree_files(side), other.tree_files(side)
        if (
            all(trees)
            and trees[0] != trees[1]
            and changed_lines(*(screen_lines(screen_of(tree)) for tree in trees))
        ):
            return _SCREEN_DIFFERS.format(side)
    return None


def _field_values(step: Step) -> tuple[str, ...] | None:
    before, after = (screen_of(step.tree_files(side)) for side in ("before", "after"))
    if after is None:
        return None
    known = {node.value for node in (before.nodes if before else ()) if node.editable}
    return tuple(
        node.value for node in after.nodes if node.editable and (node.focused or node.value not in known)
    )


def _asked(step: Step) -> tuple[str, str]:
    """Refs differ between runs. What they reached is compared instead."""
    request = json.dumps({k: v for k, v in step.request.items() if k not in _UNIMPORTANT}, sort_keys=True)
    return step.command, _REF.sub("ref", request)


def _ending(step: Step) -> str:
    return "crashed" if step.crashed else step.error_code or outcome_of(step.exit_code, False)


def changed_lines(old: list[str], new: list[str]) -> list[str]:
    """Each begins with `-`, `+` or, for context, a space."""
    lines = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
    return [" …" if line.startswith("@@") else line for line in lines[1:]]


def highlight(picture: bytes, other: bytes) -> bytes:
    """The first picture, faded, with what differs from the second marked on it."""
    image, compared = (
        Image.open(io.BytesIO(each), formats=["JPEG", "PNG"]).convert("RGB") for each in (picture, other)
    )
    # Pictures of two sizes differ along every edge, which a coarser comparison passes over.
    size = image.size if image.size == compared.size else (-(-image.width // 5), -(-image.height // 5))
    difference = ImageChops.difference(image.resize(size), compared.resize(size))
    red, green, blue = difference.resize(image.size).split()
    strongest = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    changed = strongest.point(lambda level: 200 * (level > _VISIBLE_CHANGE)).filter(ImageFilter.MaxFilter(3))
    marked = Image.blend(image.convert("L").convert("RGB"), Image.new("RGB", image.size, "white"), 0.6)
    marked.paste(_HIGHLIGHT, mask=changed)
    return png_of(marked)
