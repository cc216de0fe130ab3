"""What the command line asked for."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from agentweb.bench import machine, screens
from agentweb.bench.conditioner import Network
from agentweb.bench.daemons import PEER
from agentweb.bench.results import State
from agentweb.bench.screens import Screen
from agentweb.cli.arguments import UsageError
from agentweb.client.table import Fields
from agentweb.core.local_files import expanded

STATES: tuple[State, ...] = get_args(State)
RULES = ("invalid-shallow", "safe-full")
DUMPS_MS = (100, 600)
_RTTS_MS = ("0", "20", "80")
_RANGES = {
    "samples": (1, 10_000),
    "seconds": (1, 86_400),
    "commands": (1, 10_000_000),
    "bandwidth": (8, 100_000_000),
    "loss": (0, 1),
    "dump_ms": (1, 2_000),
}


@dataclass(frozen=True)
class Plan:
    screens: list[Screen] = field(default_factory=lambda: screens.chosen_fixtures([]))
    serial: str | None = None
    states: tuple[State, ...] = STATES
    all_cold: bool = False
    reboot: bool = False
    short: bool = False
    # Each stands in for what the method states.
    samples: int | None = None
    seconds: int | None = None
    commands: int | None = None
    networks: tuple[Network, ...] = ()
    dumps_ms: tuple[int, ...] = DUMPS_MS
    peer: Path | None = None
    rule: str | None = None
    wheel: Path | None = None

    @property
    def usual_screen(self) -> Screen:
        """The screen for the parts that measure only one."""
        return next((screen for screen in self.screens if screen.name == "list"), self.screens[0])


def plan_of(fields: Fields) -> Plan:
    for name, (least, most) in _RANGES.items():
        if name in fields and not least <= fields[name] <= most:
            raise UsageError(f"--{name.replace('_', '-')} takes {least:,} to {most:,}.", "bench")
    serial = fields.get("serial")
    if serial is not None:
        chosen = screens.named_by_user(*(fields.get(name, []) for name in ("screen", "anchor", "tap")))
    elif flags := [f"--{name}" for name in ("anchor", "tap", "reboot") if name in fields]:
        raise UsageError(f"{flags[0]} goes with --device.", "bench")
    else:
        chosen = screens.chosen_fixtures(fields.get("screen", []))
    states = _among("--state", fields.get("state", STATES), STATES)
    if serial is not None and "cold-cold" in fields.get("state", ()) and "reboot" not in fields:
        raise UsageError("cold-cold reboots the device for each sample. Allow that with --reboot.", "bench")
    return Plan(
        screens=chosen,
        serial=serial,
        states=tuple(state for state in STATES if state in states),
        all_cold="all_cold" in fields,
        reboot="reboot" in fields,
        short="short" in fields,
        dumps_ms=(fields["dump_ms"],) if "dump_ms" in fields else DUMPS_MS,
        samples=fields.get("samples"),
        seconds=fields.get("seconds"),
        commands=fields.get("commands"),
        networks=tuple(_network(rtt, fields) for rtt in dict.fromkeys(fields.get("rtt", _RTTS_MS))),
        peer=None if "no_peer" in fields else _peer(fields),
        rule=_among("--rule", [fields["rule"]], RULES)[0] if "rule" in fields else None,
        wheel=_file(fields, "wheel"),
    )


def _among(flag: str, given: Any, known: tuple[str, ...]) -> list[str]:
    for word in given:
        if word not in known:
            raise UsageError(f"{flag} takes one of {', '.join(known)}, not {word!r}.", "bench")
    return list(given)


def _network(rtt: str, fields: Fields) -> Network:
    if not (rtt.isdecimal() and len(rtt) <= 4):
        raise UsageError(f"--rtt takes 0 to 9999 milliseconds, not {rtt!r}.", "bench")
    return Network(int(rtt), fields.get("bandwidth"), fields.get("loss", 0.0), fields.get("seed", 0))


def _file(fields: Fields, name: str) -> Path | None:
    path = expanded(fields[name]).absolute() if name in fields else None
    if path and not path.is_file():
        raise UsageError(f"--{name} names {path}, which is not a file.", "bench")
    return path


def _peer(fields: Fields) -> Path | None:
    if named := _file(fields, "peer"):
        if not shutil.which(named):
            raise UsageError(f"--peer names {named}, which is not a program.", "bench")
        return named
    root = machine.checkout()
    found = (root and shutil.which(PEER, path=root / ".tools" / "peer" / "bin")) or shutil.which(PEER)
    return Path(found) if found else None
