"""What the commands of this app share."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from agentweb.core.permissions import Role

RoleName = Literal["viewer", "operator", "admin"]
Word = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
AnyCase = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)


def role_named(name: RoleName) -> Role:
    return Role[name.upper()]


def minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    listed = list(rows)
    widths = [max(map(len, column)) for column in zip(*listed, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in listed]
