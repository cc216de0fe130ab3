"""`task validate` and `task run`. A flow is compiled here first, so a faulty one needs no server."""

import json
import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentweb.cli import printing, remote
from agentweb.cli.arguments import UsageError
from agentweb.cli.commands.flow_files import (
    Includes,
    flow_files_in,
    left_out_of,
    place_of,
    present,
    read_flow_file,
    reset_path,
)
from agentweb.cli.commands.workspaces import read_settings, workspaces_of
from agentweb.cli.local import argument, local, option
from agentweb.client import baselines, sending, transfer
from agentweb.client.connection import NoAnswerError
from agentweb.client.endpoint import Endpoint
from agentweb.client.table import Fields, spec_of
from agentweb.core.errors import Code, CommandError
from agentweb.core.verdicts import ExitCode
from agentweb.core.wording import MASK
from sessions_app.flows import reports
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.model import ANY, LONGEST_TIMEOUT_MS, Flow
from sessions_app.flows.reading import dialect_of
from sessions_app.flows.variables import NAME, Variables, pairs

Reply = dict[str, Any]

_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,3})?) ?(ms|s|m|min|h)?", re.ASCII | re.IGNORECASE)
_UNIT_MS = {"ms": 1, "s": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000}
_PASSED_ON = ("session_id", "serial", "retries", "clear_data", "keep_session", "artifacts", "update")
_MAESTRO_VARIABLE = re.compile(r"MAESTRO_(?!CLOUD_|CLI_)\w+", re.ASCII)
_FOLLOW_EVERY_S = 0.3

FLOWS = argument("path", "Flows, or folders of them.", many=True)
_VARIABLES = [
    option("--env -e", "list", "KEY=VALUE: a variable."),
    option("--secret", "list", "KEY=VALUE, or KEY from the environment: a masked variable.", "secrets"),
]
WHERE_TO_RUN = [
    option("--session -s", "str", "Without it, the flow's, the only open one or a new one.", "session_id"),
    option("--device -d", "str", "Open a session on this device for the run.", "serial"),
]
RUNNING = [
    *_VARIABLES,
    option("--timeout", "str", "Each attempt's wall-clock limit: 90s, 5m or plain milliseconds."),
    option("--retries", "int", "After a failure, reset and try again, up to 3 times."),
    option("--clear-data", "set", "Without a @reset, delete the app's data before a retry."),
    option("--continue-on-failure", "set", "Go on after a step or check fails."),
    option("--update", "set", "Write each screenshot baseline that is missing or differs."),
    option("--artifacts", "str", "The value of AD_ARTIFACTS. Without it, artifacts."),
]


@dataclass(frozen=True)
class Loaded:
    flow: Flow
    text: str
    variables: Variables
    includes: Includes


def variables_of(fields: Fields, name: str = "") -> Variables:
    inherited = {
        key.removeprefix("AD_VAR_"): value for key, value in os.environ.items() if key.startswith("AD_VAR_")
    }
    inherited = {key: value for key, value in inherited.items() if NAME.fullmatch(key) and key[:3] != "AD_"}
    secret = pairs([_from_environment(entry) for entry in fields.get("secrets", [])])
    maestros = {key: value for key, value in os.environ.items() if _MAESTRO_VARIABLE.fullmatch(key)}
    of_dialect = {"ad": inherited, "maestro": maestros}.get(dialect_of(name), {})
    values = of_dialect | pairs(fields.get("env", [])) | secret
    return Variables(values, secret.keys(), {"AD_ARTIFACTS": fields.get("artifacts", "artifacts")})


def _from_environment(entry: str) -> str:
    """A bare KEY is read from the environment, since every user of the machine can read a command line."""
    if "=" in entry:
        return entry
    if entry not in os.environ:
        message = "A --secret has no =VALUE, and no environment variable has its name."
        raise CommandError(Code.INVALID_REQUEST, message, "Export the variable, or write --secret KEY=VALUE.")
    return f"{entry}={os.environ[entry]}"


def load(path: str, fields: Fields, *, validating: bool = False, includes: Includes | None = None) -> Loaded:
    variables = replace(variables_of(fields, path), validating=validating)
    text, includes = read_flow_file(path), Includes() if includes is None else includes
    return Loaded(compile_flow(path, text, variables, includes.read), text, variables, includes)


def paths_in(given: list[str]) -> dict[str, bool]:
    """Each flow file, and whether it was named directly rather than found in a folder."""
    paths: dict[str, bool] = {}
    for name in map(place_of, given):
        if not os.path.isdir(name):  # noqa: PTH112
            paths[os.path.normpath(name)] = True
        elif not (found := flow_files_in(name)):
            raise CommandError(
                Code.FILE_NOT_FOUND, f"{name} has no flow in it.", "Flows end in .aea, .ad, .json or .yaml."
            )
        else:
            paths |= {str(path): paths.get(str(path), False) for path in found}
    return paths


