"""Runs a command on the server."""

import json
import os
from pathlib import Path
from typing import Any

from agentweb.cli import connection, printing
from agentweb.cli.arguments import Fields, UsageError
from agentweb.cli.connection import Connection, NoAnswerError, Response
from agentweb.cli.spec import Spec
from agentweb.core.disk import write_whole
from agentweb.core.errors import Code, CommandError

# The server answers by each command's deadline. This only keeps a frozen one from hanging the CLI.
_ANSWER_TIMEOUT_S = 240


def run(name: str, spec: Spec, fields: Fields) -> int:
    as_json = fields["json"] = wants_json(
        name, fields, default_format="json" if name == "ui snapshot" else "text"
    )
    fields = {key: value for key, value in fields.items() if key not in ("json", "format")}
    destination = fields.pop("output", None)
    pulling = fields.pop("pull", False) or destination is not None
    use_android_serial(spec, fields)
    if name == "batch":
        from agentweb.cli.batch import compile_lines

        fields["commands"] = compile_lines(fields["commands"])
    response = _send(spec, fields, as_json=as_json or pulling)
    exit_code = int(response.headers["x-exit-code"])
    if response.headers.get("content-type") != "application/json" or name == "artifact get":
        printing.write(response.body)
    elif pulling:
        _finish_pull(json.loads(response.body), destination, as_json)
    else:
        printing.write_json(json.loads(response.body))
    return exit_code


def wants_json(name: str, fields: Fields, default_format: str) -> bool:
    chosen = fields.get("format", default_format).lower()
    if chosen not in ("json", "text"):
        raise UsageError(f"--format takes json or text, not {chosen!r}.", name)
    return bool(fields.get("json") or chosen == "json")


def use_android_serial(spec: Spec, fields: Fields) -> None:
    serial = os.environ.get("ANDROID_SERIAL")
    for option in spec["options"]:
        if serial and "--device" in option["flags"] and "session_id" not in fields:
            fields.setdefault(option["field"], serial)


def _connect() -> Connection:
    if url := os.environ.get("AGENTWEB_URL"):
        return connection.to_url(url)
    if connected := connection.to_local_server():
        return connected
    from agentweb.cli.daemon import launch

    return launch([])


def _send(spec: Spec, fields: Fields, *, as_json: bool) -> Response:
    path, body = spec["route"], b""
    if spec["method"] == "POST":
        body = json.dumps(fields).encode()
    elif fields or "{" in path:
        path = _path_with(path, fields)
    parts = [fields, *fields.get("commands", ())]
    waits_s = (
        sum(max(0, value) for part in parts for key, value in part.items() if key.endswith("timeout_ms"))
        / 1000
    )
    timeout_s = min(_ANSWER_TIMEOUT_S * len(parts) + waits_s, 2**31)
    try:
        response = _connect().request(
            spec["method"], path, body, "application/json" if as_json else "text/plain", timeout_s
        )
    except NoAnswerError:
        raise _no_answer(spec, fields) from None
    if not response.headers.get("x-exit-code", "").isdecimal():
        raise CommandError(
            Code.SERVER_UNREACHABLE,
            f"The answer (HTTP {response.status}) did not come from agentweb.",
            "Check AGENTWEB_URL and any proxy in between. Take a snapshot before you repeat an action.",
        )
    return response


def _path_with(route: str, fields: Fields) -> str:
    from urllib.parse import quote, urlencode

    query = {name: value for name, value in fields.items() if f"{{{name}}}" not in route}
    in_path = {name: quote(str(value), safe="", errors="replace") for name, value in fields.items()}
    return route.format_map({"session_id": "-", **in_path}) + (f"?{urlencode(query)}" if query else "")


def _no_answer(spec: Spec, fields: Fields) -> CommandError:
    message = "The server stopped before it answered."
    if spec.get("changes_device") or "commands" in fields:
        return CommandError(
            Code.OUTCOME_UNKNOWN,
            f"{message} The input may have reached the device.",
            "Take a snapshot to see what happened before you send it again.",
        )
    return CommandError(Code.SERVER_UNREACHABLE, message, "Try again, and look at `agentweb daemon status`.")


def _finish_pull(reply: dict[str, Any], destination: str | None, as_json: bool) -> None:
    if error := reply.get("error"):
        printing.write_result(
            as_json, reply, f"{error['code']}: {error['message']}\nHint: {error['remediation']}"
        )
        return
    name = Path(reply["file"])
    target = Path(destination or ".").expanduser()
    if target.is_dir() or (destination or "").endswith("/"):
        target /= f"{reply.get('session_id', 'screen')}-{name.stem[:12]}{name.suffix}"
    _pull(reply["file"], target)
    reply["pulled_path"] = str(target.absolute())
    lines = [f"✓ Pulled -> {reply['pulled_path']}"]
    if picture := reply.get("screenshot_file"):
        beside = target.with_name(f"{target.stem}-refs.png")
        _pull(picture, beside)
        reply["pulled_screenshot_path"] = str(beside.absolute())
        lines.append(f"Picture: {beside.absolute()}")
    lines += [f"Warning: {reply['warning']}"] if reply.get("warning") else []
    lines += [
        f"! {crash['package']} {crash['kind']}: {crash['summary']!r}" for crash in reply.get("crashes", ())
    ]
    printing.write_result(as_json, reply, "\n".join(lines))


def _pull(file: str, target: Path) -> None:
    download = Spec(summary="", arguments=[], options=[], method="GET", route="/artifacts/file/{file}")
    response = _send(download, {"file": file}, as_json=False)
    if response.status != 200:
        raise CommandError(Code.FILE_NOT_FOUND, f"The server no longer has {file}.", "Run the command again.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, response.body)
    except OSError as fault:
        raise CommandError(
            Code.FILE_NOT_FOUND,
            f"{target} cannot be written: {fault.strerror}.",
            f"The file is kept. Fetch it with `agentweb artifact get {file} > FILE`.",
        ) from None
