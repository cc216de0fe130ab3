"""Says what a run will do to the user's own device, and asks."""

import sys

from agentweb.bench.codes import BenchCode
from agentweb.bench.plan import Plan
from agentweb.core.errors import CommandError


def intentions(parts: list[str], plan: Plan) -> str:
    used = plan.screens if "states" in parts else [plan.usual_screen]
    apps = ", ".join(dict.fromkeys(screen.package for screen in used))
    lines = [
        "push and run uiautomator2's automation server, as any session does",
        f"force-stop and start {apps} many times, which loses anything unsaved there",
        *(
            f"tap {each.target!r} in {each.package} many times, and leave it as it then is"
            for each in used
            if each.target
        ),
    ]
    if plan.reboot and "states" in parts and "cold-cold" in plan.states:
        lines.append(
            "delete that server's jar and REBOOT the device for each cold-cold sample. It must have no lock"
        )
    else:
        lines.append("never reboot it")
    lines.append("never clear an app's data")
    return "\n".join([f"On {plan.serial}, the benchmark will:", *(f"- {line}" for line in lines)])


def ask(parts: list[str], plan: Plan, *, is_given: bool) -> None:
    print(intentions(parts, plan), file=sys.stderr)
    if not is_given and sys.stdin.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        is_given = sys.stdin.readline().strip().lower() in ("y", "yes")
    if not is_given:
        raise CommandError(BenchCode.BENCH_CANNOT_RUN, "Nothing was done to the device.", "Agree with --yes.")
