"""Runs one part, and stores what it measured however it ends."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime

from agentweb.bench import machine, storing
from agentweb.bench.folder import Folder
from agentweb.bench.parts import PARTS
from agentweb.bench.plan import Plan
from agentweb.bench.results import Result, Stop
from agentweb.bench.rig import Rig
from agentweb.core.errors import CommandError


def run_part(part: str, plan: Plan, folder: Folder, command: str) -> Result:
    began, now = time.monotonic(), datetime.now(UTC).isoformat(timespec="seconds")
    result = Result(
        part=part, command=command, started_at=now, host=machine.host(), revision=machine.revision()
    )
    folder.clear(folder.state)
    try:
        with ExitStack() as cleanup:
            PARTS[part].run(Rig(plan, folder, result, cleanup))
    except CommandError as stop:
        result.stopped = Stop(code=stop.code.wire_name, message=stop.message)
        raise
    except BaseException as fault:
        result.stopped = Stop(code=type(fault).__name__, message="The run was cut short.")
        raise
    finally:
        result.seconds = round(time.monotonic() - began, 1)
        storing.store(folder.path, result)
        folder.clear(folder.state)
    return result
