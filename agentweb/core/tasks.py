"""The worker's side of dispatch. Its tasks return at once, so one slow device holds up no other."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from agentweb.core import events, replies
from agentweb.core.broker import app
from agentweb.core.calls import Call, Deadline, Job, Route
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.sealing import seal, unseal
from agentweb.core.table import COMMANDS

# A command has a thread while it waits or runs. Each device's lane bounds how many do.
_threads = ThreadPoolExecutor(max_workers=4096, thread_name_prefix="command")
_running: dict[str, Deadline] = {}


def pack(job: Job, reply_to: str) -> str:
    return seal(
        {
            "command": job.command.name,
            "args": job.args.model_dump(mode="json"),
            "caller": vars(job.caller),
            "diagnostic_id": job.diagnostic_id,
            "deadline": job.deadline.at,
            "as_text": job.as_text,
            "route": vars(job.route),
            "reply_to": reply_to,
        }
    )


@app.task(name="agentweb.run")
def run(sealed: str) -> None:
    message = unseal(sealed)
    command = COMMANDS[message["command"]]
    job = Job(
        command=command,
        args=command.validate(message["args"]),
        caller=Caller(**message["caller"]),
        diagnostic_id=message["diagnostic_id"],
        deadline=Deadline(message["deadline"]),
        as_text=message["as_text"],
        route=Route(**message["route"]),
    )
    try:
        # Made here, in the order of arrival, because a call takes its place in the lane.
        call = command.call_type(job)
    except Exception as fault:
        refusal = Reply.of(replies.failure(job, fault), job.diagnostic_id, as_text=job.as_text)
        _answer(message["reply_to"], refusal)
        return
    _running[job.diagnostic_id] = job.deadline
    _threads.submit(_perform, call, message["reply_to"])


@app.task(name="agentweb.cancel")
def cancel(diagnostic_id: str) -> None:
    if deadline := _running.get(diagnostic_id):
        deadline.cancel()


def cancel_all() -> None:
    for deadline in list(_running.values()):
        deadline.cancel()


def _perform(call: Call, reply_to: str) -> None:
    try:
        reply = replies.run(call)
        _answer(reply_to, reply)
        call.answered(reply.body)
    finally:
        del _running[call.job.diagnostic_id]


def _answer(reply_to: str, reply: Reply) -> None:
    events.send(reply_to, {"type": "reply", "reply": asdict(reply)})
