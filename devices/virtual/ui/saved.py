"""Saved and hand-written dumps as screens."""

import re
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from .dump_reader import Element, decode, read_hierarchy
from .geometry import Rect, Size
from .views import TextField, View
from .windows import Window, WindowKind

DEFAULT_PACKAGE = "com.example.app"
DEFAULT_SIZE = (1080, 2400)
LARGEST_SIDE = 8192
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")
_TITLES = {
    WindowKind.KEYBOARD: "InputMethod",
    WindowKind.STATUS_BAR: "StatusBar",
    WindowKind.NAVIGATION_BAR: "NavigationBar0",
    WindowKind.POPUP: "Pop-Up Window",
}
_KNOWN_ACTIVITIES = {
    "permissioncontroller": "com.android.permissioncontroller.permission.ui.GrantPermissionsActivity",
    "intentresolver": "com.android.intentresolver.ChooserActivity",
}


@dataclass(eq=False)
class SavedScreen:
    size: Size
    rotation: int
    windows: list[Window]  # back to front
    listed: list[Window]  # as in the file
    focus: Window | None
    photo: Path | None


def load_screen(path: Path) -> SavedScreen:
    """A dump from a file, with the picture of the same name if there is one."""
    try:
        text = decode(path.read_bytes())
        photos = (path.with_suffix(suffix) for suffix in (".png", ".jpg", ".jpeg"))
        return parse_screen(
            text, next((photo for photo in photos if photo != path and photo.is_file()), None)
        )
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise ValueError(f"{path} is not a usable screen dump: {error}.") from error


def parse_screen(text: str, photo: Path | None = None) -> SavedScreen:
    hierarchy = read_hierarchy(text)
    rotation = int(hierarchy.attributes.get("rotation", "0")) % 4
    roots = [_build_tree(element) for element in hierarchy.children]
    size = _photo_size(photo) if photo else _display_size(hierarchy, roots, rotation)
    stated = {root: element.attributes for root, element in zip(roots, hierarchy.children, strict=True)}

    listed = [_window(root, stated[root], roots, size) for root in roots]
    # Among equals, the smaller window is the likelier to float above the other.
    windows = sorted(listed, key=lambda window: (list(WindowKind).index(window.kind), -_area(window.root)))
    windows.sort(key=lambda window: int(stated[window.root].get("window-z", _default_z(window))))

    chosen = [window for window in windows if stated[window.root].get("window-focus") == "true"]
    focusable = [w for w in windows if w.modal and stated[w.root].get("window-focus") != "false"]
    focus = (chosen or focusable)[-1] if chosen or focusable else None
    return SavedScreen(size, rotation, windows, listed, focus, photo)


def _default_z(window: Window) -> int:
    return 0 if window.kind.belongs_to_activity else 1000


def _area(view: View) -> int:
    return view.bounds.width * view.bounds.height


def _photo_size(photo: Path) -> Size:
    try:
        with Image.open(photo) as image:
            image.load()
            return image.size
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"its picture {photo.name} cannot be decoded") from error


def _display_size(hierarchy: Element, roots: list[View], rotation: int) -> Size:
    width = max([int(hierarchy.attributes.get("width", "0")), *(root.bounds.right for root in roots)])
    height = max([int(hierarchy.attributes.get("height", "0")), *(root.bounds.bottom for root in roots)])
    fills_display = any(r.bounds[:2] == (0, 0) and r.bounds.height * 3 > r.bounds.width > 0 for r in roots)
    if not fills_display and "width" not in hierarchy.attributes:
        # Only floating windows: they say how large the display is at least, and a dialog is centred.
        least = DEFAULT_SIZE[::-1] if rotation % 2 else DEFAULT_SIZE
        width, height = max(width, least[0]), max(height, least[1])
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
        raise ValueError(f"no display measures {width}x{height}")
    return width, height


