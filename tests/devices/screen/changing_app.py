"""A generated app that changes between a snapshot and a tap, and knows by itself what each touch hits.

Its layout, clipping and touch dispatch share no code with the screen model. Every control carries the
identity of what it does, which no dump shows.
Every row has a thumbnail of its own, which only a picture shows.
"""

import io
import itertools
import random
from dataclasses import dataclass, field, replace

from PIL import Image, ImageDraw

from agentweb.core.errors import CommandError
from devices.parsers.windows import parse_windows
from devices.screen import Listing, TwinGuard, aim, needs_picture, parse_target, read_screen, resolve
from tests.devices.screen import dumps

LIST_TOP, LIST_BOTTOM = 260, 2100
STYLES = ("views", "compose", "flat", "scroll view", "titles only")
CHANGES = (
    *("scroll", "scroll by rows", "insert", "insert a copy", "delete", "reorder", "recycle", "toggle"),
    *("edit row", "rename row", "relabel", "other folder", "tick", "banner"),
    *("keyboard", "dialog", "sheet", "snackbar", "close overlay"),
)
_NOUNS = ("Fern", "Moss", "Ivy", "Oak", "Reed", "Sage", "Yew", "Palm", "Rose", "Lime", "Flax", "Kelp")
_DETAILS = ("In stock", "Sold out", "Ships today", "Two left")


@dataclass
class Item:
    key: int
    title: str
    detail: str
    checked: bool = False


@dataclass
class Widget:
    """`children` run from back to front."""

    kind: str
    box: tuple[int, int, int, int]
    children: list["Widget"] = field(default_factory=list)
    does: tuple | None = None
    shows: dict = field(default_factory=dict)

    def clipped(self, to: tuple) -> "Widget | None":
        box = (*map(max, self.box[:2], to[:2]), *map(min, self.box[2:], to[2:]))
        if box[0] >= box[2] or box[1] >= box[3]:
            return None
        return replace(self, box=box, children=list(filter(None, (c.clipped(box) for c in self.children))))

    def touched(self, x: int, y: int) -> "Widget | None":
        if not (self.box[0] <= x < self.box[2] and self.box[1] <= y < self.box[3]):
            return None
        hit = next(filter(None, (child.touched(x, y) for child in reversed(self.children))), None)
        return hit or (self if self.does or self.shows.get("scrollable") else None)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def xml(self, is_views: bool, order: int = 0) -> str:
        """Views come sorted by position with a drawing order; Compose nodes come back to front without."""
        children = list(enumerate(self.children, start=1))
        if is_views:
            children.sort(key=lambda pair: (pair[1].box[1], pair[1].box[0]))
        shows = self.shows | {"clickable": bool(self.does), "drawing_order": order * is_views}
        if not is_views:
            shows.pop("id", None)
        return dumps.node(self.kind, self.box, *(child.xml(is_views, at) for at, child in children), **shows)