@local("task validate", *_VARIABLES, takes=FLOWS)
def validate(fields: Fields) -> int:
    """Check flows, and report every mistake. It needs no server."""
    variables_of(fields)
    replies, lines = {}, []
    paths = paths_in(fields["path"])
    for config in filter(Path.is_file, workspaces_of(fields["path"], paths)):
        try:
            read_settings(config)
        except CommandError as error:
            replies[str(config)] = error.as_reply()
            lines += reports.run_lines(replies[str(config)])
    for path in paths:
        try:
            flow = load(path, fields, validating=True).flow
        except CommandError as error:
            replies[path] = error.as_reply()
            lines += reports.run_lines(replies[path])
            continue
        if flow.headers.reset and not os.path.isfile(reset_path(path, flow.headers.reset)):  # noqa: PTH113
            flow.notes.append(f"{path}: its @reset, {flow.headers.reset}, was not found.")
        replies[path] = reports.validated(flow)
        lines += [
            reports.plan_line(path, flow.plan()),
            *(reports.printable(f"Warning: {n}") for n in flow.notes),
        ]
    lines += [
        reports.printable(f"Left out {why}: {path}") for path, why in left_out_of(fields["path"]).items()
    ]
    is_valid = all(reply["status"] == "done" for reply in replies.values())
    if len(replies) == 1:
        [whole] = replies.values()
    else:
        flows = [reply | {"source_name": path} for path, reply in replies.items()]
        whole = {"status": "done" if is_valid else "error", "flows": flows}
    printing.write_result(fields, whole, "\n".join(lines))
    return ExitCode.DONE if is_valid else ExitCode.FAILED


def timeout_ms_of(fields: Fields, command: str) -> int | None:
    if "timeout" not in fields:
        return None
    match = _DURATION.fullmatch(fields["timeout"].strip())
    timeout_ms = round(float(match[1]) * _UNIT_MS[(match[2] or "ms").lower()]) if match else 0
    if not 0 < timeout_ms <= LONGEST_TIMEOUT_MS:
        raise UsageError("--timeout takes up to 6 hours, as 90s, 5m or plain milliseconds.", command)
    return timeout_ms


def request_for(loaded: Loaded, fields: Fields, timeout_ms: int | None) -> Fields:
    flow, variables = loaded.flow, loaded.variables
    assigned = {name: f"{name}={value}" for name, value in variables.values.items()}
    request = {
        "task" if flow.dialect == "json" else "script": loaded.text,
        "source_name": flow.file,
        "env": [entry for name, entry in assigned.items() if name not in variables.secret],
        "secrets": [assigned[name] for name in variables.secret],
        "includes": loaded.includes,
        "stop_on_failure": not fields.get("continue_on_failure"),
        "timeout_ms": timeout_ms or flow.budget_ms,
        "retries": flow.retries,
        **{name: fields[name] for name in _PASSED_ON if name in fields},
    }
    files = flow.files | present(flow.possible_files)
    if request["retries"] and flow.headers.reset:
        name = request["reset_name"] = str(reset_path(flow.file, flow.headers.reset))
        files |= compile_flow(name, loaded.includes.read(name), variables, loaded.includes.read).files
    if files:
        request["files"] = {name: transfer.upload(name, takes_folders=True) for name in sorted(files)}
    return request


def load_for_one_run(fields: Fields, command: str) -> tuple[Loaded, Fields]:
    """The flow at `path`, and the request that runs it."""
    timeout_ms = timeout_ms_of(fields, command)
    loaded = load(os.path.expanduser(fields["path"]), fields)  # noqa: PTH111
    if not loaded.flow.session_id:
        sending.use_android_serial(spec_of(command), fields)
    return loaded, request_for(loaded, fields, timeout_ms)


def send(loaded: Loaded, request: Fields) -> tuple[Reply, int]:
    route = "/tasks/run" if "task" in request else "/tasks/script/run"
    patience_s = (1 + 2 * abs(request["retries"])) * (request["timeout_ms"] / 1000 + sending.ANSWER_TIMEOUT_S)
    try:
        response = Endpoint().connect().request("POST", route, json.dumps(request).encode(), patience_s)
    except NoAnswerError:
        message = "The server stopped during the run. Some of its steps may have been done."
        raise CommandError(
            Code.OUTCOME_UNKNOWN, message, "See how far it came with `agentweb task list`."
        ) from None
    reply = response.json()
    try:
        _save_files(loaded, reply, request.get("settings", {}))
        named = loaded.flow.possible_files
        if written := baselines.write(response.body, lambda path: any(_is_named(path, n) for n in named)):
            printing.add_warning(reply, f"Written, not checked: {', '.join(written)}")
    except CommandError as unsaved:
        # The run's own result must not be lost with the picture.
        printing.add_warning(reply, unsaved.message)
        if "error" not in reply:
            lacking = {"status": "failed", "passed": False, "flaky": False, "verdict": "undetermined"}
            return reply | lacking | {"error": unsaved.as_json()}, ExitCode.UNDETERMINED
    return reply, response.exit_code


