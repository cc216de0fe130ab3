"""Touch dispatch, by Android's rules: first to a window, then to a view in it."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..records import Effect, Element, Input, InputKind
from ..ui.geometry import Point
from ..ui.views import Scroller, View
from ..ui.windows import Frame, Window
from .configuration import Configuration
from .fling import fling, speed_at_lift
from .timeline import Span

if TYPE_CHECKING:
    from .android import Android

TOUCH_SLOP = 21
LONG_PRESS_MS = 400
MOVE_INTERVAL_MS = 16
# A notch of a mouse wheel scrolls a list by 64 dp.
WHEEL_NOTCH = 168


def window_at(frame: Frame, x: int, y: int) -> Window | None:
    if not frame.bounds.contains(x, y):
        return None
    candidates = (window for window in reversed(frame.windows) if window.touchable)
    window = next((window for window in candidates if window.modal or window.bounds.contains(x, y)), None)
    # An activity that is starting keeps touches from the one that still shows.
    return None if frame.starting and window and window.activity else window


def _consumes_touches(view: View) -> bool:
    # A disabled view that is clickable still consumes the touch; it only does not react.
    handles_gestures = view.scrollable or view.scroller or view.class_name.endswith(("SeekBar", "WebView"))
    return bool(view.clickable or view.long_clickable or handles_gestures)


def _reacts(path: list[View]) -> bool:
    """Compose dispatches without asking what it reports. There, only a live control can take the focus."""
    in_compose = not path[-1].drawing_order and any(view.class_name.endswith("ComposeView") for view in path)
    return path[-1].enabled or (in_compose and path[-1].focusable)


def path_to_consumer(root: View, x: int, y: int) -> list[View]:
    """From the root to the view that takes a touch. Children are asked first, the last drawn foremost."""
    if not root.bounds.contains(x, y):
        return []
    path = [(root, root.children_as_drawn())]
    while path:
        view, unasked = path[-1]
        if view.on_intercept:
            break
        if unasked:
            child = unasked.pop()
            # A web page finds its own target, which may lie outside the box of its parent.
            in_page = bool(child.children) and any(around.is_web_page for around, _ in path)
            if child.bounds.contains(x, y) or in_page:
                path.append((child, child.children_as_drawn()))
        elif _consumes_touches(view) and view.bounds.contains(x, y):
            break
        else:
            path.pop()
    return [view for view, _ in path]


@dataclass
class _Finger:
    start: Point
    window: Window | None
    path: list[View]
    element: Element | None
    since: float = field(default_factory=time.monotonic)
    moved: bool = False
    scrolling: View | None = None
    last_y: int = 0
    track: list[tuple[float, int]] = field(default_factory=list)  # milliseconds since it came down, and y

    @property
    def held_ms(self) -> float:
        return (time.monotonic() - self.since) * 1000


class Touchscreen:
    def __init__(self, android: Android) -> None:
        self._android = android
        self._finger: _Finger | None = None
        self._flings: dict[Scroller, Span] = {}

    def tap(self, x: int, y: int, hold_ms: int) -> None:
        self.stroke([(x, y)], hold_ms)

    def stroke(self, points: Sequence[Point], duration_ms: int, hold_first_ms: int = 0) -> None:
        """One finger along a line. After a long first hold it is a drag."""
        android = self._android
        finger = self._land(*points[0])
        android.spend(hold_first_ms + (duration_ms if len(points) == 1 else 0))
        dragging = hold_first_ms >= LONG_PRESS_MS
        leg_ms = duration_ms / max(1, len(points) - 1)
        steps = 2 if android.instant else max(2, round(leg_ms / MOVE_INTERVAL_MS))
        for leg, ((x0, y0), (x1, y1)) in enumerate(itertools.pairwise(points)):
            for step in range(1, steps + 1):
                at_ms = hold_first_ms + leg_ms * (leg + step / steps)
                android.spend(at_ms - finger.held_ms)
                self._slide(finger, x0 + (x1 - x0) * step // steps, y0 + (y1 - y0) * step // steps, at_ms)
        self._lift(finger, *points[-1], hold_first_ms + duration_ms, "drag" if dragging else "swipe")

    def pinch(self, first: tuple[Point, Point], second: tuple[Point, Point], duration_ms: int) -> None:
        """Two fingers, each from a point to a point. Only a web page zooms."""
        finger = self._land(*first[0])
        self._android.spend(duration_ms)
        if finger.path and (on_gesture := finger.path[-1].on_gesture):
            with self._android.changing():
                on_gesture([first, second], duration_ms)
        self._record("pinch", finger, first[1], duration_ms, "none", (*second[0], *second[1]))

    def down(self, x: int, y: int) -> None:
        self._finger = self._land(x, y)

    def move(self, x: int, y: int) -> bool:
        if finger := self._finger:
            self._slide(finger, x, y, finger.held_ms)
        return finger is not None

    def up(self, x: int, y: int) -> bool:
        finger, self._finger = self._finger, None
        if finger:
            self._lift(finger, x, y, round(finger.held_ms), "swipe")
        return finger is not None

    def cancel(self) -> None:
        self._finger = None

    @property
    def is_touched(self) -> bool:
        return self._finger is not None

    def wheel(self, x: int, y: int, notches_up: float) -> None:
        with self._android.changing():
            pointer = self._land(x, y)
            scroller = next((view.scroller for view in reversed(pointer.path) if view.scroller), None)
            distance = round(notches_up * WHEEL_NOTCH)
            if scroller:
                scroller.scroll_to(scroller.offset - distance)
            self._record("wheel", pointer, (x, y + distance), 0, "scroll" if scroller else "none")

    def _land(self, x: int, y: int) -> _Finger:
        with self._android.lock:
            window = window_at(self._android.frame(), x, y) if self._android.screen_on else None
            self._android.notices.note_touch(window)
            path = path_to_consumer(window.root, x, y) if window else []
            element = Element.of(path[-1], path[-2] if len(path) > 1 else None) if path else None
            finger = _Finger((x, y), window, path, element)
            self._catch_fling(finger)
            return finger

    def _catch_fling(self, finger: _Finger) -> None:
        """A touch on a list that is still moving stops it, and does not reach the row."""
        for view in finger.path:
            span = self._flings.pop(view.scroller, None) if view.scroller else None
            if span and not span.is_over:
                self._android.timeline.cancel(span)
                finger.scrolling, finger.last_y, finger.element = view, finger.start[1], Element.of(view)

    def _slide(self, finger: _Finger, x: int, y: int, at_ms: float) -> None:
        finger.track.append((at_ms, y))
        start_x, start_y = finger.start
        finger.moved |= math.hypot(x - start_x, y - start_y) > TOUCH_SLOP
        if not finger.scrolling and abs(y - start_y) > TOUCH_SLOP:
            # A list takes the gesture over from its child, and scrolls by what exceeds the slop.
            finger.scrolling = next((view for view in reversed(finger.path) if view.scrollable), None)
            finger.last_y = start_y + (TOUCH_SLOP if y > start_y else -TOUCH_SLOP)
        if finger.scrolling and (scroller := finger.scrolling.scroller):
            with self._android.changing():
                zoom = Configuration.of(self._android).zoom
                scroller.scroll_to(scroller.offset + round(finger.last_y / zoom) - round(y / zoom))
            finger.last_y = y

    def _lift(self, finger: _Finger, x: int, y: int, hold_ms: int, kind_if_moved: InputKind) -> None:
        with self._android.lock:
            zoom = Configuration.of(self._android).zoom
            scroller = finger.scrolling.scroller if finger.scrolling and kind_if_moved == "swipe" else None
            speed = -speed_at_lift(finger.track, hold_ms)
            if scroller and (span := fling(self._android.timeline, scroller, speed / zoom)):
                self._flings[scroller] = span
                self._android.changed.notify_all()
            effect = self._react(finger, x, y, hold_ms)
            self._record(kind_if_moved if finger.moved else "tap", finger, (x, y), hold_ms, effect)

    def _react(self, finger: _Finger, x: int, y: int, hold_ms: int) -> Effect:
        android, window = self._android, finger.window
        if finger.scrolling:
            return "scroll"
        if not window or window.token not in (other.token for other in android.frame().windows):
            return "none"
        if window.on_outside_touch and not window.bounds.contains(*finger.start):
            with android.changing():
                window.on_outside_touch()
        view = finger.path[-1] if finger.path else None
        if view and view.on_gesture:
            with android.changing():
                view.on_gesture([(finger.start, (x, y) if finger.moved else finger.start)], hold_ms)
            return "none"
        if view and view.on_intercept:
            with android.changing():
                view.on_intercept()
            return "none"
        if (
            not view
            or not _reacts(finger.path)
            or not view.bounds.inset(-TOUCH_SLOP, -TOUCH_SLOP).contains(x, y)
        ):
            return "none"
        long_click = view.long_clickable and hold_ms >= LONG_PRESS_MS and not finger.moved
        if view.editor or (view.clickable and not long_click):
            self._click(window, view)
        return "long_click" if long_click else "click" if view.clickable else "none"

    def _click(self, window: Window, view: View) -> None:
        android = self._android
        with android.changing():
            if main_thread := android.processes.main_threads.get(window.package):
                main_thread.post(f"click {view.resource_id.rpartition('/')[2]}")
            if view.on_click:
                view.on_click()
            elif android.slideshow:
                android.slideshow.click(window, view)
            elif view.editor:
                view.editor.all_selected = False
                android.activities.top.focus = view.editor
                android.keyboard.shown = True

    def _record(
        self,
        kind: InputKind,
        finger: _Finger,
        end: Point,
        hold_ms: int,
        effect: Effect,
        second_finger: tuple[int, int, int, int] | None = None,
    ) -> None:
        window = finger.window
        self._android.records.inputs.add(
            Input(
                kind,
                *finger.start,
                *end,
                hold_ms=hold_ms,
                second_finger=second_finger,
                window=window.title if window else None,
                window_kind=window.kind if window else None,
                package=window.package if window else None,
                element=finger.element,
                effect=effect,
            )
        )
