"""Generated pages that keep their layout and buttons while what they are about changes, or only ticks.

Each story draws a page from a few facts, and says which of them make a control another control.
"""

import random
from collections.abc import Callable

from agentweb.core.errors import CommandError
from devices.screen import Listing
from tests.devices.screen import dumps
from tests.devices.screen.changing_app import Picture, Widget

_NAMES = (
    ("Fern", "Moss", "Ivy", "Old oak", "Reed bed"),
    ("Order 1041", "Order 1042", "Order 7", "Order 8"),
    ("#88 paid", "#89 paid", "#90 paid"),
    ("Room 12, east wing", "Room 14, east wing", "Room 3, east wing"),
    ("2024-05-03", "2024-05-04", "2023-05-03"),
    ("Step 1 of 4", "Step 2 of 4", "Step 3 of 4"),
    ("订单12", "订单13", "订单14"),
    ("+1 555 0100", "+1 555 0101", "+1 555 0199"),
)
_QUESTIONS = (
    ("Delete the draft?", "Delete the account?"),
    ("Delete 2 files?", "Delete 200 files?", "Delete 3 files?"),
    ("Pay $5.00", "Pay $50.00", "Pay $5.01"),
)
_TICKS = (
    ("09:41", "09:42", "10:00"),
    ("9:59 AM", "10:00 AM", "12:01 PM"),
    ("Updated just now", "Updated 1 minute ago", "Updated 2 minutes ago"),
    ("Resend in 29", "Resend in 28", "Resend in 9"),
    ("1 viewer", "2 viewers", "30 viewers"),
    ("41%", "42%", "100%"),
    ("剩余30秒", "剩余29秒", "剩余9秒"),
)


class Story:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.is_views = chance.random() < 0.5
        self.centred = chance.random() < 0.3
        self.holder = chance.choice(("LinearLayout", "ScrollView", "RecyclerView"))
        self.in_toolbar = chance.random() < 0.4
        self.choices = {
            "name": chance.choice(_NAMES),
            "question": chance.choice(_QUESTIONS),
            "tick": chance.choice(_TICKS),
            "tab": ("Inbox", "Trash", "Spam"),
            "call": ("Missed", "Incoming", "Outgoing"),
            "day": ("Monday", "Tuesday", "Today"),
            "on": (False, True),
            "count": (3, 4),
        }
        self.facts = {fact: chance.choice(values) for fact, values in self.choices.items()}
        self.body = chance.choice(_BODIES)

    def change(self) -> str:
        fact = self.chance.choice(("tick", *self.body.facts))
        self.facts[fact] = self.chance.choice([v for v in self.choices[fact] if v != self.facts[fact]])
        return fact

    def text(self, words: object, top: int, id: str = "", height: int = 70, left: int = 40) -> Widget:
        width = 20 * len(str(words))
        left = 540 - width // 2 if self.centred and left == 40 else left
        return Widget("TextView", (left, top, left + width, top + height), shows={"text": words, "id": id})

    def button(self, words: str, left: int, top: int, does: tuple, id: str = "") -> Widget:
        box = (left, top, left + 200, top + 120)
        if self.is_views:
            return Widget("Button", box, does=does, shows={"text": words, "id": id})
        inner = Widget("TextView", (left + 20, top + 20, left + 180, top + 100), shows={"text": words})
        return Widget("android.view.View", box, [inner], does)

    def holding(self, parts: list[Widget], holder: str | None = None) -> Widget:
        box, holder = (0, 420, 1080, 2100), holder or self.holder
        if holder == "ScrollView":
            parts = [Widget("LinearLayout", box, parts)]
        kind = holder if self.is_views else "android.view.View"
        return Widget(kind, box, parts, shows={"scrollable": holder != "LinearLayout"})

    def draw(self) -> Picture:
        action, parts, dialog = self.body.draw(self)
        bar = [self.text("Details", 120, left=160), self.text(self.facts["tick"], 120, left=380)]
        if action and self.in_toolbar:
            bar.append(self.button("Delete", 860, 100, action))
        elif action:
            parts.append(self.button("Delete", 440, 2150, action))
        root = Widget("FrameLayout", dumps.FULL, [Widget("LinearLayout", (0, 80, 1080, 240), bar), *parts])
        return Picture(root, dialog, False, self.is_views, False)


class Body:
    def __init__(self, draw: Callable[[Story], tuple], *facts: str) -> None:
        self.draw, self.facts = draw, facts


def _detail(story: Story) -> tuple:
    name = story.facts["name"]
    parts = [story.text("Overview", 460, height=50), story.text(name, 560, "name", 110)]
    parts += [story.text("Kept since spring", 720), story.button("Share", 40, 900, ("share", name))]
    return ("delete", name), [story.holding(parts)], None


def _photo(story: Story) -> tuple:
    name = story.facts["name"]
    photo = Widget("ImageView", (0, 420, 1080, 2100), shows={"desc": name})
    return ("delete", name), [Widget("ViewPager", photo.box, [photo], shows={"scrollable": True})], None


def _asking(story: Story, top: int) -> Widget:
    question = story.facts["question"]
    parts = [story.text("Are you sure", top + 40, left=100), story.text(question, top + 160, left=100)]
    parts += [story.button("Cancel", 400, top + 340, ("no", question))]
    parts += [story.button("OK", 700, top + 340, ("yes", question))]
    return Widget("FrameLayout", (60, top, 1020, top + 500), parts)


