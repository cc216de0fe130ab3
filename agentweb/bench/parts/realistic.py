"""Whole journeys on a phone that takes time, beside the peers and the floor."""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial

from agentweb.bench import admission, journeys
from agentweb.bench.daemons import OURS, Daemon
from agentweb.bench.journeys import CHECKOUT, FLOOR, SHOP, TAPS, Peer, Script, Step
from agentweb.bench.phones import Latency, Record, VirtualDevice
from agentweb.bench.readings import Reading, in_sequence
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell, Client, Result
from agentweb.bench.rig import Rig
from agentweb.bench.screens import Screen
from agentweb.bench.tools import ServerTool, Uiautomator2
from agentweb.bench.wire import Wire

TAP, FLOW, RECORDED = JOURNEYS = (
    "Tap, settle and observe",
    "Checkout",
    "Checkout with a trace, capture and report",
)
PLAIN_TAP, TRACED_TAP = "A tap without a trace", "A traced tap"
TRACED_LOOKS = "Looks that a traced tap waits for"
TRACED_PICTURES = "Pictures that a traced tap waits for"
ROUNDS = 4
START_MS = 300
PICTURE_MS = 100
TIMED = Latency(
    f"{START_MS} ms a start, {PICTURE_MS} ms a picture, 35 ms a dumpsys, and seeded slides and loading",
    ("--realtime", "--delay", "dumpsys=35"),
)
_DUMP, _PICTURES = "dumpWindowHierarchy", ("takeScreenshot", "screencap")
_SIGN_IN = Screen("shop", SHOP, ".MainActivity", "guest", None)
_CATALOG = Screen("shop", SHOP, ".CatalogActivity", "cart", None)
# An agent thinks between its commands, and what a server does in the background ends meanwhile.
_THINKING_S = 0.6

# `CHECKOUT` as agentweb is told it: as a flow, which is always traced, and as a batch, which is not.
_ADD, _IN_CART = 'text:Add right-of:text:"Amber Mug"', 'id:name text:"Amber Mug"'
_FORM = [step for step in CHECKOUT if step.text]
_FLOW = [
    "tap id:guest",
    f"tap {_ADD}",
    "tap id:cart",
    f"verify exists {_IN_CART}",
    "tap id:checkout",
    *(f'set-text id:{step.target} "{step.text}"' for step in _FORM),
    "hide-keyboard",
    "tap id:place_order settle=true",
    "verify exists id:continue_shopping",
]
_BATCH = [
    {"command": "action tap", "ref": "id:guest"},
    {"command": "action tap", "ref": _ADD},
    {"command": "action tap", "ref": "id:cart"},
    {"command": "expect exists", "ref": _IN_CART},
    {"command": "action tap", "ref": "id:checkout"},
    *({"command": "action set-text", "ref": f"id:{step.target}", "text": step.text} for step in _FORM),
    {"command": "action keyboard dismiss"},
    {"command": "action tap", "ref": "id:place_order", "settle": True},
    {"command": "expect exists", "ref": "id:continue_shopping"},
]


def named(measure: str, dump_ms: int) -> str:
    return f"{measure}, {dump_ms} ms dumps"


def dumps_in(result: Result) -> list[int]:
    found = (re.fullmatch(rf"{FLOW}, (\d+) ms dumps", cell.measure) for cell in result.cells)
    return list(dict.fromkeys(int(match[1]) for match in found if match))


