"""The benchmarks that need the checkout's test tools: a browser, a JVM, captures or the tests' rig."""

import os
import sys
from typing import NoReturn

from agentweb.bench import machine
from agentweb.bench.codes import BenchCode
from agentweb.core.errors import CommandError

SCRIPTS = ("screens", "mirror", "traces", "flows", "transfer", "debugger", "team", "journey", "timing")


def become(name: str, arguments: list[str]) -> NoReturn:
    root = machine.checkout()
    if not root or not (script := root / "scripts" / f"bench-{name}").is_file():
        raise CommandError(
            BenchCode.BENCH_CANNOT_RUN,
            f"`bench {name}` needs the project's test tools, which an installed agentweb does not have.",
            f"In a checkout, run `scripts/setup` and then `uv run agentweb bench {name}`.",
        )
    os.execv(sys.executable, [sys.executable, str(script), *arguments])