def _dialog(story: Story) -> tuple:
    return None, [], _asking(story, 900)


def _sheet(story: Story) -> tuple:
    scrim = Widget("android.view.View", dumps.FULL, does=("scrim",))
    return None, [story.text("Files", 500), scrim, _asking(story, 1800)], None


def _tabs(story: Story) -> tuple:
    chosen = story.facts["tab"]
    tabs = [
        Widget("TextView", (360 * at, 250, 360 * at + 360, 400), [], ("tab", name), {"text": name})
        for at, name in enumerate(story.choices["tab"])
    ]
    for tab in tabs:
        tab.shows["selected"] = tab.does[1] == chosen
    empty = story.button("Empty", 440, 2150, ("empty", chosen))
    return None, [Widget("LinearLayout", (0, 250, 1080, 400), tabs), empty], None


def _rows(story: Story, *rows: list[Widget]) -> tuple:
    items = [
        Widget("LinearLayout", (0, 420 + 200 * at, 1080, 620 + 200 * at), parts, shows={"id": "row"})
        for at, parts in enumerate(rows)
    ]
    return None, [story.holding(items, "RecyclerView")], None


def _calls(story: Story) -> tuple:
    def call(top: int, who: str, kind: str, note: str) -> list[Widget]:
        icon = Widget("ImageView", (0, top, 40, top + 60), shows={"desc": kind})
        words = [story.text(who, top, "who", left=60), story.text(note, top + 80, "note", left=60)]
        return [*words, icon, story.button("Delete", 860, top, ("delete", who, kind, note), "delete")]

    first = call(430, "Mum", story.facts["call"], story.facts["name"])
    return _rows(story, first, call(630, "Dad", "Blocked", "Home"), call(830, "Ann", "Voicemail", "Work"))


def _sections(story: Story) -> tuple:
    def task(top: int, day: str, title: str) -> list[Widget]:
        done = story.button("Done", 860, top, ("done", day, title), "done")
        return [story.text(title, top, "title", left=60), done]

    day = story.facts["day"]
    first = [story.text("Sunday", 480, "day", left=20)], task(630, "Sunday", "Nap")
    second = [story.text(day, 880, "day", left=20)], task(1030, day, "Gym"), task(1230, day, "Shop")
    return _rows(story, *first, *second)


def _basket(story: Story) -> tuple:
    def line(top: int, name: str, count: int) -> list[Widget]:
        words = [story.text(name, top, "name", left=20), story.text(f"${count * 5}.00", top + 80, left=20)]
        less, more = (story.button(sign, left, top, (sign, name)) for sign, left in (("-", 500), ("+", 820)))
        return [*words, less, story.text(count, top + 20, left=740), more]

    count = story.facts["count"]
    _, parts, _ = _rows(story, line(430, "Fern", count), line(630, "Moss", 1))
    total = story.text(f"Total ${count * 5 + 5}.00", 2150, left=20)
    return None, [*parts, total, story.button("Pay", 800, 2150, ("pay",))], None


def _likes(story: Story) -> tuple:
    def post(top: int, title: str, likes: int) -> list[Widget]:
        like = story.button(f"♥ {likes}", 860, top, ("like", title), "like")
        return [story.text(title, top, "title", left=60), like]

    return _rows(story, post(430, "Ferns", story.facts["count"]), post(630, "Mosses", 4))


def _switches(story: Story) -> tuple:
    def setting(top: int, title: str, on: bool) -> list[Widget]:
        switch = Widget("Switch", (860, top, 1040, top + 150), [], ("switch", title), {"checked": on})
        summary = story.text("In use" if on else "Not in use", top + 80, "summary", left=60)
        return [story.text(title, top, "title", left=60), summary, switch]

    return _rows(story, setting(430, "Wi-Fi", False), setting(630, "Bluetooth", story.facts["on"]))


_BODIES = (
    *(Body(draw, "name") for draw in (_detail, _detail, _photo)),
    *(Body(draw, "question") for draw in (_dialog, _sheet)),
    *(Body(draw, "count") for draw in (_basket, _likes)),
    Body(_tabs, "tab"),
    Body(_calls, "call", "name"),
    Body(_sections, "day"),
    Body(_switches, "on"),
)


def play(seed: int) -> tuple[str, str]:
    """Snapshot, change, tap by ref. Gives the outcome and an account of the case."""
    chance = random.Random(seed)
    story = Story(chance)
    before, facts = story.draw(), dict(story.facts)
    meant = chance.choice([control for control in before.controls() if control.does != ("scrim",)])
    listing = Listing(before.read(), 1)
    ref = next(e.ref for e in listing.elements if e.node.clickable and e.node.bounds == meant.box)
    changed = {story.change() for _ in range(chance.choice((1, 1, 2)))}
    after = story.draw()
    changes = [f"{facts[fact]} to {story.facts[fact]}" for fact in sorted(changed)]
    layout = f"{story.body.draw.__name__}, {story.holder}, {'views' if story.is_views else 'compose'}"
    account = f"page seed {seed}: {layout}, {changes}, meant {meant.does}"

    hit = after.tap(ref, listing)
    if isinstance(hit, CommandError):
        outcome = "refused, still there" if after.offers(meant.does) else "refused, gone or covered"
        return outcome, f"{account}: {hit.message}"
    return ("right", account) if hit == meant.does else ("wrong", f"{account}, hit {hit}")
