"""Material widgets. Each returns a view that carries both its accessibility facts and its look."""

from collections.abc import Callable, Sequence
from typing import Literal

from . import theme
from .fonts import text_width, wrap
from .geometry import Rect
from .large_text import make_room, sp
from .shapes import Align, Box, Icon, Shape, Text, Weight
from .views import Action, Scroller, TextField, View, shift

FRAME_LAYOUT = "android.widget.FrameLayout"
LINEAR_LAYOUT = "android.widget.LinearLayout"
ButtonStyle = Literal["filled", "tonal", "outlined", "text"]


def group(
    bounds: Rect,
    children: Sequence[View],
    resource_id: str = "",
    *shapes: Shape,
    on_click: Action | None = None,
) -> View:
    return View(LINEAR_LAYOUT, bounds, list(children), resource_id, shapes=shapes, on_click=on_click)


def decor(bounds: Rect, children: Sequence[View], *background: Shape) -> View:
    """The three layouts that Android wraps around the content of every window."""
    content = View(FRAME_LAYOUT, bounds, list(children), "android:id/content")
    return View(FRAME_LAYOUT, bounds, [group(bounds, [content])], shapes=background)


def label(
    bounds: Rect,
    text: str,
    resource_id: str = "",
    size: int = theme.BODY,
    color: str = theme.ON_SURFACE,
    weight: Weight = "Regular",
    align: Align = "left",
) -> View:
    shape = Text(bounds, text, color, size, weight, align)
    return View("android.widget.TextView", bounds, [], resource_id, text, shapes=(shape,))


def paragraph(
    bounds: Rect,
    text: str,
    resource_id: str = "",
    size: int = theme.BODY,
    color: str = theme.ON_SURFACE_VARIANT,
    align: Align = "left",
) -> View:
    view = label(bounds, text, resource_id)
    view.shapes = _lines(bounds, text, size, color, align)
    return view


