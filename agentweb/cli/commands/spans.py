"""The CLI's side of `measure span`: it finds the flow, reads the environment and shows progress."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from agentweb.cli import remote
from agentweb.cli.arguments import UsageError
from agentweb.cli.commands.flow_files import flow_files_in, includes_of, read_flow_file, reset_path
from agentweb.cli.commands.flows import variables_of
from agentweb.cli.local import local
from agentweb.cli.long_work import Work, followed
from agentweb.client import sending
from agentweb.client.endpoint import Endpoint
from agentweb.client.table import Fields, spec_of
from agentweb.core.errors import Code, CommandError
from sessions_app.flows.headers import read_headers
from sessions_app.flows.reading import dialect_of
from sessions_app.spans.owners import owner_of

_NAME = "measure span"


@local(_NAME)
def measure(fields: Fields) -> int:
    spec = spec_of(_NAME)
    request = remote.request_of(spec, fields)
    _add_settings(request)
    _add_flows(request, request.pop("flows", "."))
    over = Endpoint().connect()
    with followed(request, _stage_printer()):
        response = sending.send(spec, request, as_json=bool(fields.get("json")), over=over)
    return remote.show(response)


def _add_settings(request: Fields) -> None:
    if app := os.environ.get("APP_ID", "").strip():
        request.setdefault("app_id", app)
    if (limit := os.environ.get("REPLAY_TIMEOUT_MS", "").strip()) and "replay_timeout_ms" not in request:
        if not (limit.isascii() and limit.isdecimal() and len(limit) < 12):
            raise UsageError(f"REPLAY_TIMEOUT_MS takes a whole number, not {limit[:40]!r}.", _NAME)
        request["replay_timeout_ms"] = int(limit)


def _add_flows(request: Fields, folder: str) -> None:
    paths = [Path(folder)] if os.path.isfile(folder) else flow_files_in(folder)  # noqa: PTH113
    if not paths and not os.path.isdir(folder):  # noqa: PTH112 (neither raises for any name)
        raise CommandError(Code.FILE_NOT_FOUND, f"There is no folder {folder!r}.", "Check --flows.")
    texts = {str(path): read_flow_file(path) for path in paths if dialect_of(path.name) != "json"}
    name = owner_of(request["span"], {name: read_headers(text) for name, text in texts.items()}, folder)
    flows = {"flow": (name, texts[name])}
    if written := read_headers(texts[name]).reset:
        reset = reset_path(name, written)
        flows["reset"] = str(reset), read_flow_file(reset)
    declared = [key for _, text in flows.values() for key in read_headers(text).params]
    from_environment = [f"{key}={os.environ[f'AD_{key}']}" for key in declared if f"AD_{key}" in os.environ]
    variables = variables_of(request | {"env": from_environment + request.get("env", [])}, name)
    entries = {key: f"{key}={value}" for key, value in variables.values.items()}
    request["secrets"] = [entries.pop(key) for key in variables.secret]
    request |= {"env": list(entries.values()), "includes": {}}
    for role, (path, text) in flows.items():
        request |= {f"{role}_name": path, f"{role}_text": text}
        request["includes"] |= includes_of(path, text, variables)
        print(f"{role.capitalize()}: {path}", file=sys.stderr)


def _stage_printer() -> Callable[[Work], None]:
    """Prints each stage on a line of its own, so that a CI log shows it too."""
    shown = "starting"

    def show(work: Work) -> None:
        nonlocal shown
        if work["stage"] != shown:
            print(shown := work["stage"], file=sys.stderr, flush=True)

    return show
