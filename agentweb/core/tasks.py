"""The worker's side of dispatch. Its tasks return at once, so one slow device holds up no other."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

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
# The most commands that one device may have, in its lane and beside it.
MAX_PER_DEVICE = 128
_REMEMBERED_S = 10.0
_FORGET_FROM = 2000


class _Running(NamedTuple):
    deadline: Deadline
    reply_to: str
    device_id: int


class Runner:
    """The commands that this worker has taken, and the term in which it may run them."""

    def __init__(self) -> None:
        # A command has a thread while it waits or runs.
        self._threads = ThreadPoolExecutor(max_workers=4096, thread_name_prefix="command")
        self._running: dict[str, _Running] = {}
        # The deadline of each command that has come. Redis may bring one back from its last snapshot.
        self._received: dict[str, float] = {}
        self._forget_at_size = _FORGET_FROM
        self._term = Term()
        self._is_stopping = False

    def begin_term(self, term: Term) -> None:
        self._term = term

    def accept(self, message: dict[str, Any]) -> None:
        diagnostic_id = message["diagnostic_id"]
        deadline = Deadline(clock.to_local(message["deadline"]), self._term)
        # Nobody awaits these any more, and an earlier term may have run them.
        is_stale = message["sent_at"] < self._term.began_at or deadline.at < clock.now() - _REMEMBERED_S
        if is_stale or not self._is_new(diagnostic_id, deadline):
            return
        try:
            job = _job_of(message, deadline)
            self._require_room(job.route)
            # Made here, in the order of arrival, because a call takes its place in the lane.
            call = job.command.call_type(job)
        except Exception as fault:
            self._threads.submit(_refuse, message, replies.explain(fault, diagnostic_id))
            return
        self._running[diagnostic_id] = _Running(deadline, message["reply_to"], job.route.device_id)
        if self._is_stopping:
            deadline.cancel()
        self._threads.submit(self._perform, call, message["reply_to"])

    def is_running(self, diagnostic_id: str) -> bool:
        return diagnostic_id in self._running

    def reply_addresses(self) -> set[str]:
        """The addresses of the web processes that await a command of this worker."""
        return {running.reply_to for running in list(self._running.values())}

    def cancel(self, diagnostic_id: str) -> None:
        if running := self._running.get(diagnostic_id):
            running.deadline.cancel()

    def cancel_for(self, addresses: set[str]) -> None:
        for running in list(self._running.values()):
            if running.reply_to in addresses:
                running.deadline.cancel()

    def stop(self) -> None:
        """Cancels every command, and each that still comes."""
        self._is_stopping = True
        self.cancel_for(self.reply_addresses())

    def _is_new(self, diagnostic_id: str, deadline: Deadline) -> bool:
        if len(self._received) >= self._forget_at_size:
            past = clock.now() - _REMEMBERED_S
            self._received = {key: until for key, until in self._received.items() if until > past}
            self._forget_at_size = max(_FORGET_FROM, 2 * len(self._received))
        is_new = diagnostic_id not in self._received
        self._received[diagnostic_id] = deadline.at
        return is_new

    def _require_room(self, route: Route) -> None:
        if sum(each.device_id == route.device_id for each in list(self._running.values())) >= MAX_PER_DEVICE:
            raise CommandError(
                Code.QUEUE_FULL,
                f"{MAX_PER_DEVICE} commands are already waiting or running for {route.serial}.",
                "Wait for a reply before sending the next command.",
            )

    def _perform(self, call: Call, reply_to: str) -> None:
        job, deadline = call.job, call.deadline
        current_deadline.set(deadline)
        try:
            _, reply = replies.run(call)
            patience_s = min(deadline.remaining_s(), _LONGEST_RETRY_OF_A_REPLY_S) + ANSWER_GRACE_S
            reply_routing.send(reply_to, reply, patience_s)
            current_deadline.set(None)
            if reply_to:
                # The web process that sent it has a log of its own.
                request_log.write(job.command.method, job.command.route, reply, call.elapsed_ms(), job)
            replies.answered(call, reply)
        except Exception:
            # The pool would keep it in a future that nobody reads.
            logger.exception("Request %s failed as it was answered", job.diagnostic_id)
        finally:
            del self._running[job.diagnostic_id]


runner = Runner()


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
            "in_batch": job.in_batch,
            "parent_id": job.parent_id,
            "route": vars(job.route),
            "reply_to": reply_routing.address(),
        }
    )


@app.task(name="agentweb.run")
def run(sealed: str) -> None:
    runner.accept(unseal(sealed))


@app.task(name="agentweb.cancel")
def cancel(diagnostic_id: str) -> None:
    runner.cancel(diagnostic_id)


def _job_of(message: dict[str, Any], deadline: Deadline) -> Job:
    route = Route(**message["route"])
    if not (command := COMMANDS.get(message["command"])):
        raise CommandError(
            Code.WORKER_LOST,
            f"The worker {route.worker} runs a release without `{message['command']}`.",
            "Upgrade agentweb on that host.",
            worker=route.worker,
        )
    return Job(
        command=command,
        args=command.validate(message["args"]),
        caller=Caller(**message["caller"]),
        diagnostic_id=message["diagnostic_id"],
        deadline=deadline,
        as_text=message["as_text"],
        route=route,
        in_batch=message.get("in_batch", False),
        parent_id=message.get("parent_id", ""),
    )


def _refuse(message: dict[str, Any], error: CommandError) -> None:
    command = COMMANDS.get(message["command"])
    if command and command.changes_device:
        error.context["input_sent"] = False
    failure = ErrorReply.of(error, of_check=bool(command and command.is_check))
    reply = Reply.of(failure, message["diagnostic_id"], as_text=message["as_text"])
    reply_routing.send(message["reply_to"], reply, ANSWER_GRACE_S)
