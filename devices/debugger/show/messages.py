"""A logpoint's message."""

from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.redaction import redact_json
from devices.debugger.errors import message_of
from devices.debugger.evaluating import Evaluator
from devices.debugger.expressions import Expression, Literal, Path
from devices.debugger.handles import Handles
from devices.debugger.scope import Scope
from devices.debugger.show.text import value_text
from devices.debugger.show.values import MAX_CHARS, Renderer, written
from devices.debugger.wire.codec import Value
from devices.debugger.wire.protocol import OversizeError, RefusedError


class Message(str):
    """Once it is text, nothing tells which part was a password, so it is also written without those."""

    to_keep: str


def filled_in(template: list[str | Expression], scope: Scope, handles: Handles, hit_count: int) -> Message:
    scope.prefetch(part.root for part in template if isinstance(part, Path))
    evaluator = Evaluator(scope, handles, {"hitCount": hit_count})
    shown = [{"name": _name_of(part), "value": _value_of(part, evaluator, scope)} for part in template]
    message = Message(_joined(shown))
    message.to_keep = _joined(redact_json(shown, mask=lambda text: text))
    return message


def _joined(parts: list[dict[str, Any]]) -> str:
    values = (part["value"] for part in parts)
    return "".join(each if isinstance(each, str) else value_text(each) for each in values)[:MAX_CHARS]


def _name_of(part: str | Expression) -> str:
    if not isinstance(part, Path):
        return ""
    return " ".join(
        [part.root, *(str(step.value if isinstance(step, Literal) else step) for step in part.steps)]
    )


def _value_of(part: str | Expression, evaluator: Evaluator, scope: Scope) -> Any:
    if isinstance(part, str):
        return part
    try:
        result = evaluator.evaluate(part)
        if isinstance(result, Value):
            return Renderer(scope.names, None, scope.frame.thread).render(result, 1)
        return None if result is None else written(result)[:MAX_CHARS]
    except (CommandError, RefusedError, OversizeError) as fault:
        return f"<error: {message_of(fault)}>"
