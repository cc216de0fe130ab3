"""Runs a command on the server."""

import json
import os
from types import SimpleNamespace
from typing import cast

from agentweb.cli import printing
from agentweb.cli.arguments import Fields, UsageError
from agentweb.cli.connection import Connection, NoAnswerError, NotSentError, Response
from agentweb.cli.endpoint import Endpoint
from agentweb.cli.spec import Spec
from agentweb.core.errors import Code, CommandError, ErrorCode
from agentweb.core.verdicts import ExitCode

# The server answers by each command's deadline. This only keeps a frozen one from hanging the CLI.
_ANSWER_TIMEOUT_S = 240
_TRANSFER_TIMEOUT_S = 3600
# A socket counts its milliseconds in 31 bits.
_LONGEST_TIMEOUT_S = 2**31 // 1000


def run(name: str, spec: Spec, fields: Fields) -> int:
    is_snapshot = name == "ui snapshot"
    as_json = fields["json"] = wants_json(name, fields, "json") if is_snapshot else bool(fields.get("json"))
    fields = without_printing_options(name, fields)
    destination = _take_destination(spec, fields)
    use_android_serial(spec, fields)
    if name == "batch":
        from agentweb.cli.batch import compile_lines

        fields["commands"] = compile_lines(fields["commands"])
    if "uploads" in spec:
        from agentweb.cli.transfer import upload_fields

        upload_fields(spec, fields)
    over, wants_reply = connect(), as_json or destination is not None
    if spec.get("has_progress") and os.isatty(2):
        from agentweb.cli.long_work import with_a_bar

        with with_a_bar(fields):
            response = send(spec, fields, as_json=wants_reply, over=over)
    else:
        response = send(spec, fields, as_json=wants_reply, over=over)
    if destination is None or not response.is_json:
        return show(response)
    from agentweb.cli.transfer import save_reply

    reply = json.loads(response.body)
    printing.write_result(as_json, reply, "\n".join(save_reply(reply, destination, spec.get("saves_as"))))
    return response.exit_code


def show(response: Response) -> int:
    """Prints a reply, and gives its exit code."""
    if response.is_json:
        printing.write_json(json.loads(response.body))
    else:
        printing.write(response.body)
    return response.exit_code


def without_printing_options(name: str, fields: Fields) -> Fields:
    """Any other command's `format` is a field of its request."""
    ours = ("json", "format") if name == "ui snapshot" else ("json",)
    return {key: value for key, value in fields.items() if key not in ours}


def _take_destination(spec: Spec, fields: Fields) -> str | None:
    """Where the caller wants the reply's file. That is the CLI's business, so it leaves the request."""
    if not spec.get("has_file"):
        return None
    wanted = fields.pop("pull", False) or spec.get("always_saves")
    given = [fields.pop(field) for field in (spec.get("saves_as"), "output") if field and field in fields]
    return (given[0] or ".") if given else "." if wanted else None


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


def connect() -> Connection:
    return Endpoint().connect()


def send(
    spec: Spec,
    fields: Fields,
    *,
    as_json: bool,
    over: Connection | None = None,
    headers: dict[str, str] | None = None,
) -> Response:
    """Sends the request once."""
    path, body = spec["route"], b""
    if spec["method"] == "POST":
        body = json.dumps(fields, default=os.fspath).encode()
    elif fields or "{" in path:
        path = _path_with(path, fields)
    accept = "application/json" if as_json else "text/plain"
    try:
        response = (over or connect()).request(
            spec["method"], path, body, accept, _patience_s(spec, fields), headers=headers
        )
    except NotSentError:
        raise CommandError(
            Code.SERVER_UNREACHABLE,
            "The connection broke before the request was sent.",
            "Send it again.",
            input_sent=False,
        ) from None
    except NoAnswerError:
        raise _no_answer(spec, fields) from None
    require_ours(response)
    return response


def _patience_s(spec: Spec, fields: Fields) -> float:
    if spec["route"] == "/measure/span":
        # Its own deadline grows with its runs.
        return _LONGEST_TIMEOUT_S
    parts = [fields, *fields.get("commands", ())]
    waits_ms = [value for part in parts for key, value in part.items() if key.endswith("_ms")]
    waits_s = sum(max(0, value) for value in waits_ms if isinstance(value, int | float)) // 1000
    if "uploads" in spec or spec.get("has_file") or spec.get("is_long") or "commands" in fields:
        waits_s += _TRANSFER_TIMEOUT_S
    return min(_ANSWER_TIMEOUT_S * len(parts) + waits_s, _LONGEST_TIMEOUT_S)


def require_ours(response: Response) -> None:
    if not response.headers.get("x-exit-code", "").isdecimal():
        raise CommandError(
            Code.SERVER_UNREACHABLE,
            f"The answer (HTTP {response.status}) did not come from agentweb.",
            "Check AGENTWEB_URL and any proxy in between. Take a snapshot before you repeat an action.",
        )


def error_in(response: Response) -> CommandError:
    """The server's own error. The CLI has not imported the area that its code belongs to."""
    error = json.loads(response.body)["error"]
    code = SimpleNamespace(wire_name=error["code"], exit_code=ExitCode(response.exit_code))
    return CommandError(cast(ErrorCode, code), error["message"], error["remediation"], **error["context"])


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