class Course:
    """Sets the phone up for a journey, times a tool on it, and judges that by the phone's record."""

    def __init__(self, rig: Rig, phone: VirtualDevice, daemon: Daemon, dump_ms: int) -> None:
        self.rig, self.phone, self.daemon, self.dump_ms = rig, phone, daemon, dump_ms
        self.referee = Referee(phone, _SIGN_IN, daemon)
        # Without a seed, the app answers at once.
        self.seed: int | None = None

    def cell(self, measure: str, tool: str = OURS, client: Client = "kept client") -> Cell:
        """Its `planned` grows with each sample that is begun."""
        cell = self.rig.result.cell(measure, tool) or self.rig.cell(measure, _SIGN_IN, 0, client, tool=tool)
        cell.planned, cell.admitted = cell.planned + 1, True
        return cell

    def open(self, screen: Screen) -> Reading:
        """Opens the screen with an empty cart, and returns agentweb's snapshot of it."""
        self.phone.shell("pm", "clear", SHOP)
        self.referee.screen = screen
        self.referee.open()
        self.daemon.reconnect()
        admission.setup_succeeded(seen := self.daemon.post("/ui/snapshot"))
        return seen

    def take(self, cell: Cell, steps: Sequence[Step], play: Callable[[], Reading]) -> Record:
        """The record's calls are those that had ended when the tool answered."""
        time.sleep(_THINKING_S)
        self._pace(self.seed, self.dump_ms, PICTURE_MS)
        began, reading = time.monotonic(), play()
        ended, record = began + reading.sample.wall_ms / 1000, self.phone.take_record()
        cell.samples.append(reading.sample)
        reading.sample.device_round_trips = len(record.calls)
        self._pace(None, 0, 0)
        self.referee.restart_automation()
        journeys.judge(reading, steps, record, ended, self.referee.look())
        return record._replace(calls=[call for call in record.calls if call.ended and call.ended <= ended])

    def race(self, measure: str, steps: Sequence[Step], peers: list[Peer]) -> None:
        measure, ours = named(measure, self.dump_ms), ServerTool(self.daemon)
        tree = self.open(_SIGN_IN if steps == CHECKOUT else _CATALOG).tree
        target = tree and tree.find(steps[0].target)
        assert target
        play = self._batch if steps == CHECKOUT else partial(ours.tap_and_observe, target)
        record = self.take(self.cell(measure), steps, play)
        for peer in peers:
            self.open(self.referee.screen)
            peer.reconnect()
            self.take(self.cell(measure, peer.name, peer.client), steps, partial(Script(peer).play, steps))
        self.cell(measure, FLOOR, "in process").samples.append(journeys.floor_of(steps, record, self.dump_ms))

    def warm_up(self) -> None:
        """A server loads the code for flows, pictures and reports when it first needs it."""
        self.open(_SIGN_IN)
        admission.setup_succeeded(self._flow_and_report())

    def record_checkout(self) -> None:
        """The capture runs already, as it does for all but the first flow of a session."""
        cell = self.cell(named(RECORDED, self.dump_ms))
        self.daemon.reconnect()
        if (started := self.daemon.post("/network/start").sample).failure:
            cell.samples.append(started)
            return
        self.open(_SIGN_IN)
        self.take(cell, CHECKOUT, self._flow_and_report)
        if "/api/orders" not in str(self.daemon.post("/network/list").reply):
            cell.samples[-1].fail("no_effect", "The order's request was not captured.")
        admission.setup_succeeded(self.daemon.post("/network/stop"))

    def tap_with_and_without_trace(self) -> tuple[int, int]:
        """Returns how many looks and pictures the traced one waited for."""
        self._add_to_cart(PLAIN_TAP)
        admission.setup_succeeded(self.daemon.post("/trace/start"))
        record = self._add_to_cart(TRACED_TAP)
        admission.setup_succeeded(self.daemon.post("/trace/stop"))
        return waited_for(record)

    def _add_to_cart(self, measure: str) -> Record:
        tree = self.open(_CATALOG).tree
        target = tree and tree.find("add")
        assert target
        return self.take(self.cell(measure), CHECKOUT[1:2], partial(ServerTool(self.daemon).tap, target))

    def _batch(self) -> Reading:
        return self.daemon.post("/batch", commands=_BATCH)

    def _flow_and_report(self) -> Reading:
        ran = self.daemon.post("/tasks/script/run", script="\n".join(_FLOW))
        return in_sequence(
            ran,
            lambda: self.daemon.post(
                "/trace/export", id=ran.reply["trace_id"], format="report", session_id=None
            ),
        )

    def _pace(self, seed: int | None, dump_ms: int, picture_ms: int) -> None:
        self.phone.pace(seed, START_MS, **{_DUMP: dump_ms}, **dict.fromkeys(_PICTURES, picture_ms))


def waited_for(record: Record) -> tuple[int, int]:
    """Counts the looks, and the pictures that were not taken during one of them."""
    looks = [call for call in record.calls if call.name == _DUMP]
    pictures = [
        call
        for call in record.calls
        if call.name.startswith(_PICTURES)
        and not any(call.began < (look.ended or 0) and look.began < (call.ended or 0) for look in looks)
    ]
    return len(looks), len(pictures)


def run(rig: Rig) -> None:
    phone, rounds = rig.virtual_phones(1, TIMED)[0], rig.samples(ROUNDS, short=1)
    ours, *others = rig.start_ours_and_peer(phone)
    peers: list[Peer] = [*map(ServerTool, others), Uiautomator2(Wire(phone.adb, phone.serial))]
    Course(rig, phone, ours, 0).warm_up()
    for dump_ms in rig.plan.dumps_ms:
        course = Course(rig, phone, ours, dump_ms)
        for course.seed in range(rounds):
            for step in TAPS:
                course.race(TAP, [step], peers)
            course.race(FLOW, CHECKOUT, peers)
            course.record_checkout()
    course = Course(rig, phone, ours, rig.plan.dumps_ms[0])
    looks, pictures = zip(*(course.tap_with_and_without_trace() for _ in range(rounds)), strict=True)
    rig.result.add_figure(TRACED_LOOKS, max(looks), "")
    rig.result.add_figure(TRACED_PICTURES, max(pictures), "")
