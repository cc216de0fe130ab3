"""Counts the calls and bytes of one journey through the demo shop, beside android-emu-agent's.

docs/performance.md gives the method.
"""

import argparse
import json
import re
import shlex
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.shared import running_rig
from devices.virtual import VirtualPhone
from tests.support import journey
from tests.support.adb import AdbServer
from tests.support.journey import Move, Transcript
from tests.support.mcp import Agent
from tests.support.needs import ROOT
from tests.support.peer import Peer
from tests.support.scenes import SHOP, tapped
from tests.support.server import Server

PEER = ROOT / ".tools" / "peer" / "bin" / "android-emu-agent"
BASELINE = "android-emu-agent, as its help says"
LEANEST = "android-emu-agent, one snapshot a screen"
AS_TAUGHT = "agentweb CLI, a batch for each screen"


def require_done(phone: VirtualPhone, transcript: Transcript) -> Transcript:
    """By what the phone received: one order from the agent, its crash, and one from the flow."""
    taps = tapped(phone)
    if (taps.count("Place order"), taps.count("Crash the app"), len(phone.orders)) != (2, 1, 1):
        sys.exit(f"{transcript}\nThe journey was not done. The phone had these taps: {taps}")
    return transcript


def ours() -> tuple[dict[str, Transcript], int]:
    """Also the size of the MCP tools' definitions and instructions."""
    walks = {}
    with running_rig() as rig:
        server, folder = rig.server, rig.server.home.parent
        for in_batches, style in ((False, "a call for each action"), (True, "a batch for each screen")):
            with Agent.over_stdio(server.env, cwd=folder) as agent:
                ways = {"CLI": journey.ByCli(server, folder), "MCP": journey.ByMcp(server, folder, agent)}
                for name, way in ways.items():
                    rig.phone.reset()
                    walked = journey.walk(way, in_batches=in_batches)
                    walks[f"agentweb {name}, {style}"] = require_done(rig.phone, walked)
                told = json.dumps([*agent.tools().values(), agent.client.instructions], separators=(",", ":"))
    return walks, len(told.encode())


class ByPeer:
    """With `--format text`, its smallest output. `is_frugal` leaves out the looks that its help asks for."""

    def __init__(self, peer: Peer, *, is_frugal: bool) -> None:
        self.transcript, self._peer, self._is_frugal = Transcript(), peer, is_frugal
        self._session = ""
        self._script = [f"launch {SHOP}"]

    def _run(self, *words: str) -> str:
        ran = self._peer.run(*words)
        self.transcript.note(shlex.join(words), ran.stdout + ran.stderr)
        if ran.returncode:
            sys.exit(f"{self.transcript}\nandroid-emu-agent failed.")
        return str(ran.stdout)

    def _in_session(self, command: str, *words: str) -> str:
        return self._run(*command.split(), self._session, *words)

    def _look(self) -> None:
        self._in_session("ui snapshot", "-f", "text")

    def _element(self, move: Move) -> tuple[str, str]:
        """Its ref, and its selector for a script. None of theirs tells one row's button from another's."""
        line = self.transcript.latest(rf"(\^g\d+a\d+ (?!text )\w+ '{move.words}' id=.*)")
        head, _, bounds = line.partition(" bounds=")
        left, top, right, bottom = json.loads(bounds)
        by_point = f"coords:{(left + right) // 2},{(top + bottom) // 2}"
        return head.split()[0], by_point if move.words == "Add" else f"id:{head.rpartition('id=')[2]}"

    def _make(self, move: Move) -> None:
        if move.verb == "expect":
            self._in_session("expect text", move.words)
            self._script.append(f"verify text {move.words}")
        elif move.verb == "hide keyboard":
            self._in_session("action back")
            self._script.append("back")
        elif move.verb == "tap":
            ref, selector = self._element(move)
            self._in_session("action tap", ref)
            self._script.append(f"tap {selector}")
        else:
            if not self._is_frugal:
                self._in_session("action tap", self._element(move)[0])
                self._look()
            ref, selector = self._element(move)
            self._in_session("action set-text", ref, move.text)
            self._script.append(f'set-text {selector} "{move.text}"')

    def walk(self, serial: str, folder: Path) -> Transcript:
        self._run("device", "list")
        self._session = self._run("session", "start", "-d", serial).strip()
        self._in_session("app reset", SHOP)
        self._in_session("app launch", SHOP)
        self._look()
        for screen in journey.SCREENS:
            for move in screen:
                self._make(move)
                if move is screen[-1] or not (self._is_frugal or move.verb == "expect"):
                    self._look()
        self._read_the_crash(self._in_session("artifact bundle").rpartition("-> ")[2].strip())
        # It records no script, so the agent writes one. That has no statement for a reset.
        flow = folder / "journey.aea"
        flow.write_text(script := "\n".join(self._script[:-1]) + "\n")
        self.transcript.note(script, "")
        self._in_session("app reset", SHOP)
        self._run("task", "run", str(flow), "-s", self._session)
        self._in_session("session stop")
        return self.transcript

    def _read_the_crash(self, bundle: str) -> None:
        """No command shows a bundle, so this counts as a shell command that finds just the crash's lines."""
        with zipfile.ZipFile(bundle) as archive:
            logs = [
                archive.read(name).decode(errors="replace") for name in archive.namelist() if "log" in name
            ]
        lines = "".join(re.findall(r".*AndroidRuntime.*\n", "".join(logs)))
        if journey.CRASH not in self.transcript.note(f"unzip -p {bundle} | grep -a AndroidRuntime", lines):
            sys.exit("android-emu-agent's bundle does not have the crash.")


def theirs() -> dict[str, Transcript]:
    walks = {}
    for name, is_frugal in ((BASELINE, False), (LEANEST, True)):
        with (
            AdbServer() as adb,
            VirtualPhone() as phone,
            tempfile.TemporaryDirectory(prefix="bench-") as folder,
            Peer(str(PEER), Server(Path(folder), adb.env).env) as peer,
        ):
            serial = adb.connect(phone.listen())
            peer.run("daemon", "start")
            walks[name] = require_done(phone, ByPeer(peer, is_frugal=is_frugal).walk(serial, Path(folder)))
    return walks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", action="store_true", help="Also print every call and reply.")
    parser.add_argument(
        "--json", action="store_true", help="Print only the bytes of each side's leanest way."
    )
    options = parser.parse_args()
    if not PEER.exists():
        sys.exit("android-emu-agent is not installed. Run scripts/setup.")
    own_walks, definition_bytes = ours()
    walks = theirs() | own_walks
    for name, walked in walks.items() if options.transcripts else ():
        print(f"# {name}\n{walked}\n")
    totals = {name: walked.bytes_sent + walked.bytes_received for name, walked in walks.items()}
    if options.json:
        print(json.dumps({"ours": totals[AS_TAUGHT], "theirs": totals[LEANEST]}))
        return
    print("| Way | Calls | Bytes sent | Bytes received | Share of calls | Share of bytes |")
    print("|---|---|---|---|---|---|")
    for name, walked in walks.items():
        counts = f"{len(walked.calls)} | {walked.bytes_sent:,} | {walked.bytes_received:,}"
        shares = f"{len(walked.calls) / len(walks[LEANEST].calls):.0%} | {totals[name] / totals[LEANEST]:.1%}"
        print(f"| {name} | {counts} | {shares} |")
    skill_bytes = (ROOT / "agentweb" / "skill" / "agentweb" / "SKILL.md").stat().st_size
    print(f"\nRead once: SKILL.md, {skill_bytes:,} bytes, or MCP's definitions, {definition_bytes:,} bytes.")
