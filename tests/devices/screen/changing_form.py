"""A generated form that is typed into, scrolled and squeezed by the keyboard between a snapshot and a tap."""

import random

from agentweb.core.errors import CommandError
from devices.screen import Listing
from tests.devices.screen import dumps
from tests.devices.screen.changing_app import Picture, Widget

STYLES = (
    "id and hint",
    "shared id and hint",
    "floating label",
    "placeholder",
    "caption above",
    "caption beside",
)
CHANGES = (
    "type",
    "type",
    "keyboard",
    "scroll",
    "scroll by fields",
    "error",
    "add field",
    "drop field",
    "next page",
)
_NAMES = (
    "Name",
    "Street",
    "City",
    "Region",
    "Country",
    "Phone",
    "Email",
    "Firm",
    "Notes",
    "Gate",
    "Floor",
    "Door",
)
_TOP, _STEP = 260, 260


class Form:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.style = chance.choice(STYLES)
        self.is_views = "hint" in self.style or (self.style.startswith("caption") and chance.random() < 0.5)
        self.names = list(_NAMES[: chance.choice((1, 2, 4, 9))])
        self.spare = [name for name in _NAMES if name not in self.names]
        self.title, self.keyboard, self.scroll = "Delivery", False, 0
        self.values: dict[str, str] = {}
        self.errors: set[str] = set()
        for change in chance.choices(("type", "scroll", "keyboard"), k=chance.randrange(3)):
            self.change(change)

    def change(self, what: str) -> None:
        chance = self.chance
        name = chance.choice(self.names)
        if what == "type":
            self.values[name] = chance.choice(("1", "Oslo", f"My {name.lower()}"))
        elif what == "keyboard":
            self.keyboard = not self.keyboard
        elif what.startswith("scroll"):
            self.scroll += chance.randint(-700, 700) if what == "scroll" else _STEP * chance.randint(-3, 3)
        elif what == "error":
            self.errors ^= {name}
        elif what == "add field":
            self.names.insert(self.names.index(name), self.spare.pop())
        elif what == "drop field" and len(self.names) > 1:
            self.names.remove(name)
        elif what == "next page":
            self.title, self.values = "Billing", {}
        self.scroll = max(0, min(self.scroll, self._overflow()))

    def _bottom(self) -> int:
        return 1500 if self.keyboard else 2300

    def _overflow(self) -> int:
        return _STEP * (len(self.names) + 1) + 60 * len(self.errors) - (self._bottom() - _TOP)

    def _field(self, name: str, top: int) -> list[Widget]:
        value, beside = self.values.get(name, ""), self.style == "caption beside"
        box = (400 if beside else 40, top + 80, 1040, top + 230)
        field = Widget("EditText", box, does=("field", name, self.title), shows={"text": value})
        if "hint" in self.style:
            field.shows = {
                "text": value or name,
                "hint": name,
                "id": "input" if "shared" in self.style else name,
            }
        elif self.style == "floating label" or (self.style == "placeholder" and not value):
            field.children = [Widget("TextView", (60, top + 90, 500, top + 140), shows={"text": name})]
        elif self.style.startswith("caption"):
            place = (40, top + 120, 380, top + 190) if beside else (40, top + 10, 500, top + 70)
            return [Widget("TextView", place, shows={"text": name}), field]
        return [field]

    def draw(self) -> Picture:
        parts, top = [], _TOP - self.scroll
        for name in self.names:
            parts += self._field(name, top)
            top += _STEP
            if name in self.errors:
                parts.append(Widget("TextView", (40, top - 20, 600, top + 30), shows={"text": "Required"}))
                top += 60
        parts.append(
            Widget("Button", (40, top + 40, 1040, top + 200), [], ("send", self.title), {"text": "Send"})
        )
        box = (0, _TOP, 1080, self._bottom())
        content = [Widget("LinearLayout", box, parts)] if self.is_views else parts
        body = Widget("ScrollView", box, content, shows={"scrollable": self._overflow() > 0})
        title = Widget("TextView", (40, 110, 640, 220), shows={"text": self.title})
        root = Widget("FrameLayout", dumps.FULL, [title, body]).clipped(dumps.FULL)
        return Picture(root, None, self.keyboard, self.is_views, False)


def play(seed: int) -> tuple[str, str]:
    """Snapshot, change, tap by ref. Gives the outcome and an account of the case."""
    chance = random.Random(seed)
    form = Form(chance)
    before = form.draw()
    meant = chance.choice(before.controls())
    listing = Listing(before.read(), 1)
    ref = next(e.ref for e in listing.elements if e.node.clickable and e.node.bounds == meant.box)
    changes = chance.choices(CHANGES, k=chance.choice((1, 1, 2, 3)))
    for change in changes:
        form.change(change)
    after = form.draw()
    account = f"form seed {seed}: {form.style}, {changes}, meant {meant.does}"

    hit = after.tap(ref, listing)
    if isinstance(hit, CommandError):
        outcome = "refused, still there" if after.offers(meant.does) else "refused, gone or covered"
        return outcome, f"{account}: {hit.message}"
    if hit == meant.does:
        return "right", account
    if before.app.xml(form.is_views) == after.app.xml(form.is_views):
        return "unknowable: the dump is unchanged", account
    return "wrong", f"{account}, hit {hit}"
