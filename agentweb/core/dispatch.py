"""Runs a command by name. Every way in goes through `execute`."""

import asyncio
import inspect
import logging
import secrets
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from kombu.exceptions import OperationalError as BrokerError

from agentweb.core import clock, replies, reply_routing, signals, tasks
from agentweb.core.broker import queue_of
from agentweb.core.calls import Deadline, Job, Route, RoutedInput, current_diagnostic_id
from agentweb.core.database import in_slow_thread, in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.schema import ErrorReply
from agentweb.core.signals import Finished
from agentweb.core.table import Command, Where, find_command

logger = logging.getLogger(__name__)

# Time for a command's own work, on top of any wait that it was asked for.
WORK_BUDGET_S = 45.0

# One thread, so that commands reach the broker in the order in which they came.
_publisher = ThreadPoolExecutor(max_workers=1, thread_name_prefix="publish")


# In a team's web process: why a worker can take no command.
_unusable_workers: dict[str, CommandError] = {}


def note_worker(name: str, why_unusable: CommandError | None) -> None:
    if why_unusable:
        _unusable_workers[name] = why_unusable
    else:
        _unusable_workers.pop(name, None)


def new_diagnostic_id() -> str:
    return secrets.token_hex(6)


async def execute(
    name: str,
    fields: object,
    caller: Caller,
    *,
    as_text: bool = False,
    batch_id: str = "",
    budget_s: float | None = None,
    arrived_at: float | None = None,
    late: Callable[[Reply], None] | None = None,
) -> Reply:
    """Authorises, validates, routes, runs and logs one command. It raises only if cancelled.

    `late` is then given the worker's answer, if one still comes. The deadline counts from `arrived_at`.
    """
    started = time.monotonic()
    diagnostic_id = new_diagnostic_id()
    current_diagnostic_id.set(diagnostic_id)
    command: Command | None = None
    job: Job | None = None

    def log(reply: Reply) -> Reply:
        signals.finish(name, Finished(command, caller, job, reply, time.monotonic() - started))
        return reply

    def refuse(error: CommandError) -> Reply:
        output = ErrorReply.of(error, of_check=bool(command and command.is_check))
        return log(Reply.of(output, diagnostic_id, as_text=as_text))

    try:
        command = find_command(name)
        caller.require(command.role, to=name)
        args = command.validate(fields)
        budget_s = WORK_BUDGET_S + args.patience_s() if budget_s is None else budget_s
        deadline = Deadline((arrived_at or clock.now()) + budget_s)
        job = Job(command, args, caller, diagnostic_id, deadline, as_text)
        job.in_batch, job.parent_id = bool(batch_id), batch_id
        if command.where is not Where.WEB:
            job.route = await _locate(job)
        return log(await (_run_on_worker(job, late) if job.route.worker else _run_here(job)))
    except asyncio.CancelledError:
        refuse(CommandError(Code.DEADLINE, "The caller left.", "Try again."))
        raise
    except Exception as fault:
        return refuse(replies.explain(fault, diagnostic_id))


async def _locate(job: Job) -> Route:
    assert isinstance(job.args, RoutedInput)
    try:
        async with asyncio.timeout(job.deadline.remaining_s() + tasks.ANSWER_GRACE_S):
            route = await job.args.locate(job)
            if route.worker in _unusable_workers:
                # It may have come back within the last second.
                await in_thread(signals.lost_worker_needed.send, None)
    except TimeoutError:
        message = "The deadline passed before the command's device was found."
        raise _not_sent(job, CommandError(Code.DEADLINE, message, "Try again.")) from None
    return route


async def _run_here(job: Job) -> Reply:
    call = job.command.call_type(job)
    if inspect.iscoroutinefunction(job.command.handler):
        return Reply.of(await job.command.handler(call, job.args), job.diagnostic_id, as_text=job.as_text)
    return (await in_slow_thread(replies.run, call))[1]


async def _run_on_worker(job: Job, late: Callable[[Reply], None] | None) -> Reply:
    if why := _unusable_workers.get(job.route.worker):
        raise _not_sent(job, why)
    exchange = asyncio.ensure_future(_exchange(job)) if late else None
    try:
        return await (asyncio.shield(exchange) if exchange else _exchange(job))
    except asyncio.CancelledError:
        publish(job.route.worker, tasks.cancel, job.diagnostic_id).add_done_callback(_ignore)
        if exchange and late:
            exchange.add_done_callback(lambda it: it.cancelled() or it.exception() or late(it.result()))
        raise


async def _exchange(job: Job) -> Reply:
    sent_at = clock.shared_now()
    with reply_routing.awaiting(job.diagnostic_id, job.route.worker, sent_at) as answer:
        try:
            async with asyncio.timeout(job.deadline.remaining_s() + tasks.ANSWER_GRACE_S):
                await _send(job, sent_at)
                reply = await answer
        except TimeoutError:
            raise _no_answer(job, Code.DEADLINE, "did not answer by the deadline") from None
    if reply is None:
        raise _no_answer(job, Code.WORKER_LOST, "stopped before it answered")
    return reply


async def _send(job: Job, sent_at: float) -> None:
    try:
        await publish(job.route.worker, tasks.run, tasks.pack(job, sent_at))
    except BrokerError as fault:
        if _was_not_taken(fault):
            message, remediation = "Redis does not take commands.", "Try again, or check that it runs."
            raise _not_sent(job, CommandError(Code.SERVICE_UNAVAILABLE, message, remediation)) from None
        # It may be in the queue, so only the worker or the deadline can tell what became of it.
        logger.warning("Redis did not confirm command %s: %s", job.diagnostic_id, fault)


def _was_not_taken(fault: BaseException | None) -> bool:
    """Whether Redis surely did not queue it: there was no connection, or it answered with an error."""
    from redis import ResponseError

    while fault:
        if isinstance(fault, ConnectionRefusedError | socket.gaierror | ResponseError):
            return True
        fault = fault.__cause__ or fault.__context__
    return False


def _ignore(finished: asyncio.Future[Any]) -> None:
    if not finished.cancelled():
        finished.exception()


async def cancel_outstanding() -> None:
    """Cancels this web process's commands as it stops, so that no input follows a closed connection."""
    sending = [publish(worker, tasks.cancel, key) for worker, key in reply_routing.outstanding()]
    await asyncio.gather(*sending, return_exceptions=True)


def publish(worker: str, task: Any, *args: object) -> asyncio.Future[Any]:
    """Puts a Celery task on a worker's queue, without blocking the loop."""
    if worker in _unusable_workers:
        # An open page would fill a queue that nobody reads.
        return asyncio.ensure_future(asyncio.sleep(0))
    sending = partial(task.apply_async, args, queue=queue_of(worker), argsrepr="(…)", kwargsrepr="{}")
    return asyncio.get_running_loop().run_in_executor(_publisher, sending)


def _not_sent(job: Job, why: CommandError) -> CommandError:
    context = {"input_sent": False} if job.command.changes_device else {}
    return CommandError(why.code, why.message, why.remediation, **why.context, **context)


def _no_answer(job: Job, code: Code, what: str) -> CommandError:
    message = f"The worker for {job.route.serial} {what}."
    if not job.command.changes_device:
        return CommandError(code, message, "Check `agentweb device list`, then try again.")
    return CommandError(
        Code.OUTCOME_UNKNOWN,
        f"{message} The input may have reached the device.",
        "Take a snapshot to see what happened before you send it again.",
    )
