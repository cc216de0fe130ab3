"""An intent's extras, from KEY=VALUE or KEY:TYPE=VALUE to the options of `am`."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import CommandError
from agentweb.core.schema import Flags, Input, Typed
from sessions_app.device_setup.codes import SetupCode

_DECIMAL = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
# Each type's option, and the form of its values.
_TYPES = {
    "string": ("--es", r"(?s).*"),
    "bool": ("--ez", "true|false"),
    "int": ("--ei", "[-+]?[0-9]{1,10}"),
    "long": ("--el", "[-+]?[0-9]{1,19}"),
    "float": ("--ef", _DECIMAL),
    "double": ("--ed", _DECIMAL),
    "uri": ("--eu", r"\S+"),
}
_LIMITS = {"int": 2**31, "long": 2**63}
_MOST_CHARS = 8000


class ExtrasInput(Input):
    extras: Annotated[list[str], Field(max_length=100), Flags("--extra", "-e"), Typed()] = []
    """KEY=VALUE, a string. Or KEY:TYPE=VALUE, with bool, int, long, float, double or uri."""

    def extra_words(self) -> list[str]:
        if sum(map(len, self.extras)) > _MOST_CHARS:
            raise _invalid(f"The extras are over {_MOST_CHARS} characters.")
        return [word for number, extra in enumerate(self.extras, 1) for word in _words(number, extra)]


def _words(number: int, extra: str) -> list[str]:
    """No message repeats a value, which may be a secret."""
    name, equals, value = extra.partition("=")
    key, _, kind = name.rpartition(":") if ":" in name else (name, "", "string")
    if not (key and equals) or "\0" in extra:
        raise _invalid(f"Extra {number} is not KEY=VALUE.")
    if kind not in _TYPES:
        raise _invalid(f"Extra {number} has the unknown type {kind[:20]!r}.")
    option, form = _TYPES[kind]
    value = value.lower() if kind == "bool" else value
    if not re.fullmatch(form, value) or (
        kind in _LIMITS and not -_LIMITS[kind] <= int(value) < _LIMITS[kind]
    ):
        raise _invalid(f"The value of {key[:80]!r} does not fit the type {kind}.")
    # Android reads an int with a leading 0 as octal.
    return [option, key, str(int(value)) if kind in _LIMITS else value]


def _invalid(message: str) -> CommandError:
    return CommandError(
        SetupCode.INVALID_INTENT,
        message,
        f"Give KEY=VALUE, or KEY:TYPE=VALUE with one of {', '.join(_TYPES)}. "
        "A key with a colon needs its type.",
    )
