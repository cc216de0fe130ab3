"""Stacks the windows of the current state into a frame."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..ui import appearance, large_text, theme, widgets
from ..ui.geometry import Rect, Size
from ..ui.shapes import Box
from ..ui.views import View, attach, shift
from ..ui.windows import Frame, Window, WindowKind, identity
from . import shade, system_ui
from .activities import Activity, Layout
from .configuration import Configuration, is_right_to_left
from .slideshow import Slideshow

if TYPE_CHECKING:
    from .android import Android


def compose(android: Android) -> Frame:
    configuration = Configuration.of(android)
    width, height = android.natural_size
    display = Rect(0, 0, height, width) if android.rotation % 2 else Rect(0, 0, width, height)
    size = round(display.width / configuration.zoom), round(display.height / configuration.zoom)
    frame = _saved_frame(android.slideshow) if android.slideshow else _live_frame(android, size)
    faults = android.faults
    if (app := frame.app) and (faults.never_idle or faults.secure_window):
        root = _with_ticker(app.root, android.ticks) if faults.never_idle else app.root
        _swap(frame, app, replace(app, root=root, secure=app.secure or bool(faults.secure_window)))
    if android.shade:
        frame.focus = shade.window(android, frame.bounds)
        bars = [window for window in frame.windows if window.kind is WindowKind.NAVIGATION_BAR]
        frame.windows = [*(window for window in frame.windows if window not in bars), frame.focus, *bars]
        frame.listed = [*bars, frame.focus]
    if faults.anr:
        frame.focus = system_ui.anr_dialog(android, faults.anr, frame.bounds)
        frame.windows.insert(sum(window.kind.belongs_to_activity for window in frame.windows), frame.focus)
        frame.listed.insert(len(frame.listed) // 2, frame.focus)
    android.keyguard.cover(frame)
    android.notices.add_to(frame)
    if not android.slideshow:
        _apply(configuration, frame, display)
    return frame


def _apply(configuration: Configuration, frame: Frame, display: Rect) -> None:
    for window in {*frame.windows, *frame.listed, *frame.stopped, *filter(None, [frame.starting])}:
        if configuration.is_night:
            appearance.darken(window.root)
        if configuration.zoom != 1:
            appearance.zoom(window.root, configuration.zoom, frame.bounds, display)
    frame.size = display.width, display.height


def _saved_frame(slideshow: Slideshow) -> Frame:
    screen = slideshow.screen
    for window in screen.windows:
        for view in window.root.walk():
            if view.editor and view.editor.edited:
                view.text = view.editor.shown
    windows, listed = list(screen.windows), list(screen.listed)
    return Frame(screen.size, screen.rotation, windows, screen.focus, listed, screen.photo, needs_sketch=True)


def _live_frame(android: Android, size: Size) -> Frame:
    display = Rect(0, 0, *size)
    content = Rect(0, theme.STATUS_BAR_HEIGHT, size[0], size[1] - theme.NAVIGATION_BAR_HEIGHT)
    keyboard = android.keyboard.window(content)
    layout = Layout(display, content, keyboard.bounds.top if keyboard else content.bottom)

    showing, transitions = android.activities.showing, android.transitions
    windows = _stacked_windows(showing, layout, transitions.slide.left_of(size[0] // 4))
    front = windows[-1]
    is_starting = not transitions.start.is_over
    is_tree_old = is_starting or not transitions.tree_lag.is_over
    leaving = _stacked_windows(transitions.leaving, layout, 0) if is_tree_old else []
    if is_starting:
        showing, windows = transitions.leaving, leaving[:]

    dark = bool(showing) and showing[0].dark
    windows += [keyboard] if keyboard else []
    windows += [system_ui.status_bar(android, layout, dark), system_ui.navigation_bar(android, layout, dark)]
    # The real server keeps window roots in a hash set.
    listed = [window for window in windows if window.accessible]
    if is_tree_old:
        listed = [*leaving[-1:], *(window for window in listed if not window.activity)]
    listed.sort(key=lambda window: identity(f"{front.title} {window.title}"), reverse=True)
    if is_starting:
        return Frame(size, android.rotation, windows, None, listed, starting=front)
    return Frame(size, android.rotation, windows, front, listed)


def _stacked_windows(activities: list[Activity], layout: Layout, still_to_slide: int) -> list[Window]:
    windows = [
        window
        for activity in activities
        for window in _activity_windows(activity, layout, still_to_slide if activity is activities[-1] else 0)
    ]
    # Accessibility leaves out the windows that a modal one puts out of reach.
    for covered in windows[:-1]:
        covered.accessible = False
    return windows


def _activity_windows(activity: Activity, layout: Layout, still_to_slide: int) -> list[Window]:
    def window(kind: WindowKind, root: View) -> Window:
        if is_right_to_left(activity.android, activity.package):
            appearance.mirror(root, layout.display.width)
        attach(root, activity.package, layout.display)
        title = f"{activity.package}/{activity.name}"
        return Window(
            kind, title, root, activity.name, activity.task_id, modal=True, instance=activity.instance
        )

    with large_text.scaled_by(Configuration.of(activity.android).font_scale):
        root, dialog = activity.build(layout), activity.dialog(layout)
        for each in filter(None, (root, dialog)):
            large_text.enlarge(each, layout.display)
    if activity.resizes and layout.keyboard_top < layout.content.bottom:
        root.children[0].children[0].bounds = layout.display._replace(bottom=layout.keyboard_top)
    if not activity.floating:
        shift(root.children[0], still_to_slide, 0)
    windows = [window(WindowKind.DIALOG if activity.floating else WindowKind.APPLICATION, root)]
    if dialog:
        windows.append(window(WindowKind.DIALOG, dialog))
        windows[-1].on_outside_touch = activity.back
    return windows


def _with_ticker(root: View, ticks: int) -> View:
    bounds = Rect.at(root.bounds.center[0] - 110, root.bounds.top + theme.STATUS_BAR_HEIGHT + 8, 220, 56)
    ticker = widgets.label(bounds, f"Live {ticks}", "ticker", theme.CAPTION, theme.WHITE, "Medium", "center")
    ticker.shapes = (Box(bounds, theme.ERROR, 28), *ticker.shapes)
    ticker.index = len(root.children)
    ticker.drawing_order = 1 + max((child.drawing_order for child in root.children), default=0)
    return replace(root, children=[*root.children, attach(ticker, root.package, root.bounds)])


def _swap(frame: Frame, old: Window, new: Window) -> None:
    frame.windows = [new if window is old else window for window in frame.windows]
    frame.listed = [new if window is old else window for window in frame.listed]
    frame.focus = new if frame.focus is old else frame.focus
