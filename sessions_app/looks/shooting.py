"""Takes pictures until two in a row agree, with the tree that was read between them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from agentweb.core.errors import Code, CommandError
from devices.control.screenshots import take_screenshot
from devices.fleet.phone import Observation, unreadable
from devices.screen import Rect, Screen, Selector, Target, find_all, resolve, tree_visibility
from devices.screen.doubts import shows_caret_handle
from sessions_app.looks.bars import system_bars
from sessions_app.looks.baselines.changes import describe
from sessions_app.looks.baselines.comparison import SECRETS, compare
from sessions_app.looks.baselines.shots import Shot, Tree, parts_of
from sessions_app.session.calls import SessionCall
from sessions_app.ui.absence import cannot_tell, look_for
from sessions_app.ui.reactions import await_change
from sessions_app.ui.settling import QUIET_S, pause_between_looks
from traces.evidence.codes import EvidenceCode
from traces.recording.frames import hidden_areas

_MASK_COLOUR = "#8c8f99"
# However short the time, a screen may change once before it is given up as unsteady.
_LEAST_LOOKS = 3
_MAY_PASS = (
    Code.AUTOMATION_FAILED,
    Code.SCREEN_UNREADABLE,
    Code.CAPTURE_BLOCKED,
    Code.EXPECTATION_FAILED,
    EvidenceCode.SCREEN_UNSTEADY,
)


@dataclass(frozen=True)
class Framing:
    crop: Target | None
    masks: list[Target]
    with_bars: bool


@dataclass(frozen=True)
class Taken:
    shot: Shot
    seen: Observation
    # What is not compared, measured like the shot.
    bars: list[Rect]
    began: float


def steady_shots(call: SessionCall, framing: Framing, timeout_s: float, quiet_s: float) -> Iterator[Taken]:
    """Yields each picture that has held for `quiet_s`. If the last one has not, it raises the reason."""
    await_change(call, max(quiet_s, QUIET_S))
    give_up_at, looks = time.monotonic() + timeout_s, 0
    first: Taken | None = None
    while True:
        looks += 1
        is_late = time.monotonic() >= give_up_at
        try:
            earlier, taken = first, _take(call, framing)
            if earlier is None or (changes := _changes_between(earlier, taken)):
                first = taken
                raise _unsteady(changes if earlier else [])
            if is_late or (taken.began - earlier.began >= quiet_s and not _is_busy(taken.seen)):
                yield taken
                if is_late:
                    return
        except CommandError as fault:
            if fault.code is not EvidenceCode.SCREEN_UNSTEADY:
                first = None
            if fault.code not in _MAY_PASS or (is_late and looks >= _LEAST_LOOKS):
                raise
        pause_between_looks(call, call.phone.last_look_began + QUIET_S)


def _is_busy(seen: Observation) -> bool:
    """A toast and the caret's handle go by themselves, so waiting for that hides nothing of the app."""
    windows = seen.screen.windows
    is_passing = windows and (windows.toast_visible or shows_caret_handle(windows, seen.screen.bounds))
    return bool(seen.unrest or is_passing)


def _changes_between(earlier: Taken, later: Taken) -> list[str]:
    if earlier.shot.bounds != later.shot.bounds:
        return ["its size changed"]
    found = compare(earlier.shot, later.shot, later.bars, later.seen.screen.bounds, "perceptual")
    return describe(earlier.shot, later.shot, found.changed) if found.differing else []


def _unsteady(changes: list[str]) -> CommandError:
    return CommandError(
        EvidenceCode.SCREEN_UNSTEADY,
        f"No two pictures in a row agreed{': ' * bool(changes)}{'; '.join(changes[:3])}.",
        "Hide what keeps changing with --mask, run `agentweb device set animations off`, or wait longer "
        "with --timeout-ms.",
    )


def _take(call: SessionCall, framing: Framing) -> Taken:
    began, seen = time.monotonic(), call.observe()
    screen, secrets = seen.screen, call.secrets
    if screen.unreliable:
        raise cannot_tell(screen, screen.unreliable.why)
    picture = take_screenshot(call.phone, call.deadline)
    if picture.is_black:
        message = "The picture is all black, so the display is off or a window blocks capture."
        raise CommandError(
            Code.CAPTURE_BLOCKED, message, "Wake the device, or use a build without FLAG_SECURE."
        )
    if picture.image.size != (screen.width, screen.height):
        raise unreadable("the picture is not of the size that the windows are, as during a rotation")
    if screen.doubt and secrets.may_show and (screen.is_empty or screen.cut):
        raise unreadable("no whole tree says where the picture shows a secret")
    frame = _frame(call, screen, framing.crop)

    def framed(areas: list[Rect]) -> list[Rect]:
        return [area.clip(frame).moved(-frame.left, -frame.top) for area in areas if area.clip(frame).area]

    masks = {mask.source: _areas_of(call, screen, mask) for mask in framing.masks}
    masks[SECRETS] = hidden_areas(screen, secrets)
    parts = parts_of(screen, frame, [area for areas in masks.values() for area in areas], secrets.mask)
    tree = Tree(parts=parts, masks={secrets.mask(key): framed(areas) for key, areas in masks.items()})
    image = picture.image.crop(frame).convert("RGB")
    for key, areas in tree.masks.items():
        for area in areas:
            image.paste("black" if key == SECRETS else _MASK_COLOUR, area)
    return Taken(Shot(image, tree), seen, [] if framing.with_bars else framed(system_bars(screen)), began)


def _frame(call: SessionCall, screen: Screen, crop: Target | None) -> Rect:
    if crop is None:
        return screen.bounds
    sighting = look_for(call, screen, crop)
    if sighting.found is None:
        raise cannot_tell(screen, sighting.reason or "", sighting.obstacle)
    if not sighting.found:
        why = f": {sighting.reason}" if sighting.reason else ""
        message = f"{crop.source}, to which the picture is cropped, is not on the screen{why}."
        raise CommandError(Code.EXPECTATION_FAILED, message, "Take a snapshot to see what is there.")
    node = resolve(screen, crop, call.generations, purpose="read").node
    assert node
    return tree_visibility(screen, node).area.clip(screen.bounds)


def _areas_of(call: SessionCall, screen: Screen, mask: Target) -> list[Rect]:
    """Every match, also one that shows dimly behind a dialog. There may be none."""
    nodes = [
        node
        for each in mask.alternatives
        for node in (
            find_all(screen, each)
            if isinstance(each, Selector)
            else look_for(call, screen, Target((each,))).nodes
        )
    ]
    return [tree_visibility(screen, node).area for node in nodes]
