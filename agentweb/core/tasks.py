"""The worker's side of dispatch. Its tasks return at once, so one slow device holds up no other."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from django.conf import settings

from agentweb.core import clock, replies, reply_routing, request_log
from agentweb.core.broker import app
from agentweb.core.calls import Call, Deadline, Job, Route, Term, current_deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.schema import ErrorReply
from agentweb.core.sealing import seal, unseal
from agentweb.core.table import COMMANDS

logger = logging.getLogger(__name__)

# The worker stops at the deadline and says what it knows. This is how long that answer may take.
ANSWER_GRACE_S = 1.0
_LONGEST_RETRY_OF_A_REPLY_S = 60.0
# In its lane and beside it.
MAX_PER_DEVICE = 128


class _Running(NamedTuple):
    deadline: Deadline
    reply_to: str
    device_id: int


# A command has a thread while it waits or runs.
_threads = ThreadPoolExecutor(max_workers=4096, thread_name_prefix="command")
_running: dict[str, _Running] = {}
# The commands that have come, each until its deadline. Redis may bring one back from its last snapshot.
_received: dict[str, float] = {}
_REMEMBERED_S = 10.0
_FORGET_FROM = 2000
_forget_at_size = _FORGET_FROM
_term = Term()
_is_stopping = False


def begin_term(term: Term) -> None:
    global _term
    _term = term


def pack(job: Job, sent_at: float) -> str:
    return seal(
        {
            "command": job.command.name,
            # Without the defaults, so that a worker of an earlier release refuses only what it cannot do.
            "args": job.args.model_dump(mode="json", exclude_unset=True),
            "caller": vars(job.caller),
            "diagnostic_id": job.diagnostic_id,
            "sent_at": sent_at,
            "deadline": clock.to_shared(job.deadline.at),
            "as_text": job.as_text,
            "route": vars(job.route),
            "reply_to": reply_routing.address(),
        }
    )


@app.task(name="agentweb.run")
def run(sealed: str) -> None:
    message = unseal(sealed)
    diagnostic_id = message["diagnostic_id"]
    deadline = Deadline(clock.to_local(message["deadline"]), _term)
    # Nobody awaits these any more, and an earlier term may have run them.
    is_stale = message["sent_at"] < _term.began_at or deadline.at < clock.now() - _REMEMBERED_S
    if is_stale or not _is_new(diagnostic_id, deadline):
        return
    try:
        job = _job_of(message, deadline)
        # Made here, in the order of arrival, because a call takes its place in the lane.
        call = job.command.call_type(job)
    except Exception as fault:
        _threads.submit(_refuse, message, replies.explain(fault, diagnostic_id))
        return
    _running[diagnostic_id] = _Running(deadline, message["reply_to"], job.route.device_id)
    if _is_stopping:
        deadline.cancel()
    _threads.submit(_perform, call, message["reply_to"])


def _is_new(diagnostic_id: str, deadline: Deadline) -> bool:
    global _received, _forget_at_size
    if len(_received) >= _forget_at_size:
        past = clock.now() - _REMEMBERED_S
        _received = {key: until for key, until in _received.items() if until > past}
        _forget_at_size = max(_FORGET_FROM, 2 * len(_received))
    is_new = diagnostic_id not in _received
    _received[diagnostic_id] = deadline.at
    return is_new


def _job_of(message: dict[str, Any], deadline: Deadline) -> Job:
    route = Route(**message["route"])
    if not (command := COMMANDS.get(message["command"])):
        raise CommandError(
            Code.WORKER_LOST,
            f"The worker {route.worker} runs a release without `{message['command']}`.",
            "Upgrade agentweb on that host.",
            worker=route.worker,
        )
    if sum(running.device_id == route.device_id for running in list(_running.values())) >= MAX_PER_DEVICE:
        raise CommandError(
            Code.QUEUE_FULL,
            f"{MAX_PER_DEVICE} commands are already waiting or running for {route.serial}.",
            "Wait for a reply before sending the next command.",
        )
    return Job(
        command=command,
        args=command.validate(message["args"]),
        caller=Caller(**message["caller"]),
        diagnostic_id=message["diagnostic_id"],
        deadline=deadline,
        as_text=message["as_text"],
        route=route,
    )


def _refuse(message: dict[str, Any], error: CommandError) -> None:
    command = COMMANDS.get(message["command"])
    if command and command.changes_device:
        error.context["input_sent"] = False
    failure = ErrorReply.of(error, of_check=bool(command and command.is_check))
    reply = Reply.of(failure, message["diagnostic_id"], as_text=message["as_text"])
    reply_routing.send(message["reply_to"], reply, ANSWER_GRACE_S)


@app.task(name="agentweb.cancel")
def cancel(diagnostic_id: str) -> None:
    if running := _running.get(diagnostic_id):
        running.deadline.cancel()


def is_running(diagnostic_id: str) -> bool:
    return diagnostic_id in _running


def stop_accepting() -> None:
    """Cancels every command, and each that still comes."""
    global _is_stopping
    _is_stopping = True
    cancel_for(reply_addresses())


def reply_addresses() -> set[str]:
    """Of the web processes that await a command of this worker."""
    return {running.reply_to for running in list(_running.values())}


def cancel_for(addresses: set[str]) -> None:
    for running in list(_running.values()):
        if running.reply_to in addresses:
            running.deadline.cancel()


def _perform(call: Call, reply_to: str) -> None:
    job, deadline = call.job, call.deadline
    current_deadline.set(deadline)
    try:
        _, reply = replies.run(call)
        patience_s = min(deadline.remaining_s(), _LONGEST_RETRY_OF_A_REPLY_S) + ANSWER_GRACE_S
        reply_routing.send(reply_to, reply, patience_s)
        current_deadline.set(None)
        if settings.TEAM:
            request_log.write(job.command.method, job.command.route, reply, call.elapsed_ms(), job)
        replies.answered(call, reply)
    except Exception:
        # The pool would keep it in a future that nobody reads.
        logger.exception("Request %s failed as it was answered", job.diagnostic_id)
    finally:
        del _running[job.diagnostic_id]
