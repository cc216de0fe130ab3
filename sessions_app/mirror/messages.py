"""What a browser may say on the mirror's websocket. docs/mirror.md describes both directions."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from agentweb.core.errors import Code, CommandError
from sessions_app.mirror.commands import LONGEST_TEXT, Offset

_LONGEST_MESSAGE = 1 << 20


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Ack(_Message):
    type: Literal["ack"]
    number: Annotated[int, Field(ge=1)]


class Begin(_Message):
    type: Literal["input"]
    command: Literal["touch", "wheel", "key", "type", "rotate"]
    # The command checks these, as it does for every way in.
    fields: dict[str, Any] = {}
    # More of the gesture follows.
    is_live: bool = False


class More(_Message):
    type: Literal["more"]
    after_ms: Annotated[float, Field(ge=0, le=3_600_000)]
    x: Offset | None = None
    y: Offset | None = None
    text: Annotated[str, Field(max_length=LONGEST_TEXT)] = ""
    is_repeat: bool = False
    is_last: bool = False
    is_abandoned: bool = False


_ANY: TypeAdapter[Ack | Begin | More] = TypeAdapter(
    Annotated[Ack | Begin | More, Field(discriminator="type")]
)


def bad_message(problem: str) -> CommandError:
    return CommandError(
        Code.INVALID_REQUEST, f"The mirror cannot use a message: {problem}.", "Reload the page, or send less."
    )


def parse(text: str | None) -> Ack | Begin | More:
    if text is None or len(text) > _LONGEST_MESSAGE:
        raise bad_message("it is not text" if text is None else "it is too long")
    try:
        return _ANY.validate_json(text)
    except ValidationError as invalid:
        # Pydantic's own message quotes the input, which may be a password.
        fault = invalid.errors(include_input=False, include_url=False)[0]
        if fault["type"].startswith("union_tag"):
            raise bad_message("its type is not ack, input or more") from None
        place = ".".join(map(str, fault["loc"][1:]))[:40]
        raise bad_message(f"{place}: {fault['msg']}" if place else fault["msg"]) from None
