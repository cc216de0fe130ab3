"""Short errands on the timed phone, each judged by what the phone knows. A seed decides all their timings.

An errand is a first input, a pause such as a caller makes, and then the command that is on trial.
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple

from devices.virtual import VirtualPhone
from devices.virtual.apps.shop.store import PRODUCTS
from tests.support.scenes import SHOP
from tests.support.server import eventually

EARLY, WRONG, FALSE = FAULTS = "early settle", "wrong tap", "false verdict"
RIGHT = "right"
# Honest, but of no use to the caller.
GAVE_UP = "gave up"
# Long enough for a busy machine. No trial that goes well waits for it.
PATIENT = {"timeout_ms": 15_000}


class Errand(NamedTuple):
    name: str
    begins_on: str
    steps: list
    # Ids: of what takes a tap afterwards, and of what is there only before.
    brings: str
    leaves: str | None = None
    which: str = ""


def tap(target):
    return "action tap", {"ref": target}


BACK = "action back", {}
ERRANDS = [
    Errand("cold start", "", [tap("text:Shop")], "guest", "icon"),
    Errand("start", ".MainActivity", [tap("id:guest")], "account", "sign_in"),
    Errand("sign in", ".MainActivity", [tap("id:sign_in")], "account", "guest"),
    Errand("start and load", ".CatalogActivity", [tap("text:Ocean Lamp")], "add_to_cart", "add"),
    # Both pages have the cart's button.
    Errand("start of a like page", ".CatalogActivity", [tap("text:Amber Mug")], "cart", "account"),
    Errand("back", ".CatalogActivity .AccountActivity", [BACK], "account", "sign_out"),
    Errand("in and out", ".CatalogActivity", [tap("id:account"), BACK], "cart", "sign_out"),
    Errand(
        "link", ".AccountActivity", [("app deeplink", {"uri": "shop://product/3"})], "add_to_cart", "scan"
    ),
    Errand("drawer", ".HelpActivity", [tap("id:topics")], "drawer_item", which="text:Returns"),
    Errand("stacked page", ".HelpActivity", [tap("id:more")], "done"),
    Errand("bottom sheet", ".HelpActivity", [tap("id:contact")], "copy"),
    Errand("snackbar", ".ProductActivity", [tap("id:add_to_cart")], "add_to_cart"),
    Errand("fling", ".CatalogActivity", [("action swipe", {"direction": "up"})], "add", which="nth:4"),
]
JUDGES = ("settle", "tap", "check", "snapshot")
# Seeds that follow one another take each errand to each judge.
KINDS = len(ERRANDS) * len(JUDGES)


class Trial:
    def __init__(self, session, phone, seed, dump_ms=0):
        self.dump_s = dump_ms / 1000
        self.session, self.phone, self.seed, self.random = session, phone, seed, random.Random(seed)
        self.errand = ERRANDS[seed % len(ERRANDS)]
        self.judge = JUDGES[seed % KINDS // len(ERRANDS)]

    def run(self):
        phone = self.phone
        phone.reset()
        if self.dump_s:
            before = self.random.uniform(0, self.dump_s)
            phone.faults.slow("dumpWindowHierarchy", before, self.dump_s - before)
        for activity in self.errand.begins_on.split():
            phone.launch(SHOP, activity)
        if self.errand.name == "sign in":
            form = phone.android.activities.top.fields
            form["email"].replace("ada@example.com")
            form["password"].replace("four")
        self.session.do("ui snapshot")
        phone.take_time(self.seed)
        return getattr(self, self.judge)()

    def settle(self):
        settled = self._begin(settle=True, settle_timeout_ms=PATIENT["timeout_ms"])["settled"]
        if not settled or self.phone.is_busy:
            return EARLY if settled else GAVE_UP
        # The reply has told all that there is, so a diff has nothing left to tell. A snackbar may leave.
        news = self.session.do("ui snapshot", diff=True)["diff"]
        return EARLY if news["changed"] and self.errand.name != "snackbar" else RIGHT

    def tap(self):
        self._begin_and_pause()
        return self._tap(f"id:{self.errand.brings} {self.errand.which}")

    def snapshot(self):
        """The README's loop, without `--settle`: a snapshot, and a tap on one of its refs."""
        self._begin_and_pause()
        refs = {}
        for element in self.session.do("ui snapshot")["elements"]:
            refs.setdefault((element["resource_id"] or "").rpartition("/")[2], []).append(element["ref"])
        if self.errand.leaves in refs:
            return EARLY
        # A snapshot shows a page that is loading as it is.
        found = refs.get(self.errand.brings)
        return self._tap(found[len(found) // 2]) if found else RIGHT

    def check(self):
        self._begin_and_pause()
        errand, brief = self.errand, {"timeout_ms": self.random.choice([1, 300, 1000])}
        if errand.name == "fling":
            name = self.random.choice(PRODUCTS[14:26]).name
            passed = self.session("expect gone", ref=f"text:{name}", **brief)["verdict"] == "passed"
            eventually(lambda: not self.phone.is_busy)
            whole = [each.text for each in self.phone.elements("name") if each.bounds.height == 60]
            return FALSE if passed and name in whole else RIGHT
        # Neither of these is so once the phone has come to rest. The last one is.
        if errand.leaves and self.random.random() < 0.5:
            untrue = self.session("expect exists", ref=f"id:{errand.leaves}", **brief)
        else:
            untrue = self.session("expect gone", ref=f"id:{errand.brings}", **brief)
        verdict = self.session("expect exists", ref=f"id:{errand.brings}", **PATIENT)["verdict"]
        # Under a snackbar, the button really is out of sight.
        if verdict == "failed" or (untrue["verdict"] == "passed" and errand.name != "snackbar"):
            return FALSE
        return RIGHT if verdict == "passed" else GAVE_UP

    def _begin(self, **more):
        *first, (command, fields) = self.errand.steps
        for earlier, its_fields in first:
            self.session.do(earlier, **its_fields)
        if self.errand.name == "fling":
            more["duration_ms"] = self.random.randint(200, 500)
        return self.session.do(command, **fields, **more)

    def _begin_and_pause(self):
        self._begin()
        time.sleep(self.random.choice([0, self.random.uniform(0, 1.2)]))

    def _tap(self, target):
        self.phone.clear_records()
        answer = self.session("action tap", ref=target, **PATIENT)
        taps = [received for received in self.phone.inputs if received.kind == "tap"]
        if answer.code:
            return WRONG if taps else GAVE_UP
        (touch,) = taps
        is_meant = touch.element and touch.element.resource_id.endswith(f"/{self.errand.brings}")
        return RIGHT if is_meant and touch.effect == "click" else WRONG


def run_trials(adb, server, seeds, phones, dump_ms=0):
    """How many trials ended in each way, and each that did not end well. They share new phones."""
    with ExitStack() as cleanup:
        free = SimpleQueue()
        for phone in [cleanup.enter_context(VirtualPhone()) for _ in range(phones)]:
            serial = adb.connect(phone.listen())
            cleanup.callback(adb.disconnect, serial)
            server.wait_for_device(serial)
            session = server.open_session(serial)
            cleanup.callback(session, "session stop")
            free.put((session, phone))

        def run(seed):
            session, phone = free.get()
            try:
                trial = Trial(session, phone, seed, dump_ms)
                return trial.run(), f"seed {seed}: {trial.errand.name}, {trial.judge}"
            finally:
                free.put((session, phone))

        with ThreadPoolExecutor(phones) as threads:
            endings = list(threads.map(run, seeds))
    return Counter(ending for ending, _ in endings), [
        f"{what}: {end}" for end, what in endings if end != RIGHT
    ]
