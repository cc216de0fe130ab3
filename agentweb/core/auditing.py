"""For the audit log: the acts that do not pass through `dispatch.execute`."""

from collections.abc import Callable
from dataclasses import dataclass

from agentweb.core.calls import Job
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply


@dataclass(frozen=True)
class Act:
    caller: Caller
    action: str
    serial: str
    worker: str
    session_id: str
    # Names and ids, never typed text.
    about: dict[str, str]


# The accounts app fills these. None may block.
act_listeners: list[Callable[[Act], None]] = []
step_listeners: list[Callable[[Job, Reply], None]] = []


def note(
    caller: Caller, action: str, *, serial: str = "", worker: str = "", session_id: str = "", **about: str
) -> None:
    """For what is no command, such as a takeover."""
    for listener in act_listeners:
        listener(Act(caller, action, serial, worker, session_id, about))


def note_step(job: Job, reply: Reply) -> None:
    """For a command that another one ran on the worker, as a flow does."""
    for listener in step_listeners:
        listener(job, reply)