def _window(root: View, stated: dict[str, str], roots: list[View], size: Size) -> Window:
    kind = WindowKind(stated["window-type"]) if "window-type" in stated else _guess_kind(root, roots, size)
    activity, title = "", _TITLES.get(kind, root.package)
    if kind.belongs_to_activity:
        usual = _KNOWN_ACTIVITIES.get(root.package.rpartition(".")[2], ".MainActivity")
        activity = stated.get("window-activity", usual)
        activity = root.package + activity if activity.startswith(".") else activity
        title = _TITLES.get(kind, f"{root.package}/{activity}")
    elif kind is WindowKind.ANR:
        apps = (other.package for other in roots if other.package not in ("android", "com.android.systemui"))
        title = f"Application Not Responding: {next(apps, 'com.android.systemui')}"
    return Window(
        kind,
        stated.get("window-title", title),
        root,
        activity,
        task_id=2 if activity else 1,
        modal=stated.get("window-modal", str(kind.is_modal).lower()) == "true",
        touchable=stated.get("window-touchable") != "false",
        secure=stated.get("window-secure") == "true",
    )


def _guess_kind(root: View, roots: list[View], size: Size) -> WindowKind:
    (width, height), bounds = size, root.bounds
    if "inputmethod" in root.package or root.package.endswith(("keyboard", "honeyboard", "swiftkey")):
        return WindowKind.KEYBOARD
    if root.package == "com.github.uiautomator":
        return WindowKind.KEYBOARD  # uiautomator2's own
    is_strip = bounds.width >= width and bounds.height * 8 < height
    if is_strip and (root.package == "com.android.systemui" or bounds.top == 0 or bounds.bottom >= height):
        return WindowKind.STATUS_BAR if bounds.top == 0 else WindowKind.NAVIGATION_BAR
    if root.package == "com.android.systemui" and bounds.width * 8 < width:
        return WindowKind.NAVIGATION_BAR  # at the side, in landscape
    if root.package == "android" and any(view.resource_id == "android:id/aerr_wait" for view in root.walk()):
        return WindowKind.ANR
    beneath = [other for other in roots if _area(other) > _area(root)]
    if not beneath:
        floats = bounds.left > 0 and bounds.top > 0
        return WindowKind.DIALOG if floats else WindowKind.APPLICATION
    if _area(root) * 50 < width * height:
        # Too small for a dialog: a text handle, a tooltip or a chat head.
        own = any(other.package == root.package for other in beneath)
        return WindowKind.POPUP if own else WindowKind.OVERLAY
    return WindowKind.DIALOG


def _build_tree(root_element: Element) -> View:
    root = _view(root_element, 0, DEFAULT_PACKAGE)
    # Appium sometimes marks every node of a window as not displayed. Served so, it would be blank.
    hidden_throughout = root_element.attributes.get("displayed") == "false"
    pending = [(root_element, root)]
    while pending:
        element, view = pending.pop()
        view.visible |= hidden_throughout
        view.children = [_view(child, index, view.package) for index, child in enumerate(element.children)]
        pending.extend(zip(element.children, view.children, strict=True))
    return root


def _view(element: Element, position: int, inherited_package: str) -> View:
    get = element.attributes.get
    corners = _BOUNDS.fullmatch(get("bounds", ""))
    if not corners:
        raise ValueError(f"a <{element.tag}> has bounds={get('bounds')!r}, not [left,top][right,bottom]")
    view = View(
        get("class", "android.view.View" if element.tag == "node" else element.tag),
        Rect(*map(int, corners.groups())),
        resource_id=get("resource-id", ""),
        text=get("text", ""),
        description=get("content-desc", ""),
        hint=get("hint", ""),
        package=get("package", inherited_package),
        checkable=get("checkable") == "true",
        checked=get("checked") == "true",
        clickable=get("clickable") == "true",
        enabled=get("enabled") != "false",
        focusable=get("focusable") == "true",
        focused=get("focused") == "true",
        scrollable=get("scrollable") == "true",
        long_clickable=get("long-clickable") == "true",
        password=get("password") == "true",
        selected=get("selected") == "true",
        visible=get("visible-to-user", get("displayed")) != "false",
        index=int(get("index", position)),
        drawing_order=int(get("drawing-order", 0)),
    )
    if view.class_name.endswith(("EditText", "AutoCompleteTextView")):
        value = "" if view.text == view.hint else view.text
        view.unexplained_text = "" if "hint" in element.attributes else view.text
        max_length = int(get("max-length", 0)) or None
        view.editor = TextField(view.hint, value, view.password, multiline=True, max_length=max_length)
    return view