def _lines(bounds: Rect, text: str, size: int, color: str, align: Align = "left") -> tuple[Shape, ...]:
    pitch = sp(size) * 14 // 10
    lines = wrap(text, bounds.width, sp(size))[: max(1, bounds.height // pitch)]
    return tuple(
        Text(bounds.band(row * pitch, pitch), line, color, size, align=align)
        for row, line in enumerate(lines)
    )


def image(bounds: Rect, resource_id: str, *shapes: Shape, description: str = "") -> View:
    return View("android.widget.ImageView", bounds, [], resource_id, description=description, shapes=shapes)


def badge(bounds: Rect, icon: str, background: str, color: str, radius: int = 999) -> tuple[Shape, ...]:
    """An icon on a coloured ground."""
    side = min(bounds.width, bounds.height) * 56 // 100
    return Box(bounds, background, radius), Icon(bounds.square(side), icon, color)


def button(
    bounds: Rect,
    text: str,
    resource_id: str,
    on_click: Action,
    style: ButtonStyle = "filled",
    enabled: bool = True,
) -> View:
    radius = bounds.height // 2
    ground, color = {
        "filled": (Box(bounds, theme.PRIMARY, radius), theme.ON_PRIMARY),
        "tonal": (Box(bounds, theme.PRIMARY_CONTAINER, radius), theme.ON_PRIMARY_CONTAINER),
        "outlined": (Box(bounds, theme.OUTLINE, radius, stroke=3), theme.PRIMARY),
        "text": (None, theme.PRIMARY),
    }[style]
    if not enabled:
        ground, color = Box(bounds, theme.SURFACE_HIGH, radius), theme.DISABLED
    caption = Text(bounds, text, color, theme.LABEL + 2, "Medium", "center")
    shapes = (ground, caption) if ground else (caption,)
    return View(
        "android.widget.Button",
        bounds,
        [],
        resource_id,
        text,
        enabled=enabled,
        shapes=shapes,
        on_click=on_click,
    )


def icon_button(
    bounds: Rect,
    icon: str,
    description: str,
    resource_id: str,
    on_click: Action,
    color: str = theme.ON_SURFACE,
) -> View:
    view = image(bounds, resource_id, Icon(bounds.square(64), icon, color), description=description)
    view.class_name, view.on_click = "android.widget.ImageButton", on_click
    return view


def switch(bounds: Rect, checked: bool, resource_id: str, description: str, on_click: Action) -> View:
    track = Rect.at(bounds.right - 136, bounds.center[1] - 42, 136, 84)
    thumb = Rect.at(track.right - 84 if checked else track.left, track.top, 84, 84)
    shapes = (
        (Box(track, theme.PRIMARY, 42), Box(thumb.square(64), theme.ON_PRIMARY, 32))
        if checked
        else (
            Box(track, theme.SURFACE_HIGH, 42),
            Box(track, theme.OUTLINE, 42, stroke=5),
            Box(thumb.square(44), theme.OUTLINE, 22),
        )
    )
    view = View("android.widget.Switch", bounds, [], resource_id, description=description, shapes=shapes)
    view.checkable, view.checked, view.on_click = True, checked, on_click
    return view


def checkbox(bounds: Rect, text: str, checked: bool, resource_id: str, on_click: Action) -> View:
    mark = Rect.at(bounds.left + 8, bounds.center[1] - 25, 50, 50)
    caption = Text(bounds._replace(left=mark.right + 36), text, theme.ON_SURFACE, theme.BODY)
    shapes = (
        (Box(mark, theme.PRIMARY, 7), Icon(mark.square(44), "check", theme.ON_PRIMARY), caption)
        if checked
        else (Box(mark, theme.ON_SURFACE_VARIANT, 7, stroke=5), caption)
    )
    view = View("android.widget.CheckBox", bounds, [], resource_id, text, shapes=shapes)
    view.checkable, view.checked, view.on_click = True, checked, on_click
    return view


def text_field(bounds: Rect, editor: TextField, resource_id: str, focused: bool) -> View:
    view = View("android.widget.EditText", bounds, [], resource_id, editor.shown, hint=editor.hint)
    view.clickable = view.long_clickable = view.focusable = True
    view.editor, view.password, view.focused = editor, editor.password, focused

    accent = theme.PRIMARY if focused else theme.OUTLINE
    line = bounds.inset(42, 0).band(theme.FIELD_HEIGHT // 2 - 30, 60)
    shapes: list[Shape] = [Box(bounds, accent, 14, stroke=6 if focused else 3)]
    if editor.value or focused:
        notch = Rect.at(
            bounds.left + 32, bounds.top - 20, text_width(editor.hint, sp(theme.CAPTION)) + 22, 42
        )
        shapes += [Box(notch, theme.SURFACE), Text(notch, editor.hint, accent, theme.CAPTION, align="center")]
    else:
        shapes.append(Text(line, editor.hint, theme.ON_SURFACE_VARIANT, theme.BODY))
    last_line = editor.shown if editor.value else ""
    if editor.value and editor.multiline:
        lines = _lines(line._replace(bottom=bounds.bottom), editor.shown, theme.BODY, theme.ON_SURFACE)
        shapes += lines
        line, last_line = lines[-1].rect, wrap(editor.shown, line.width, sp(theme.BODY))[len(lines) - 1]
    elif editor.value:
        shapes.append(Text(line, editor.shown, theme.ON_SURFACE, theme.BODY))
    if focused:
        caret = min(line.left + text_width(last_line, sp(theme.BODY)) + 2, line.right)
        shapes.append(Box(Rect.at(caret, line.top + 2, 5, 56), theme.PRIMARY))
    view.shapes = tuple(shapes)
    return view


def app_bar(area: Rect, title: str, on_back: Action | None, *actions: View) -> View:
    bounds = area.band(0, theme.APP_BAR_HEIGHT)
    children = []
    if on_back:
        children.append(icon_button(bounds._replace(right=148), "arrow_back", "Navigate up", "up", on_back))
    left = 156 if on_back else theme.MARGIN
    heading = Rect.at(left, bounds.top + 44, text_width(title, sp(theme.TITLE)) + 4, 80)
    children += [label(heading, title, "toolbar_title", theme.TITLE), *actions]
    return View("android.view.ViewGroup", bounds, children, "toolbar")


def recycler(
    bounds: Rect,
    resource_id: str,
    scroller: Scroller,
    count: int,
    row_height: int,
    build_row: Callable[[int, Rect], View],
) -> View:
    """A list in which, as in a RecyclerView, only the rows on screen exist."""
    pitch = row_height
    if count and sp(theme.BODY) > theme.BODY:
        pitch += make_room(build_row(0, bounds.band(0, row_height)), wraps=False)
    scroller.fit(count * pitch, bounds.height)
    first = scroller.offset // pitch
    end = min(count, -(-(scroller.offset + bounds.height) // pitch))
    rows = [build_row(i, bounds.band(i * pitch - scroller.offset, row_height)) for i in range(first, end)]
    for row in rows:
        make_room(row, wraps=False)
    view = View("androidx.recyclerview.widget.RecyclerView", bounds, rows, resource_id, scroller=scroller)
    view.focusable, view.scrollable = True, scroller.limit > 0
    return view


def scroll_view(
    bounds: Rect, resource_id: str, scroller: Scroller, height: int, build: Callable[[Rect], Sequence[View]]
) -> View:
    """A column that exists whole: what is scrolled away is there, but invisible."""
    page = bounds.band(0, height)
    column = group(page, build(page))
    scroller.fit(height + make_room(column), bounds.height)
    view = View("android.widget.ScrollView", bounds, [shift(column, 0, -scroller.offset)], resource_id)
    view.scroller, view.scrollable = scroller, scroller.limit > 0
    return view


def below_app_bar(area: Rect) -> Rect:
    return area._replace(top=area.top + theme.APP_BAR_HEIGHT)


def split_footer(area: Rect) -> tuple[Rect, Rect]:
    """The body of a page, and the place of the button under it."""
    body = area._replace(bottom=area.bottom - theme.BUTTON_HEIGHT - 48)
    return body, area.inset(theme.MARGIN, 0).band(body.height + 24, theme.BUTTON_HEIGHT)
