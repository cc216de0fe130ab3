"""The record of one capture: its five steps, and the hashes that tie their results together."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

from agentweb.core.schema import Model
from agentweb.core.wording import printable

VERSION = 1
STEPS = ("install", "stop", "hash", "launch", "route")
BASE = "base.apk"
SCOPE = "This proves rendering, not behaviour."
BLACKED_OUT = "Password fields and secrets are blacked out."
VIRTUAL = "It shows agentweb's virtual phone, not Android."
# The members of an export.
RECORD, PICTURE, TREE, WINDOWS = "evidence.json", "screen.png", "tree.xml", "windows.txt"

_MARKS = {"passed": "✓", "failed": "✗", "undetermined": "?", "not-run": "-"}


class ChainStep(Model):
    name: str
    outcome: Literal["passed", "failed", "undetermined", "not-run"] = "not-run"
    detail: str = ""
    elapsed_ms: int = 0


class ApkHashes(Model):
    name: str
    """As Android names it once it is installed."""
    built: str | None
    installed: str | None = None


class CapturingDevice(Model):
    serial: str
    model: str | None
    sdk: int | None
    is_emulator: bool
    is_virtual: bool
    fingerprint: str = ""


class Chain(Model):
    version: int = VERSION
    evidence_id: str
    captured_at: str
    captured_by: str
    device: CapturingDevice
    package: str
    version_code: int
    version_name: str | None = None
    build_hash: str
    apks: list[ApkHashes]
    old_pids: list[int] = []
    """The app's processes from before the force-stop."""
    pid: int | None = None
    """The process that was launched, and drew the screen."""
    component: str | None = None
    deeplink: str | None = None
    route: str
    route_bounds: list[int] | None = None
    screen_size: list[int] | None = None
    blacked_out: bool = False
    """The picture has password fields or secrets painted over."""
    files: dict[str, str] = {}
    """The SHA-256 of the picture, the tree and the window list."""
    steps: list[ChainStep]

    def app_line(self) -> str:
        name = f"{printable(self.version_name)} " if self.version_name else ""
        return f"{printable(self.package)} {name}({self.version_code})"

    def step_lines(self) -> list[str]:
        """Of a step that did not pass, the error says the rest."""
        details = {"not-run": "not run", "failed": "failed", "undetermined": "undetermined"}
        return [
            f"{_MARKS[step.outcome]} {number} {step.name}: {details.get(step.outcome, step.detail)}"
            for number, step in enumerate(self.steps, start=1)
        ]

    def passed_lines(self, seal: str, picture: str | None, url: str | None) -> list[str]:
        where = f"Evidence {self.evidence_id}: {picture}"
        return [*self.step_lines(), where, f"Seal: {seal}", f"{self.scope()} See {url}"]

    def stopped_at(self) -> tuple[int, ChainStep] | None:
        numbered = enumerate(self.steps, start=1)
        return next(((number, step) for number, step in numbered if step.outcome != "passed"), None)

    def scope(self) -> str:
        return " ".join([SCOPE, *[BLACKED_OUT] * self.blacked_out, *[VIRTUAL] * self.device.is_virtual])


def installed_name(split: str) -> str:
    return f"split_{split}.apk" if split else BASE


def build_hash(apks: Mapping[str, str]) -> str:
    """A lone APK's own SHA-256. With splits, that of what `sha256sum *.apk` prints in their folder."""
    if len(apks) == 1:
        return next(iter(apks.values()))
    return sha256("".join(f"{apks[name]}  {name}\n" for name in sorted(apks)).encode())


def seal_of(record: Mapping[str, Any]) -> str:
    """One hash over the whole chain, whatever the layout of the JSON that holds it."""
    sealed = {name: value for name, value in record.items() if name != "seal"}
    return sha256(json.dumps(sealed, sort_keys=True, separators=(",", ":")).encode())


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
