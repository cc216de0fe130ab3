"""Builders for small dumps and window lists, written as the device writes them."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

from agentweb.core.errors import CommandError
from devices.parsers.windows import parse_windows
from devices.screen import (
    Listing,
    Node,
    Presence,
    Screen,
    find_all,
    parse_target,
    presence,
    read_screen,
    resolve,
    selector_from_filters,
)

CAPTURES = Path(__file__).resolve().parents[4] / "shared" / "captures"
needs_captures = pytest.mark.skipif(not CAPTURES.is_dir(), reason=f"real captures are not in {CAPTURES}")

APP = "org.sample.shop"
FULL = (0, 0, 1080, 2400)


def node(kind: str, box: tuple, *children: str, text: str = "", id: str = "", **more: object) -> str:
    attributes = {
        "text": text,
        "resource-id": id,
        "class": kind if "." in kind else f"android.widget.{kind}",
        "package": APP,
        "content-desc": more.pop("desc", ""),
        "hint": "",
        "enabled": True,
        "clickable": kind in ("Button", "ImageButton", "EditText", "CheckBox", "Switch"),
        "checkable": kind in ("CheckBox", "Switch"),
        "bounds": "[{},{}][{},{}]".format(*box),
    } | {name.replace("_", "-"): value for name, value in more.items()}
    written = " ".join(
        f"{name}={quoteattr(str(value).lower() if isinstance(value, bool) else str(value))}"
        for name, value in attributes.items()
        if value is not None
    )
    return f"<node {written}>{''.join(children)}</node>"


def band(top: int, height: int = 150) -> tuple:
    return 0, top, 1080, top + height


def text(words: str, top: int, **more: object) -> str:
    return node("TextView", (40, top, 700, top + 80), text=words, **more)


def button(words: str, top: int, **more: object) -> str:
    return node("Button", (40, top, 1040, top + 140), text=words, **more)


def field(top: int, *children: str, **more: object) -> str:
    return node("EditText", (40, top, 1040, top + 140), *children, **more)


def row(title: str, top: int, *extra: str) -> str:
    delete = node("Button", (800, top + 20, 1040, top + 130), text="Delete", id=f"{APP}:id/delete")
    title_node = text(title, top + 10, id=f"{APP}:id/title")
    return node("LinearLayout", band(top), title_node, *extra, delete, id=f"{APP}:id/row", clickable=True)


def rows(*titles: str, top: int = 300) -> str:
    items = (row(title, top + 150 * at) for at, title in enumerate(titles))
    return node("RecyclerView", (0, 300, 1080, 2100), *items, id=f"{APP}:id/list", scrollable=True)


def page(*children: str, box: tuple = FULL, **more: object) -> str:
    return node("FrameLayout", box, *children, **more)


def dump(*roots: str, rotation: int = 0) -> str:
    declaration = "<?xml version='1.0' encoding='UTF-8' ?>"
    return f'{declaration}<hierarchy rotation="{rotation}">{"".join(roots)}</hierarchy>'


def window(
    title: str = f"{APP}/{APP}.Main",
    frame: tuple = FULL,
    type: str = "BASE_APPLICATION",
    flags: str = "LAYOUT_IN_SCREEN",
    package: str = APP,
    region: str | None = None,
    visible: bool = True,
    display: int = 0,
) -> str:
    lines = [
        f"u0 {title}}}:",
        f"mDisplayId={display} rootTaskId=1",
        f"mOwnerUid=10100 showForAllUsers=false package={package} appop=NONE",
        f"mAttrs={{(0,0)(fillxfill) ty={type} fmt=TRANSLUCENT\n      fl={flags}\n      bhv=DEFAULT}}",
        *([] if region is None else [f"touchable region=SkRegion({region})"]),
        "Frames: display=[0,0][1080,2400] frame=[{},{}][{},{}] last=[0,0][0,0]".format(*frame),
        f"isVisible={str(visible).lower()}",
    ]
    return "\n    ".join(lines)


def keyboard_window(top: int = 1500, **more: object) -> str:
    region = f"(0,{top},1080,2400)"
    return window(
        "InputMethod", (0, 80, 1080, 2400), "INPUT_METHOD", "NOT_FOCUSABLE", "org.keys", region, **more
    )


def window_text(*windows: str, focus: int = -1, size: str = "1080x2400") -> str:
    """`windows` from top to bottom; `focus` is the position of the focused one."""
    headers = [f"Window{{a{at} {block}" for at, block in enumerate(windows)]
    return "\n".join(
        [
            "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)",
            "  Display: mDisplayId=0 (organized)",
            f"    init=1440x3120 560dpi cur={size} app={size}",
            f"  mCurrentFocus={headers[focus].partition(':' + chr(10))[0]}",
            "    mRotation=0 mDeferredRotationPauseCount=0",
            "WINDOW MANAGER WINDOWS (dumpsys window windows)",
            *(f"  Window #{at} {header}" for at, header in enumerate(headers)),
            "  mTopFocusedDisplayId=0\n",
        ]
    )


def screen_of(*children: str) -> Screen:
    return read_screen(dump(page(*children)))


def stacked(roots: list[str], *windows: str, focus: int = -1) -> Screen:
    return read_screen(dump(*roots), parse_windows(window_text(*windows, focus=focus)))


def matches(screen: Screen, selector: str) -> list[Node]:
    return find_all(screen, parse_target(selector).alternatives[0])


def the(screen: Screen, selector: str, **options: str) -> Node:
    return resolve(screen, parse_target(selector), {}, **options).node


def by_ref(before: Screen, selector: str, after: Screen):
    """Resolve on `after` the ref that a snapshot of `before` gave to the selector's element."""
    listing = Listing(before, 1)
    return resolve(after, parse_target(listing.ref_of(the(before, selector))), {1: listing})


def refusal(call, *arguments, **options) -> CommandError:
    with pytest.raises(CommandError) as raised:
        call(*arguments, **options)
    return raised.value


def text_presence(screen: Screen, text: str) -> Presence:
    """Whether a text, a description or a hint in the app contains `text`. Case matters."""
    return presence(screen, selector_from_filters({"textContains": text}), {})
