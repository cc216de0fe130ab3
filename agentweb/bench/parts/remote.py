"""Commands through the conditioner, from the Python client and from a fresh CLI."""

import json
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from agentweb import client
from agentweb.bench.conditioner import Conditioner, Network
from agentweb.bench.daemons import Daemon
from agentweb.bench.readings import Reading
from agentweb.bench.referee import Referee
from agentweb.bench.results import Cell, Client
from agentweb.bench.rig import WARM_SAMPLES, Rig
from agentweb.bench.trees import Element


class FarCaller:
    def __init__(self, daemon: Daemon, network: Network, cleanup: ExitStack) -> None:
        info = daemon.info()
        self._daemon = daemon
        self._link = cleanup.enter_context(
            Conditioner(("127.0.0.1", urlsplit(info["url"]).port or 80), network)
        )
        url = f"http://127.0.0.1:{self._link.address[1]}"
        self._environment = {"AGENTWEB_URL": url, "AGENTWEB_TOKEN": info["token"]}
        self._client = cleanup.enter_context(client.Client(url, info["token"]))

    def connect(self) -> None:
        """Makes the first call, which is not timed, so that the connection is already open."""
        with suppress(client.Error):
            self._client.call("health")
        self._link.take_traffic()

    def snapshot(self) -> Reading:
        return self._call("ui snapshot")

    def tap(self, element: Element) -> Reading:
        return self._call("action tap", ref=element.ref)

    def snapshot_by_cli(self) -> Reading:
        words = ("ui", "snapshot", self._daemon.session)
        return self._with_traffic(self._daemon.cli(*words, environment=self._environment))

    def _call(self, command: str, **fields: str) -> Reading:
        began = time.perf_counter()
        try:
            reply = self._client.call(command, session_id=self._daemon.session, **fields)
        except client.Error as error:
            reply = error.reply
        reading = Reading.since(began, command)
        answer = json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        reading.sample.response_bytes = len(answer)
        return self._with_traffic(self._daemon.completed(reading, answer))

    def _with_traffic(self, reading: Reading) -> Reading:
        sample = reading.sample
        sample.traffic = self._link.take_traffic()
        # To the caller, a broken connection looks like a server that died.
        if sample.failure and sample.traffic.broken_connections:
            sample.failure = "packet_loss"
        return reading


def run(rig: Rig) -> None:
    device, screen, rounds = rig.device(), rig.plan.usual_screen, rig.samples(WARM_SAMPLES)
    daemon = rig.start(rig.ours(device), device)
    referee = Referee(device, screen, daemon)
    referee.open()
    first = rig.plan.networks[0]
    bandwidth = f"{first.bandwidth_kbps:,} kbit/s" if first.bandwidth_kbps else "no limit on bandwidth"
    rig.result.notes.append(
        f"The conditioner has {bandwidth}, a loss of {first.loss:g} and the seed {first.seed}."
    )

    def cell(network: Network, measure: str, caller: Client) -> Cell:
        made = rig.cell(measure, screen, rounds, caller)
        made.rtt_ms = network.rtt_ms
        return made

    turns = [
        (
            FarCaller(daemon, network, rig.cleanup),
            cell(network, "Snapshot", "kept client"),
            cell(network, "Tap", "kept client") if screen.target else None,
            cell(network, "Snapshot", "fresh CLI"),
        )
        for network in rig.plan.networks
    ]
    for caller, snapshots, taps, from_cli in turns * rounds:
        referee.change_screen()
        caller.connect()
        seen = referee.snapshot(snapshots, caller.snapshot)
        if taps:
            referee.tap_on(taps, seen, caller.tap)
        referee.snapshot(from_cli, caller.snapshot_by_cli)
    referee.admit(*rig.result.cells)
