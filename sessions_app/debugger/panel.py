"""On a worker: what the dashboard's panel reads. It is a task and not a command, so it has no history."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from agentweb.core import events
from agentweb.core.broker import app
from agentweb.core.calls import Deadline
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.replies import explain
from agentweb.core.schema import Input
from agentweb.core.sealing import unseal
from devices.debugger import looking
from devices.debugger.breakpoints import Breakpoint
from devices.debugger.expressions import parse_condition
from devices.debugger.journal import Json
from devices.debugger.show.text import stop_headline, value_text
from devices.debugger.show.values import Text
from devices.fleet.inventory import fleet
from sessions_app.debugger.attachment import attachment_of
from sessions_app.debugger.calls import MAX_FRAMES, connected_debugger
from sessions_app.debugger.status import state_of
from sessions_app.session.live import LiveSession, live_session
from traces.masking import secrets_of

ANSWER_WITHIN_S = 15.0
_LOG_HITS_SENT = 200
_LOG_MESSAGE_CHARS = 1000

_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="debugger-panel")


class State(Input):
    about: Literal["state"] = "state"
    # The page has the log hits of this attachment up to this count.
    attachment: str = ""
    log_total: int = 0


class Threads(Input):
    about: Literal["threads"]


class Frames(Input):
    about: Literal["frames"]
    thread: str


class Variables(Input):
    """Of a frame or, with an expression, its value and what that holds."""

    about: Literal["variables"]
    thread: str
    frame: int
    expression: str | None = None
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0


Question = Annotated[State | Threads | Frames | Variables, Field(discriminator="about")]
_QUESTIONS: TypeAdapter[Question] = TypeAdapter(Question)


@app.task(name="agentweb.debugger_panel")
def ask(serial: str, session_id: str, sealed_question: str, reply_to: str, number: int) -> None:
    _threads.submit(_reply, serial, session_id, sealed_question, reply_to, number)


def _reply(serial: str, session_id: str, sealed_question: str, reply_to: str, number: int) -> None:
    secrets = None
    try:
        phone = fleet.phone(serial)
        secrets = secrets_of(phone.device.pk)
        answer = _answer(live_session(session_id, phone), _QUESTIONS.validate_python(unseal(sealed_question)))
    except Exception as fault:
        answer = {"error": explain(fault, new_diagnostic_id()).as_json()}
    masked = secrets.mask_json(answer) if secrets is not None else answer
    events.send(reply_to, {"type": "debugger.answered", "number": number, "answer": masked})


def _answer(session: LiveSession, question: Question) -> Json:
    if isinstance(question, State):
        return _state(session, question)
    debugger, deadline = connected_debugger(session), Deadline.after(ANSWER_WITHIN_S)
    if isinstance(question, Threads):
        return {"threads": looking.threads(debugger, deadline, with_daemons=True)}
    if isinstance(question, Frames):
        return looking.stack(debugger, deadline, question.thread, MAX_FRAMES)
    if question.expression is None:
        variables = looking.variables(debugger, deadline, question.thread, question.frame)
        return {"rows": [_row(each["name"], each["value"]) for each in variables], "more": 0}
    expression = parse_condition(question.expression)
    value = looking.value_of(
        debugger, deadline, expression, question.thread, question.frame, 1, question.offset
    )
    return {"own": _row(question.expression, value["value"]), **_parts(value["value"], question.offset)}


def _row(name: str, value: Any) -> Json:
    """`name` beside `value`, so that a password is masked by its name."""
    if not isinstance(value, dict):
        return {
            "name": name,
            "value": value_text(value),
            "kind": "text" if isinstance(value, Text) else "plain",
        }
    summary = value_text({key: value[key] for key in ("class", "length") if key in value})
    handle = value["object_id"] if value.get("length") != 0 else None
    return {"name": name, "value": summary, "kind": "object", "class": value["class"], "handle": handle}


def _parts(value: Any, offset: int) -> Json:
    held = value if isinstance(value, dict) else {}
    rows = [_row(name, each) for name, each in held.get("fields", {}).items()]
    rows += [_row(f"[{index}]", each) for index, each in enumerate(held.get("items", ()), offset)]
    rows += [_row(f"[{value_text(each['key'])}]", each["value"]) for each in held.get("entries", ())]
    return {"rows": rows, "more": held.get("more", 0)}


def _state(session: LiveSession, known: State) -> Json:
    """Asks the VM nothing, since each request keeps an app that waits for its debugger waiting."""
    attachment, mapping = attachment_of(session), session.mapping
    state: Json = {"status": state_of(attachment), "mapping": mapping.name if mapping else None}
    if attachment is None:
        return state
    debugger = attachment.debugger
    hits, log_total = debugger.journal.log_hits()
    unseen = min(_LOG_HITS_SENT, log_total - (known.log_total if known.attachment == attachment.id else 0))
    stops = dict(debugger.holds.stops)
    return state | {
        "attachment": attachment.id,
        "process": attachment.process._asdict(),
        "ending": attachment.ending,
        "moves": attachment.moves,
        "is_held": bool(debugger.holds.held),
        "stops": [{"id": thread, "headline": stop_headline(stop.record)} for thread, stop in stops.items()],
        "breakpoints": [each.as_json() for each in debugger.binder.of_kind(Breakpoint)],
        "log_total": log_total,
        "log": [_logged(hit) for hit in hits[len(hits) - unseen :]],
    }


def _logged(hit: Json) -> Json:
    kept = {name: hit[name] for name in ("timestamp_ms", "breakpoint_id", "thread")}
    return kept | {"message": hit["message"].to_keep[:_LOG_MESSAGE_CHARS]}
