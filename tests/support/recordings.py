"""Replays journeys that people recorded in real apps, as an agent would: snapshot, act by ref, check.

The virtual phone serves each recorded dump through real adb, and its own touch dispatch says what was hit.
The truth comes from the recording and the phone, never from the screen model.
"""

import gzip
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lxml import etree
from PIL import Image

from devices.virtual.ui.geometry import Rect
from devices.virtual.ui.saved import parse_screen

COMMANDS = {"tap": "action tap", "long_tap": "action long-tap", "type": "action set-text"}
DISPLAY = (768, 1280)
# The screens hold still, so a longer wait would change nothing.
PATIENCE_MS = 100
# These recordings name an element that lay under the one that the person touched, so a refusal is right.
# They are model-labelled, from the screenshot where there is one and otherwise from the dump.
BURIED = {
    *("chewy-611-10", "chewy-612-9", "chewy-612-16", "fs3-27-2", "ticktick-2-5"),
    *(f"ubereats-609-{step}" for step in (10, 11, 14, 15, 16, 17, 18, 20)),
}


@dataclass(frozen=True)
class Outcome:
    """`result` is right, refused, no ref or wrong for an action; right, undetermined or wrong for a check."""

    file: str
    what: str
    result: str
    detail: str = ""


def read_journeys(folder: Path) -> dict[str, list[dict]]:
    journeys = defaultdict(list)
    for line in (folder / "actions.jsonl").read_text().splitlines():
        # Some lines leave out what was typed.
        step = {"typed": "text"} | json.loads(line)
        journeys[Path(step["file"]).name.rpartition("-")[0]].append(step)
    return journeys


class Replay:
    def __init__(self, folder: Path, session, phone, scratch: Path) -> None:
        self.folder, self.session, self.phone, self.scratch = folder, session, phone, scratch

    def journey(self, steps: list[dict]) -> list[Outcome]:
        by_file = {step["file"]: step for step in steps}
        # A key of the keyboard is no element of the app.
        acted = (s for s in steps if s["kind"] in COMMANDS and "bounds" in s and "inputmethod" not in s["id"])
        return [outcome for step in acted for outcome in self._step(step, by_file.get(step["next"]))]

    def _step(self, step: dict, following: dict | None):
        # A field is served alone, so that the tap focuses it. Anything else leads to the next screen.
        stays = step["kind"] == "type" and self._has_field(step)
        screens = [step] if stays or not following else [step, following]
        self._serve(screens)
        self.phone.android.touchscreen.tap(*Rect(*step["bounds"]).center, 100)
        recorded = self.phone.inputs[-1].element
        self._serve(screens)

        element = _element_for(step, recorded, self.session.do("ui snapshot")["elements"])
        if element is None:
            yield Outcome(step["file"], step["kind"], "no ref", f"{step['class']} {step['bounds']}")
            return
        fields = {"text": step["typed"]} if step["kind"] == "type" else {}
        answer = self.session(COMMANDS[step["kind"]], ref=element["ref"], timeout_ms=PATIENCE_MS, **fields)
        if _is_buried(step):
            yield Outcome(
                step["file"], "buried target", "wrong" if self.phone.inputs else "right", answer.text
            )
            return
        outcome = Outcome(step["file"], step["kind"], *self._judge(step, element, recorded, answer))
        yield outcome
        if following and step["kind"] == "tap" and outcome.result == "right":
            # The phone stays where it is after a tap on something that the dump does not call clickable.
            self._serve([following])
            yield from self._checks(step, following, element["ref"])

    def _judge(self, step: dict, element: dict, recorded, answer) -> tuple[str, str]:
        taps = [each for each in self.phone.inputs if each.kind == "tap"]
        texts = [each.text for each in self.phone.inputs if each.kind == "text"]
        if answer.code:
            # Typing admits that it has tapped, when no field took the focus.
            is_silent = not self.phone.inputs or answer.error["context"]["input_sent"]
            return "refused" if is_silent and not texts else "wrong", answer.error["message"]
        if step["kind"] == "type":
            fields = [each.element for each in self.phone.inputs if each.kind == "text"]
            middle = Rect(*step["bounds"]).center
            is_there = not self._has_field(step) or all(field.bounds.contains(*middle) for field in fields)
            return "right" if texts == [step["typed"]] and is_there else "wrong", f"{fields} got {texts}"
        if len(taps) != 1:
            return "wrong", f"the phone got {len(taps)} taps"
        (tap,), box = taps, Rect(*step["bounds"])
        is_inside = box.left <= tap.x < box.right and box.top <= tap.y < box.bottom
        # The middle of a recorded row may belong to a button in it, so the row itself is right too.
        is_itself = tap.element and list(tap.element.bounds) in (step["bounds"], element["bounds"])
        is_right = (tap.element == recorded and (recorded or is_inside)) or (is_itself and is_inside)
        return "right" if is_right else "wrong", f"{tap.x},{tap.y} hit {tap.element}, recorded {recorded}"

    def _checks(self, step: dict, following: dict, ref: str):
        def check(what: str, command: str, target: str, verdict: str) -> Outcome:
            answer = self.session(command, ref=target, timeout_ms=1)
            result = {verdict: "right", "undetermined": "undetermined"}.get(answer["verdict"], "wrong")
            said = answer.error["message"] if answer.code else answer["detail"]
            return Outcome(following["file"], what, result, f"{command}: {said}")

        # What the person touched next was there to be seen.
        target = None if "inputmethod" in following.get("id", "") else _selector(following)
        if target and not _is_buried(following):
            yield check("exists", "expect exists", target, "passed")
            yield check("not gone", "expect gone", target, "failed")
        words = step["text"] or step["desc"]
        said = self._tree(following).xpath("//@text | //@content-desc | //@hint")
        if words.strip() and not any(words.strip() in each for each in said):
            yield check("gone", "expect gone", _selector(step), "passed")
        if step["activity"] != following["activity"]:
            again = self.session("action tap", ref=ref, timeout_ms=0)
            yield Outcome(
                step["file"], "old ref", "wrong" if self.phone.inputs else "right", again.text[:400]
            )

    def _serve(self, steps: list[dict]) -> None:
        self.phone.android.show([self._screen(step) for step in steps])
        self.phone.clear_records()

    def _screen(self, step: dict):
        tree = self._tree(step)
        package, _, activity = (step["activity"] or "").partition("/")
        tree.attrib.update({"width": str(DISPLAY[0]), "height": str(DISPLAY[1])})
        windows = sorted(tree.xpath("node[@package = $name]", name=package), key=_area)
        for window in windows:
            window.set("window-activity", activity)
        # Android reports no window under a modal one, so whatever floats over a reported one is a popup.
        for window in windows[:-1]:
            window.set("window-type", "popup")
        photo = None
        if "jpeg" in step:
            photo = self.scratch / Path(step["jpeg"]).name
            Image.open(self.folder / step["jpeg"]).resize(DISPLAY).save(photo, quality=90)
        return parse_screen(etree.tostring(tree, encoding="unicode"), photo)

    def _tree(self, step: dict):
        dump = gzip.decompress((self.folder / step["file"]).read_bytes())
        return etree.fromstring(dump, etree.XMLParser(huge_tree=True))

    def _has_field(self, step: dict) -> bool:
        enabled = self._tree(step).xpath("//node[@enabled = 'true']")
        fields = (n for n in enabled if n.get("class").endswith(("EditText", "AutoCompleteTextView")))
        return any(_box(field).contains(*Rect(*step["bounds"]).center) for field in fields)


