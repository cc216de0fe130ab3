"""From a file's bytes to its text, however an editor saved it."""

import codecs

from agentweb.core.errors import Code, CommandError
from sessions_app.flows.errors import Problem, invalid
from sessions_app.flows.model import Dialect, Place

MAX_FLOW_BYTES = 1 << 20
SCRIPT_SUFFIXES = (".aea", ".aea-task", ".aea-replay")

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def dialect_of(name: str) -> Dialect:
    return (
        "aea" if name.lower().endswith(SCRIPT_SUFFIXES) else "ad" if name.lower().endswith(".ad") else "json"
    )


def too_large(name: str) -> CommandError:
    return CommandError(Code.TOO_LARGE, f"{name} is over {MAX_FLOW_BYTES >> 20} MiB.", "Split the flow.")


def decode(data: bytes, name: str) -> str:
    if len(data) > MAX_FLOW_BYTES:
        raise too_large(name)
    # Each dialect begins with ASCII, so without a mark a zero byte gives UTF-16 away.
    unmarked = "utf-16-be" if data[:1] == b"\0" else "utf-16-le" if data[1:2] == b"\0" else "utf-8"
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), unmarked)
    try:
        return data.decode(encoding).lstrip("\ufeff").removesuffix("\x1a")
    except UnicodeDecodeError as fault:
        lines = data[: fault.start].decode(encoding, "replace").split("\n")
        reason = f"The file is not {encoding.upper()}: it has the byte 0x{data[fault.start]:02x} here."
        problem = Problem(Place(name, len(lines), len(lines[-1]) + 1), reason, "Save it as UTF-8.")
        raise invalid([problem], is_json=dialect_of(name) == "json") from None