def _save_files(loaded: Loaded, reply: Reply, settings: dict[str, str]) -> None:
    """Only to paths that the flow names, whatever the server says."""
    steps = [step for part in ("setup", "steps", "teardown") for step in reply.get(part, ())]
    steps += [check for step in steps for check in step["verifiers"]] + reply.get("verifiers", [])
    if not (steps := [step for step in steps if "save_as" in step and step["response"].get("file")]):
        return
    known = {"AD_SESSION": Path(reply["session_id"]).name, "AD_DEVICE": Path(reply["serial"]).name}
    variables = replace(loaded.variables, builtins={**loaded.variables.builtins, **known})
    flow = compile_flow(loaded.flow.file, loaded.text, variables, loaded.includes)
    named = {step.save_as for step in flow.every_step() if step.save_as}
    for told in steps:
        wanted, response = told["save_as"], told["response"]
        # A name may hold a secret's word by chance, such as "password", which the reply has masked.
        unmasked = [path for path in named if ANY not in path and _is_named(path, wanted.replace(MASK, ANY))]
        wanted = unmasked[0] if len(unmasked) == 1 else wanted
        if not any(_is_named(wanted, path) for path in named):
            message = f"{told['source']}:{told['line']}: {wanted} is not saved, as the flow does not name it."
            raise CommandError(Code.FORBIDDEN, message, "Keep folders and secrets out of a computed name.")
        if settings and not os.path.isdir(wanted) and not wanted.endswith("/"):  # noqa: PTH112
            # Or each variant would write over the last one's file.
            stem, extension = os.path.splitext(wanted)  # noqa: PTH122
            variant = (re.sub(r"[^\w.]", "-", f"{key}-{value}") for key, value in settings.items())
            wanted = ".".join([stem, *variant]) + extension
        name = Path(response.get("file_name") or response["file"]).name
        saved = transfer.save(response["file"], wanted, name, is_folder=bool(response.get("is_folder")))
        response["path"], told["output"] = str(saved), [f"Saved {saved}"]


def _is_named(wanted: str, path: str) -> bool:
    """What is computed during the run may fill in a name, and cannot lead to another folder."""
    pattern = r"[^/\\\0]*".join(map(re.escape, path.split(ANY)))
    return bool(re.fullmatch(pattern, wanted)) and wanted.count("..") == path.count("..")


@local(
    "task run",
    *WHERE_TO_RUN,
    *RUNNING,
    option("--keep-session", "set", "Skip the flow's final `close`."),
    option("--progress", "set", "Print each step on standard error, as on a terminal."),
    takes=argument("path", "An .aea script, an .ad flow, a JSON task or a Maestro flow."),
)
def run(fields: Fields) -> int:
    """Run a flow, traced under its name."""
    loaded, request = load_for_one_run(fields, "task run")
    request["run_id"] = f"r-{secrets.token_hex(5)}"
    with _following(request["run_id"], bool(fields.get("progress")) or sys.stderr.isatty()):
        reply, exit_code = send(loaded, request)
    return printing.write_result(fields, reply, "\n".join(reports.run_lines(reply)), exit_code)


@contextmanager
def _following(run_id: str, is_wanted: bool) -> Iterator[None]:
    if not is_wanted:
        yield
        return
    # Started here, so that two threads do not each start one.
    Endpoint().connect().stream.close()
    has_ended = threading.Event()
    follower = threading.Thread(target=_follow, args=[run_id, has_ended], daemon=True)
    follower.start()
    yield
    has_ended.set()
    follower.join()


def _follow(run_id: str, has_ended: threading.Event) -> None:
    spec, shown, is_last = spec_of("task status"), -1, False
    with suppress(CommandError):
        while not is_last:
            is_last = has_ended.wait(_FOLLOW_EVERY_S)
            status = sending.send(spec, {"run_id": run_id}).json()
            if "steps" not in status:
                continue
            ended = [step for step in status["steps"] if "elapsed_ms" in step]
            heading = [f"Running {status['label']} on {status['serial']}: {status['url']}"] * (shown < 0)
            lines = [*map(reports.printable, heading), *map(reports.progress_line, ended[max(shown, 0) :])]
            sys.stderr.write("".join(f"{line}\n" for line in lines))
            sys.stderr.flush()
            shown = len(ended)
            if "retried_as" in status:
                run_id, shown, is_last = status["retried_as"], -1, False


@local("task record")
def record(fields: Fields) -> int:
    if not os.path.exists(fields.get("path", "/")):  # noqa: PTH110
        fields["id"] = fields.pop("path")
    return remote.run("task record", fields)
