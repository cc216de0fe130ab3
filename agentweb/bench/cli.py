"""`agentweb bench`."""

import shlex
import signal
import sys

from agentweb.bench import consent, storing, summary
from agentweb.bench.folder import claimed
from agentweb.bench.goals import goals_of
from agentweb.bench.parts import PARTS
from agentweb.bench.plan import Plan, plan_of
from agentweb.bench.results import Result
from agentweb.bench.running import run_part
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client.table import Fields
from agentweb.core.local_files import expanded
from agentweb.core.verdicts import ExitCode

_NAMES = f"Any of {', '.join(PARTS)}; without one, all. Or `verify FOLDER`, which rechecks results."
_FOLDER = "agentweb-bench"
# A result names the command that made it, with every option but these.
_NOT_RECORDED = ("name", "serial", "output", "json", "yes", "check", "peer", "wheel")


@local(
    "bench",
    option("--output -o", "str", "The folder for results. Without it, agentweb-bench."),
    option("--device -d", "str", "Measure this device in place of a virtual phone.", "serial"),
    option(
        "--screen",
        "list",
        "Only this one of quiet, list, nested-scroll, alert, system-surface and stress. "
        "With --device: NAME=PACKAGE or NAME=PACKAGE/ACTIVITY.",
    ),
    option("--anchor", "list", "NAME=ID_OR_TEXT: an element that shows that screen to be open."),
    option("--tap", "list", "NAME=ID_OR_TEXT: a harmless element there that a tap changes, as a switch."),
    option("--reboot", "set", "Let cold-cold reboot the device for each sample."),
    option("--yes", "set", "Do not ask before using the device."),
    option("--state", "list", "Only this one of cold-cold, cold, warm, relaunch and first-interaction."),
    option("--all-cold", "set", "Run the cold states on every screen, not only on list."),
    option("--short", "set", "Take few samples in every part, for a first impression."),
    option("--samples", "int", "For each cell. Without it, 4 journeys, 10 cold samples and 20 of the rest."),
    option("--dump-ms", "int", "How long a dump takes in realistic. Without it, 100 and then 600."),
    option("--seconds", "int", "How long idle rests. Without it, 30."),
    option(
        "--commands", "int", "How many screens soak reads, or steps disk takes. Without it, 20,000 and 1,000."
    ),
    option("--rtt", "list", "A round trip for remote, in ms. Without it, 0, 20 and 80."),
    option("--bandwidth", "int", "Its limit each way, in kbit/s."),
    option("--loss", "float", "Its chance of losing a TCP segment, from 0 to 1."),
    option("--seed", "int", "The seed of its losses. Without it, 0."),
    option("--peer", "str", "android-emu-agent's program. Without it, one on the PATH."),
    option("--no-peer", "set", "Leave android-emu-agent out."),
    option("--rule", "str", "Only this look of deep-button: invalid-shallow, which exits 1, or safe-full."),
    option("--wheel", "str", "The wheel for size. Without it, one is built from the checkout."),
    option("--check", "set", "Exit 1 unless every goal is met."),
    takes=argument("name", _NAMES, many=True, required=False),
    needs_posix=True,
)
def run(fields: Fields) -> int:
    """Measure agentweb on a virtual phone, or on your own device."""
    name, *rest = fields.get("name") or [""]
    if name == "verify":
        if fields.keys() - {"name", "json", "output"}:
            raise UsageError("`bench verify` takes none of the harness's options.", "bench")
        return _verify(rest, fields)
    plan = plan_of(fields)
    parts = _chosen_parts(fields.get("name", []), plan)
    if "check" in fields and plan.serial is not None:
        raise UsageError("--check does not go with --device: the goals are for the virtual phone.", "bench")
    if plan.serial is not None:
        consent.ask(parts, plan, is_given="yes" in fields)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    results = []
    with claimed(expanded(fields.get("output", _FOLDER))) as folder:
        if (folder.path / storing.HASHES).exists():
            storing.verify(folder.path)
        print(f"Results go to {folder.path}", file=sys.stderr)
        for part in parts:
            print(f"Measuring {part} …", file=sys.stderr)
            results.append(run_part(part, plan, folder, _command(part, fields)))
            if not fields.get("json"):
                printing.write(summary.section(results[-1]) + "\n\n")
    has_failed = any(_has_failed(result, plan, check="check" in fields) for result in results)
    reply = {"status": "failed" if has_failed else "done", "folder": str(folder.path), **_digest(results)}
    printing.write_result(fields, reply, summary.goals(results) or "No goal is set for these parts.")
    return ExitCode.FAILED if has_failed else ExitCode.DONE


def _chosen_parts(names: list[str], plan: Plan) -> list[str]:
    suitable = [name for name, part in PARTS.items() if plan.serial is None or part.suits_any_device]
    names = names or (["deep-button"] if plan.rule else suitable)
    for name in names:
        if name not in PARTS:
            known = f"{', '.join(PARTS)}; or alone: verify"
            raise UsageError(f"{name!r} is not a part of the benchmark. Name any of {known}.", "bench")
        if name not in suitable:
            raise UsageError(f"{name} does not run with --device. These do: {', '.join(suitable)}.", "bench")
    if plan.rule and (names != ["deep-button"] or plan.serial is not None):
        raise UsageError("--rule goes with deep-button alone.", "bench")
    return list(dict.fromkeys(names))


def _command(part: str, fields: Fields) -> str:
    words = ["agentweb", "bench", part, *(["--device", fields["serial"]] if "serial" in fields else [])]
    for name in (name for name in fields if name not in _NOT_RECORDED):
        for value in fields[name] if isinstance(fields[name], list) else [fields[name]]:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)


def _has_failed(result: Result, plan: Plan, *, check: bool) -> bool:
    if result.part == "deep-button" and not plan.rule:
        # With both rules, the shallow one is meant to fail.
        return not all(goal.is_met for goal in goals_of(result))
    has_met_goals = not result.is_short and all(goal.is_met for goal in goals_of(result))
    return bool(result.failed_samples()) or (check and not has_met_goals)


def _digest(results: list[Result]) -> dict[str, object]:
    parts = [
        {"part": each.part, "is_short": each.is_short, "failed_samples": each.failed_samples()}
        | {"stopped": each.stopped and each.stopped.code}
        for each in results
    ]
    return {"parts": parts, "goals": [goal._asdict() for each in results for goal in goals_of(each)]}


def _verify(folders: list[str], fields: Fields) -> int:
    if len(folders) > 1:
        raise UsageError("`bench verify` takes one folder.", "bench")
    folder = expanded(folders[0] if folders else fields.get("output", _FOLDER))
    results = storing.verify(folder.parent if folder.is_file() else folder)
    lines = ["✓ The results fit their schema and their hashes."]
    for result in results:
        notes = [summary.SHORT] * result.is_short
        notes += [f"stopped by {result.stopped.code}"] if result.stopped else []
        samples = sum(len(cell.samples) for cell in result.cells)
        lines.append(
            "; ".join([f"{result.part}: {samples} samples, {result.failed_samples()} failed", *notes])
        )
    return printing.write_result(fields, {"status": "done", **_digest(results)}, "\n".join(lines))
