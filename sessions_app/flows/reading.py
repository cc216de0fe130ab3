"""From a file's bytes to its text, however an editor saved it."""

import json

from agentweb.core.errors import Code, CommandError
from sessions_app.flows.errors import Problem, invalid
from sessions_app.flows.model import Dialect, Place

MAX_FLOW_BYTES = 1 << 20
SCRIPT_SUFFIXES = (".aea", ".aea-task", ".aea-replay")


def dialect_of(name: str) -> Dialect:
    name = name.lower()
    if name.endswith((".yaml", ".yml")):
        return "maestro"
    if name.endswith(SCRIPT_SUFFIXES):
        return "aea"
    return "ad" if name.endswith(".ad") else "json"


def too_large(name: str) -> CommandError:
    return CommandError(Code.TOO_LARGE, f"{name} is over {MAX_FLOW_BYTES >> 20} MiB.", "Split the flow.")


def decode(data: bytes, name: str) -> str:
    if len(data) > MAX_FLOW_BYTES:
        raise too_large(name)
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).lstrip("\ufeff").removesuffix("\x1a")
    except UnicodeDecodeError as fault:
        lines = fault.object[: fault.start].decode(encoding, "replace").split("\n")
        byte = fault.object[fault.start]
        reason = f"The file is not {fault.encoding.upper()}: it has the byte 0x{byte:02x} here."
        problem = Problem(Place(name, len(lines), len(lines[-1]) + 1), reason, "Save it as UTF-8.")
        raise invalid([problem], is_json=dialect_of(name) == "json") from None
