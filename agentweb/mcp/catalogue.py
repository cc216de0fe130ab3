"""Which commands are listed as tools. `help` finds all the others, and `batch` runs them."""

from enum import Enum
from typing import NamedTuple


class Effect(Enum):
    READS = "reads"
    # It changes something, and nothing is lost by that.
    ADDS = "adds"
    # Any touch or key counts, since it may land on "Delete" or "Pay".
    DESTROYS = "destroys"


class Offer(NamedTuple):
    command: str
    effect: Effect
    # Without a list, every field that the CLI has.
    fields: str | None = None


READS, ADDS, DESTROYS = Effect.READS, Effect.ADDS, Effect.DESTROYS

_STORED_FILE = Offer("artifact get", READS)

GROUPS: dict[str, list[Offer]] = {
    "default": [
        Offer("ui snapshot", READS, "diff scope bounds mode ocr"),
        Offer("ui screenshot", READS),
        Offer("action tap", DESTROYS, "ref timeout_ms"),
        Offer("action set-text", DESTROYS, "ref text secret"),
        Offer("action scroll", DESTROYS, "direction container"),
        Offer("action scroll-to", DESTROYS, "ref"),
        Offer("action key", DESTROYS, "key"),
        Offer("action keyboard dismiss", ADDS, ""),
        Offer("app launch", ADDS, "package activity wait_debugger"),
        Offer("expect exists", READS, "ref timeout_ms"),
        Offer("expect gone", READS, "ref timeout_ms"),
        Offer("batch", DESTROYS, "commands"),
        Offer("failure show", READS),
        Offer("session stop", DESTROYS),
    ],
    "debugger": [
        Offer("debug attach", ADDS),
        Offer("debug detach", DESTROYS),
        Offer("debug status", READS),
        Offer("debug mapping load", ADDS),
        Offer("debug break set", ADDS),
        Offer("debug break list", READS),
        Offer("debug break hits", READS),
        Offer("debug break remove", DESTROYS),
        Offer("debug break-exception set", ADDS),
        Offer("debug break-exception remove", DESTROYS),
        # It takes the events that it returns off their queue.
        Offer("debug events", ADDS),
        Offer("debug pause", ADDS),
        # The app's code runs on, and may do anything.
        Offer("debug resume", DESTROYS),
        Offer("debug step-over", DESTROYS),
        Offer("debug step-into", DESTROYS),
        Offer("debug step-out", DESTROYS),
        Offer("debug threads", READS),
        Offer("debug stack", READS),
        Offer("debug inspect", READS),
        Offer("debug eval", READS),
    ],
    "reliability": [
        Offer("reliability crashes", READS),
        Offer("reliability exit-info", READS),
        Offer("reliability last-anr", READS),
        Offer("reliability process", READS),
        Offer("reliability meminfo", READS),
        Offer("reliability gfxinfo", READS, "package framestats"),
        Offer("reliability background", READS),
        Offer("reliability profile", READS, "package since"),
        Offer("reliability trim-memory", DESTROYS),
        Offer("reliability perfetto", ADDS),
        Offer("reliability dumpheap", ADDS),
        Offer("reliability screenrecord", ADDS),
        Offer("reliability bugreport", ADDS),
        Offer("artifact logs", READS, "package level tag pattern since"),
        _STORED_FILE,
    ],
    "files": [
        Offer("file list", READS),
        Offer("file find", READS),
        Offer("file pull", READS),
        Offer("file push", DESTROYS),
        Offer("file app pull", READS),
        Offer("file app push", DESTROYS),
        Offer("app install", DESTROYS),
        Offer("app uninstall", DESTROYS),
        _STORED_FILE,
    ],
    "traces": [
        Offer("trace start", ADDS),
        Offer("trace stop", ADDS),
        Offer("task record", READS, "id name before_crash reset output_path"),
        Offer("trace list", READS, "label all limit"),
        Offer("trace show", READS),
        Offer("trace compare", READS),
        Offer("trace export", READS, "id format output_path"),
        Offer("failure list", READS),
        Offer("failure set", DESTROYS),
        Offer("failure comment", ADDS),
        Offer("artifact bundle", ADDS),
        Offer("task script run", DESTROYS, "script env secrets timeout_ms"),
        Offer("evidence capture", DESTROYS, "apk route package deeplink activity timeout_ms output_path"),
        _STORED_FILE,
    ],
}

# The group `device` is every command that begins so, and is in no other group.
DEVICE_GROUP = ("device ", "system ", "app ")

# Their file is what was asked for, so it comes in the same result.
SHOWN_WITH_THEIR_FILE = ("ui screenshot", "artifact screenshot")
