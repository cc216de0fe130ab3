"""What the layers above hear of. A receiver may run on the event loop, so it must not block."""

from dataclasses import dataclass

from django.dispatch import Signal

from agentweb.core import request_log
from agentweb.core.calls import Job
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.table import Command

# With `finished`, for every command, a flow's steps included.
command_finished = Signal()
# With `act`, for what is no command, such as a takeover.
acted = Signal()
# A command is for a worker that was given up. This is sent on a thread, so its receiver may query.
lost_worker_needed = Signal()


@dataclass(frozen=True)
class Finished:
    """`command` is None for an unknown name, and `job` for a request that was refused before it was valid."""

    command: Command | None
    caller: Caller
    job: Job | None
    reply: Reply
    elapsed_s: float


@dataclass(frozen=True)
class Act:
    caller: Caller
    action: str
    serial: str
    worker: str
    session_id: str
    # Names and ids, never typed text.
    about: dict[str, str]


def finish(name: str, finished: Finished) -> None:
    command = finished.command
    method, path = (command.method, command.route) if command else ("POST", name)
    request_log.write(method, path, finished.reply, finished.elapsed_s * 1000, finished.job)
    command_finished.send_robust(None, finished=finished)


def note_act(
    caller: Caller, action: str, *, serial: str = "", worker: str = "", session_id: str = "", **about: str
) -> None:
    acted.send(None, act=Act(caller, action, serial, worker, session_id, about))