class App:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.keys = itertools.count()
        self.style = chance.choice(STYLES)
        self.is_views = self.style not in ("compose", "flat")
        self.row_height = chance.choice((140, 184, 230, 460))
        self.naming = chance.choice(("unique", "unique", "numbered", "same title", "runs", "all the same"))
        self.control = chance.choice(("Delete", "icon", "checkbox", "switch"))
        self.folder, self.seconds, self.banner, self.overlay = "Plants", 0, False, None
        self.buttons = ["Cancel", "Save"]
        self.items: list[Item] = []
        for _ in range(chance.choice((1, 2, 5, 30, 30))):
            is_copy = self.naming == "runs" and self.items and chance.random() < 0.4
            self.items.append(self._copy(self.items[-1]) if is_copy else self._item())
        self.scroll = 0
        self._scroll_by(chance.choice((0, chance.randrange(4000))))
        if chance.random() < 0.15:
            self.change(chance.choice(("dialog", "sheet")))

    def _item(self) -> Item:
        key = next(self.keys)
        name = f"{_NOUNS[key % 12]} {_NOUNS[key // 12 % 12].lower()}"
        if self.naming == "all the same":
            return Item(key, "Untitled", "Draft")
        if self.naming == "same title":
            return Item(key, "Invoice", name)
        return Item(key, f"Item {key}" if self.naming == "numbered" else name, self.chance.choice(_DETAILS))

    def _copy(self, item: Item) -> Item:
        return replace(item, key=next(self.keys))

    def _scroll_by(self, pixels: int) -> None:
        most = len(self.items) * self.row_height - (LIST_BOTTOM - LIST_TOP)
        self.scroll = max(0, min(self.scroll + pixels, most))

    def change(self, what: str) -> None:
        chance, items = self.chance, self.items
        at = min(self.scroll // self.row_height + chance.randrange(8), len(items) - 1)
        if what == "scroll":
            self._scroll_by(chance.randint(-1500, 1500))
        elif what == "scroll by rows":
            self._scroll_by(chance.randint(-9, 9) * self.row_height)
        elif what == "insert" or not items:
            items.insert(max(at, 0), self._item())
        elif what == "insert a copy":
            items.insert(at + chance.randrange(2), self._copy(items[at]))
        elif what == "delete":
            del items[at]
        elif what == "reorder":
            items.insert(chance.randrange(len(items)), items.pop(at))
        elif what == "recycle":
            self.items = [self._item() for _ in items]
        elif what == "toggle":
            items[at].checked = not items[at].checked
        elif what == "edit row":
            items[at].detail = f"Edited {chance.choice(_NOUNS)}{next(self.keys)}"
        elif what == "rename row":
            items[at].title = f"Renamed {chance.choice(_NOUNS)}{next(self.keys)}"
        elif what == "relabel":
            self.buttons[chance.randrange(2)] = chance.choice(("Delete account", "Cancel order", "Save all"))
        elif what == "other folder":
            self.folder, self.items = f"Archive {next(self.keys)}", [self._copy(item) for item in items]
        elif what == "tick":
            self.seconds += 7
        elif what == "banner":
            self.banner = not self.banner
        else:
            self.overlay = None if what == "close overlay" else (what, f"Remove {self._item().title}?")
        self._scroll_by(0)

    def _button(self, words: str, box: tuple, does: tuple, id: str) -> Widget:
        if self.is_views:
            return Widget("Button", box, does=does, shows={"text": words, "id": id})
        inner = (box[0] + 30, box[1] + 20, box[2] - 30, box[3] - 20)
        return Widget("android.view.View", box, [Widget("TextView", inner, shows={"text": words})], does)

    def _row(self, item: Item, top: int) -> list[Widget]:
        box, does = (0, top, 1080, top + self.row_height), ("open", item.key)
        if self.style == "titles only":
            return [Widget("TextView", box, does=does, shows={"text": item.title, "id": "row"})]
        title = Widget("TextView", (40, top + 10, 700, top + 65), shows={"text": item.title, "id": "title"})
        detail = Widget(
            "TextView", (40, top + 70, 700, top + 120), shows={"text": item.detail, "id": "detail"}
        )
        place, acts = (800, top + 10, 1040, top + 120), (self.control, item.key)
        control = {
            "Delete": self._button("Delete", place, acts, "delete"),
            "icon": Widget("ImageButton", place, does=acts, shows={"id": "more"}),
            "checkbox": Widget("CheckBox", place, does=acts, shows={"id": "pick", "checked": item.checked}),
            "switch": Widget("Switch", place, does=acts, shows={"desc": item.title, "checked": item.checked}),
        }[self.control]
        if self.style == "flat":
            return [title, detail, control]
        kind = "LinearLayout" if self.is_views else "android.view.View"
        return [Widget(kind, box, [title, detail, control], does, {"id": "row"})]

    def _list(self) -> Widget:
        box = (0, LIST_TOP + 120 * self.banner, 1080, LIST_BOTTOM)
        tops = itertools.count(box[1] - self.scroll, self.row_height)
        parts = [part for item, top in zip(self.items, tops, strict=False) for part in self._row(item, top)]
        shows = {"id": "list", "scrollable": len(self.items) * self.row_height > box[3] - box[1]}
        if self.style == "scroll view":
            return Widget("ScrollView", box, [Widget("LinearLayout", box, parts)], shows=shows)
        return Widget("RecyclerView" if self.is_views else "android.view.View", box, parts, shows=shows)

    def _question(self, box: tuple, question: str) -> Widget:
        left, top, right, bottom = box
        asks = Widget("TextView", (left + 40, top + 40, right - 40, top + 140), shows={"text": question})
        no = self._button("Cancel", (left + 40, bottom - 180, 500, bottom - 40), ("no", question), "left")
        yes = self._button("Delete", (560, bottom - 180, right - 40, bottom - 40), ("yes", question), "right")
        return Widget("FrameLayout", box, [asks, no, yes], does=("panel", question))

    def draw(self) -> "Picture":
        overlay, question = self.overlay or (None, "")
        clock = f"Synced 09:{self.seconds % 60:02}"
        bar = [
            Widget("ImageButton", (0, 90, 150, 240), does=("up", self.folder), shows={"desc": "Navigate up"}),
            Widget("TextView", (170, 110, 640, 220), shows={"text": self.folder}),
            Widget("TextView", (680, 110, 1060, 220), shows={"text": clock}),
        ]
        footer = [
            self._button(words, (40 + 520 * at, 2140, 520 + 520 * at, 2290), (words, at, self.folder), id)
            for at, (words, id) in enumerate(zip(self.buttons, ("left", "right"), strict=True))
        ]
        parts = [Widget("LinearLayout", (0, 80, 1080, 250), bar), self._list()]
        if self.banner:
            parts.insert(1, Widget("TextView", (0, 260, 1080, 370), shows={"text": "You are offline"}))
        parts.append(Widget("LinearLayout", (0, 2120, 1080, 2310), footer))
        if overlay == "sheet":
            parts.append(Widget("android.view.View", dumps.FULL, does=("scrim",)))
            parts.append(self._question((0, 1800, 1080, 2310), question))
        elif overlay == "snackbar":
            parts.append(self._button("Undo", (20, 1900, 1060, 2060), ("undo", question), "snack"))
        root = Widget("FrameLayout", dumps.FULL, parts).clipped(dumps.FULL)
        dialog = self._question((80, 900, 1000, 1400), question) if overlay == "dialog" else None
        first_top = LIST_TOP + 120 * self.banner - self.scroll
        thumbnails = {item.key: first_top + at * self.row_height for at, item in enumerate(self.items)}
        dumps_both = self.chance.random() < 0.5
        return Picture(root, dialog, overlay == "keyboard", self.is_views, dumps_both, thumbnails)


@dataclass
class Picture:
    app: Widget
    dialog: Widget | None
    keyboard: bool
    is_views: bool
    dumps_app_behind_dialog: bool
    # The top of each item's row.
    thumbnails: dict[int, int] = field(default_factory=dict)

    def jpeg(self) -> bytes:
        """At a quarter of the display's size."""
        image = Image.new("RGB", (270, 600), "white")
        pen = ImageDraw.Draw(image)

        def fill(box: tuple, colour: object) -> None:
            pen.rectangle([edge // 4 for edge in box], colour)

        rows = next(widget for widget in self.app.walk() if widget.shows.get("id") == "list")
        for key, top in self.thumbnails.items():
            chance = random.Random(key)
            for part in range(4):
                box = (
                    710,
                    max(top + 30 * part + 10, rows.box[1]),
                    790,
                    min(top + 30 * part + 40, rows.box[3]),
                )
                colour = tuple(chance.randbytes(3))
                if box[1] < box[3]:
                    fill(box, colour)
        for widget in self.app.walk():
            if widget.shows.get("checked"):
                fill(widget.box, "blue")
            elif widget.does and widget.does[0] in ("panel", "undo"):
                fill(widget.box, "black")
        if self.keyboard:
            fill((0, 1500, 1080, 2400), "grey")
        if self.dialog:
            fill(self.dialog.box, "silver")
        image.save(encoded := io.BytesIO(), "JPEG")
        return encoded.getvalue()

    def roots(self) -> list[Widget]:
        shows_app = not self.dialog or self.dumps_app_behind_dialog
        return [*([self.app] if shows_app else []), *([self.dialog] if self.dialog else [])]

    def read(self):
        windows = [dumps.keyboard_window(visible=self.keyboard)]
        if self.dialog:
            windows.append(dumps.window(frame=self.dialog.box, type="APPLICATION"))
        state = parse_windows(dumps.window_text(*windows, dumps.window(), focus=1))
        return read_screen(dumps.dump(*(root.xml(self.is_views) for root in self.roots())), state)

    def touch(self, x: int, y: int) -> tuple | None:
        if self.keyboard and y >= 1500:
            return ("key",)
        hit = (self.dialog or self.app).touched(x, y)
        return hit.does if hit else None

    def tap(self, ref: str, origin: Listing) -> tuple | CommandError | None:
        """What the screen model's tap on `ref` hits, or its refusal."""
        screen = self.read()
        try:
            point = aim(screen, resolve(screen, parse_target(ref), {1: origin}).node)
        except CommandError as refusal:
            return refusal
        return self.touch(point.x, point.y)

    def controls(self) -> list[Widget]:
        return [widget for root in self.roots() for widget in root.walk() if widget.does]

    def offers(self, does: tuple) -> bool:
        """Whether a person could tap it now."""
        boxes = [widget.box for widget in self.controls() if widget.does == does]
        return any(self.touch((box[0] + box[2]) // 2, (box[1] + box[3]) // 2) == does for box in boxes)


def play(seed: int) -> tuple[str, str]:
    """Snapshot, change, tap by ref. Gives the outcome and an account of the case."""
    chance = random.Random(seed)
    app = App(chance)
    while not (before := app.draw()).controls():
        app.change("insert")
    meant = chance.choice(before.controls())
    looks_before = {item.key: (item.title, item.detail) for item in app.items}
    listing = Listing(before.read(), 1)
    in_dialog = before.dialog is not None and any(widget is meant for widget in before.dialog.walk())
    ref = next(
        element.ref
        for element in listing.elements
        if (element.node.bounds, element.node.clickable) == (meant.box, True)
        and element.node.class_name.endswith(meant.kind)
        and element.node.layer.is_dialog == in_dialog
    )
    changes = chance.choices(CHANGES, k=chance.choice((1, 1, 2, 3)))
    for change in changes:
        app.change(change)
    after = app.draw()
    # The session is told of no change: it is a person or the app that scrolls.
    if needs_picture(listing.screen):
        listing.twin_guard = TwinGuard(listing.screen, before.jpeg(), after.jpeg)
    account = f"seed {seed}: {app.style}, {app.naming}, {changes}, meant {meant.does}"

    hit = after.tap(ref, listing)
    if isinstance(hit, CommandError):
        if not after.offers(meant.does):
            return "refused, gone or covered", account
        has_twin = _has_twin(app, meant.does[-1], looks_before)
        return f"refused, still there{', has a twin' * has_twin}", f"{account}: {hit.message}"
    if hit == meant.does:
        return "right", account
    return "wrong", f"{account}, hit {hit}"


def _look(app: App, title_and_detail: tuple[str, str]) -> tuple[str, ...]:
    return title_and_detail[:1] if app.style == "titles only" else title_and_detail


def _has_twin(app: App, key: object, looks_before: dict) -> bool:
    if key not in looks_before:
        return False
    others = [look for other, look in looks_before.items() if other != key]
    others += [(item.title, item.detail) for item in app.items if item.key != key]
    return _look(app, looks_before[key]) in [_look(app, look) for look in others]