def _box(node) -> Rect:
    return Rect(*map(int, re.findall(r"-?\d+", node.get("bounds"))))


def _area(node) -> int:
    return _box(node).width * _box(node).height


def _is_buried(step: dict) -> bool:
    return Path(step["file"]).name.partition(".")[0] in BURIED


def _selector(step: dict) -> str | None:
    key = next((key for key in ("text", "desc") if step.get(key, "").strip()), None)
    return key and f"{key}:{json.dumps(step[key], ensure_ascii=False)}"


def _element_for(step: dict, taker, elements: list[dict]) -> dict | None:
    """What an agent would choose: the recorded control, or the one that takes a tap on its text."""

    def like(bounds, class_name: str, resource_id: str) -> list[dict]:
        wanted = list(bounds), class_name, resource_id
        return [e for e in reversed(elements) if (e["bounds"], e["class"], e["resource_id"]) == wanted]

    own = like(step["bounds"], step["class"], step["id"])
    own.sort(key=lambda e: (e["text"] or "") != step["text"])
    controls = [e for e in own if e["state"]["clickable"] or e["state"]["editable"]]
    takers = like(taker.bounds, taker.class_name, taker.resource_id) if taker else []
    takers = [e for e in takers if e["role"] not in ("list", "scrollable", "webview")]
    # The phone's dispatch would lead to the cover of a buried element.
    if _is_buried(step):
        words = step["text"] or step["desc"]
        takers = [e for e in elements if words and words in (e["label"], *e.get("texts", ()))]
    middle = Rect(*step["bounds"]).center
    around = [
        e
        for e in elements
        if e["state"]["clickable"] and e["role"] != "webview" and Rect(*e["bounds"]).contains(*middle)
    ]
    around.sort(key=lambda e: Rect(*e["bounds"]).width * Rect(*e["bounds"]).height)
    return next(iter(controls or takers or own or around), None)
