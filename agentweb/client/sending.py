"""Turns a command's fields into a request, and sends it."""

import json
import os
from binascii import crc32

from agentweb.client.connection import Connection, NoAnswerError, Response
from agentweb.client.endpoint import Endpoint, open_folders
from agentweb.client.table import Fields, Spec, spec_of, specs_for
from agentweb.core.errors import Code, CommandError

# The server answers by each command's deadline. These only keep a frozen one from hanging the caller.
ANSWER_TIMEOUT_S = 240
_TRANSFER_TIMEOUT_S = 3600
# A socket counts its milliseconds in 31 bits.
_LONGEST_TIMEOUT_S = 2**31 // 1000
_SET_FOR_EACH_COMMAND = ("_", "OLDPWD", "SHLVL")


def use_android_serial(spec: Spec, fields: Fields) -> None:
    """Makes ANDROID_SERIAL the default for `--device`, unless a session is named, as a batch's may be."""
    serial = os.environ.get("ANDROID_SERIAL")
    if not serial or "session_id" in fields or spec.get("filters_by_device"):
        return
    for option in spec["options"]:
        if "--device" in option["flags"]:
            fields.setdefault(option["field"], serial)
    for step in _steps_of(spec, fields):
        use_android_serial(spec_of(step["command"]), step)


def upload_files(spec: Spec, fields: Fields, endpoint: Endpoint | None = None) -> None:
    """Replaces each local path in the fields with something that the server can open."""
    for field, takes_folders in spec.get("uploads", {}).items():
        from agentweb.client.transfer import upload

        if isinstance(given := fields.get(field), list | tuple):
            fields[field] = [upload(os.fspath(name), takes_folders, endpoint) for name in given]
        elif given is not None:
            fields[field] = upload(os.fspath(given), takes_folders, endpoint)


def send(
    spec: Spec,
    fields: Fields,
    *,
    as_json: bool = True,
    over: Connection | None = None,
    headers: dict[str, str] | None = None,
    endpoint: Endpoint | None = None,
) -> Response:
    """Sends the request once. Baselines travel to and from `endpoint`, if `over` is not the usual server."""
    steps = _steps_of(spec, fields)
    checks = [fields] if spec.get("has_baselines") else [step for step in steps if _has_baselines(step)]
    if not checks:
        return _send(spec, fields, as_json, over, headers)
    from agentweb.client import baselines

    for check in checks:
        check["files"] = baselines.files_for(check, endpoint) | check.get("files", {})
    response = _send(spec, fields, as_json, over, headers)
    baselines.save(checks, response.body, endpoint)
    return response


def _steps_of(spec: Spec, fields: Fields) -> list[Fields]:
    """The commands of a batch. Any other command has none."""
    return list(fields.get(spec.get("steps_in", ""), ()))


def _has_baselines(step: Fields) -> bool:
    name = str(step.get("command"))
    return name.startswith("expect ") and "has_baselines" in specs_for([name]).get(name, ())


def _send(
    spec: Spec, fields: Fields, as_json: bool, over: Connection | None, headers: dict[str, str] | None
) -> Response:
    path, body = spec["route"], b""
    if spec["method"] == "POST":
        body = json.dumps(fields, default=os.fspath).encode()
    elif fields or "{" in path:
        path = _path_with(path, fields)
    headers = (headers or {}) | ({} if as_json else {"Accept": "text/plain"})
    if "session_id" not in fields:
        headers["X-Fingerprint"] = _fingerprint()
    if open_folders:
        from urllib.parse import quote

        # A local server opens paths too, as for a step of a flow.
        headers["X-Folders"] = ",".join(quote(os.fsencode(folder)) for folder in open_folders)
    try:
        return (over or Endpoint().connect()).request(
            spec["method"], path, body, _timeout_s(spec, fields), headers
        )
    except NoAnswerError as fault:
        if not (spec.get("changes_device") or "steps_in" in spec):
            raise
        raise CommandError(
            Code.OUTCOME_UNKNOWN,
            f"{fault.message} The input may have reached the device.",
            "Take a snapshot to see what happened before you send it again.",
        ) from None


def _fingerprint() -> str:
    """Two agents seldom share both a folder and an environment, which names their terminal or thread."""
    lasting = sorted(item for item in os.environ.items() if item[0] not in _SET_FOR_EACH_COMMAND)
    folder = os.lstat(".").st_ino if os.access(".", os.X_OK) else 0
    return f"{crc32(ascii((folder, lasting)).encode()):08x}"


def _timeout_s(spec: Spec, fields: Fields) -> float:
    if spec.get("has_no_time_limit"):
        return _LONGEST_TIMEOUT_S
    parts = [fields, *_steps_of(spec, fields)]
    waits_ms = [value for part in parts for key, value in part.items() if key.endswith("_ms")]
    waits_s = sum(max(0, value) for value in waits_ms if isinstance(value, int | float)) // 1000
    if any(map(spec.get, ("uploads", "has_file", "is_long", "steps_in"))):
        waits_s += _TRANSFER_TIMEOUT_S
    return min(ANSWER_TIMEOUT_S * len(parts) + waits_s, _LONGEST_TIMEOUT_S)


def _path_with(route: str, fields: Fields) -> str:
    from urllib.parse import quote, urlencode

    query = {name: value for name, value in fields.items() if f"{{{name}}}" not in route}
    in_path = {name: quote(str(value), safe="", errors="replace") for name, value in fields.items()}
    return route.format_map({"session_id": "-", **in_path}) + (f"?{urlencode(query)}" if query else "")
