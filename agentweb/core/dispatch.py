"""Runs a command by name. Every way in goes through `execute`."""

import asyncio
import inspect
import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from agentweb.core import events, replies, request_log, tasks
from agentweb.core.broker import queue_of
from agentweb.core.calls import Deadline, Job, current_diagnostic_id
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.schema import Failure
from agentweb.core.table import Command, Where, find_command

logger = logging.getLogger(__name__)

# Time for a command's own work, on top of any wait that it was asked for.
WORK_BUDGET_S = 45.0
# The worker stops at the deadline and says what it knows. This is how long that answer may take.
ANSWER_GRACE_S = 1.0

# One thread, so that commands reach the broker in the order in which they came.
_publisher = ThreadPoolExecutor(max_workers=1, thread_name_prefix="publish")


@dataclass(frozen=True)
class Finished:
    """`command` is None for an unknown name, and `job` for a request that was refused before it was valid."""

    command: Command | None
    caller: Caller
    job: Job | None
    reply: Reply
    elapsed_s: float


# Each hears of every command on the loop, before its reply is sent, so it must not block.
observers: list[Callable[[Finished], None]] = []


def new_diagnostic_id() -> str:
    return secrets.token_hex(6)


async def execute(
    name: str, fields: object, caller: Caller, *, as_text: bool = False, budget_s: float | None = None
) -> Reply:
    """Authorises, validates, routes, runs and logs one command. It raises only if cancelled."""
    started = time.monotonic()
    diagnostic_id = new_diagnostic_id()
    current_diagnostic_id.set(diagnostic_id)
    command: Command | None = None
    job: Job | None = None

    def log(reply: Reply) -> Reply:
        method, path = (command.method, command.route) if command else ("POST", name)
        finished = Finished(command, caller, job, reply, time.monotonic() - started)
        request_log.write(method, path, reply, finished.elapsed_s * 1000, job)
        for observer in observers:
            try:
                observer(finished)
            except Exception:
                logger.exception("An observer failed")
        return reply

    def refuse(error: CommandError) -> Reply:
        output = Failure.of(error, of_check=bool(command and command.is_check))
        return log(Reply.of(output, diagnostic_id, as_text=as_text))

    try:
        command = find_command(name)
        caller.require(command.role, to=name)
        args = command.validate(fields)
        deadline = Deadline.after(WORK_BUDGET_S + args.patience_s() if budget_s is None else budget_s)
        job = Job(command, args, caller, diagnostic_id, deadline, as_text)
        job.route = await command.call_type.locate(args)
        needs_worker = command.where is not Where.WEB and job.route.worker
        return log(await (_run_on_worker(job) if needs_worker else _run_here(job)))
    except asyncio.CancelledError:
        refuse(CommandError(Code.DEADLINE, "The caller left.", "Try again."))
        raise
    except Exception as fault:
        return refuse(replies.explain(fault, diagnostic_id))


async def _run_here(job: Job) -> Reply:
    call = job.command.call_type(job)
    if inspect.iscoroutinefunction(job.command.handler):
        return Reply.of(await job.command.handler(call, job.args), job.diagnostic_id, as_text=job.as_text)
    return await in_thread(replies.run, call)


async def _run_on_worker(job: Job) -> Reply:
    channel = await _inbox.channel()
    answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
    _inbox.awaited[job.diagnostic_id] = answer
    try:
        async with asyncio.timeout(job.deadline.remaining_s() + ANSWER_GRACE_S):
            await publish(job.route.worker, tasks.run, tasks.pack(job, channel))
            return await answer
    except asyncio.CancelledError:
        publish(job.route.worker, tasks.cancel, job.diagnostic_id)
        raise
    except TimeoutError:
        raise _no_answer(job) from None
    finally:
        del _inbox.awaited[job.diagnostic_id]


def publish(worker: str, task: Any, *args: object) -> asyncio.Future[Any]:
    """Puts a Celery task on a worker's queue, without blocking the loop."""
    sending = partial(task.apply_async, args, queue=queue_of(worker), argsrepr="(…)", kwargsrepr="{}")
    return asyncio.get_running_loop().run_in_executor(_publisher, sending)


def _no_answer(job: Job) -> CommandError:
    message = f"The worker for {job.route.serial} did not answer by the deadline."
    if not job.command.changes_device:
        return CommandError(Code.DEADLINE, message, "Check `agentweb daemon status`, then try again.")
    return CommandError(
        Code.OUTCOME_UNKNOWN,
        f"{message} The input may have reached the device.",
        "Take a snapshot to see what happened before you send it again.",
    )


class _Inbox:
    """This process's one reply channel, and the commands that await an answer on it."""

    def __init__(self) -> None:
        self.awaited: dict[str, asyncio.Future[Reply]] = {}
        self._channel = ""
        self._reader: asyncio.Task[None] | None = None
        self._opening = asyncio.Lock()

    async def channel(self) -> str:
        async with self._opening:
            if self._reader is None or self._reader.done():
                self._channel = await events.layer().new_channel()
                self._reader = asyncio.create_task(self._read())
        return self._channel

    async def _read(self) -> None:
        while True:
            reply = Reply(**(await events.layer().receive(self._channel))["reply"])
            answer = self.awaited.get(reply.diagnostic_id)
            if answer and not answer.done():
                answer.set_result(reply)


_inbox = _Inbox()
