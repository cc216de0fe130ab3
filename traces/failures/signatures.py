"""What makes two failures the same one. These are pure functions."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from devices.parsers.stacks import Frame, frames_of, root_cause_at, telling_frames

_FRAMES_COMPARED = 3
# Line numbers, addresses, build ids and lambda counters change from one build to the next.
_UNSTABLE = re.compile(
    r"#\d+ pc [0-9a-f]+|\(BuildId: \w+\)|/data/app/\S*?/(?=lib/|base\.apk)|:\d+\)|\+\d+|\$\d+"
)
_NUMBERS = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{6,}\b|\d+")
_JAVASCRIPT = re.compile(
    r"JavascriptException: (?P<type>[^:]*)(?P<message>.*?)(?:, (?:js engine|stack):.*)?$"
)
# What a minified bundle calls most of its functions.
_NAMELESS = re.compile(r".{0,3}|<?anonymous>?|<unknown>|value|apply|call")


def of_check(app: str, check: str, error_code: str) -> str:
    return _digest(["check", app, check, error_code])


def of_flow_step(flow: str, statement: str, repeat: int) -> str:
    return _digest(["flow", flow, statement, str(repeat)])


def of_crash(crash: Mapping[str, Any]) -> str:
    """What went wrong, and where in the app's own code."""
    package = crash["package"]
    if crash["kind"] == "anr":
        return _digest(["anr", package, _NUMBERS.sub("", crash["summary"])])
    telling = telling_frames(crash["stack"], package)
    # Those on top may all be of a library that is not known as one.
    frames = [*telling[:_FRAMES_COMPARED], *[frame for frame in telling if frame.is_in(package)][:1]]
    aborts = [_NUMBERS.sub("", _UNSTABLE.sub("", line)) for line in crash["stack"] if _is_abort(line)]
    places = [_place_of(frame, by_address=not aborts) for frame in frames]
    return _digest(["crash", package, _cause_of(crash, frames), *aborts[:1], *places])


def _is_abort(line: str) -> bool:
    return line.startswith("Abort message: ")


def _cause_of(crash: Mapping[str, Any], frames: list[Frame]) -> str:
    """A message often has an id or a value in it, so it counts only where the rest says too little."""
    if crash["kind"] == "native":
        return _NUMBERS.sub("", crash["summary"].partition(",")[0])
    root = root_cause_at(crash["stack"])
    thrown: str = crash["summary"] if root is None else crash["stack"][root].removeprefix("Caused by: ")
    if script := _JAVASCRIPT.search(thrown):
        is_vague = all(frame.language != "javascript" or _NAMELESS.fullmatch(frame.name) for frame in frames)
        return script["type"] + _NUMBERS.sub("", script["message"]) * is_vague
    return thrown.partition(":")[0]


def _place_of(frame: Frame, *, by_address: bool) -> str:
    name = _UNSTABLE.sub("", frame.name)
    if frame.language != "native":
        return name
    symbol = re.sub(r"\(offset \w+\)", "", name).strip()
    # In a stripped library only the address tells two crashes apart, though it changes with the build.
    return f"{frame.place.rpartition('/')[2]} {symbol or frame.address.lstrip('0') * by_address}"


def by_top_frames(crash: Mapping[str, Any]) -> str:
    """The signature under which release 0.1 stored a crash, and under which its failure may still be."""
    summary, stack = crash["summary"], crash["stack"]
    if crash["kind"] == "java":
        cause = summary.partition(":")[0]
    else:
        cause = _NUMBERS.sub("", summary.partition(",")[0] if crash["kind"] == "native" else summary)
    if (root := root_cause_at(stack)) is not None:
        cause += stack[root].split(":")[1]
    starts = ("at ",) if crash["kind"] == "java" else ("Abort message: ", "Cause: ", "#")
    frames = [line for line in stack[root or 0 :] if line.startswith(starts)][:_FRAMES_COMPARED]
    return _digest([crash["kind"], crash["package"], cause, *(_UNSTABLE.sub("", frame) for frame in frames)])


def continues(crash: Mapping[str, Any], title: str) -> bool:
    """Whether the failure that `by_top_frames` names, with this title, is about this very crash."""
    top = frames_of(crash["stack"])[:_FRAMES_COMPARED]
    is_specific = any(frame.language == "java" and frame.is_of_the_app(crash["package"]) for frame in top)
    is_same_title = _NUMBERS.sub("", title) == _NUMBERS.sub("", crash["summary"])
    return is_specific or is_same_title or crash["kind"] == "native"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
