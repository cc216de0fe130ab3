"""The OpenAPI document."""

import json
import re
from collections import defaultdict
from http import HTTPStatus
from typing import Any

from pydantic.json_schema import models_json_schema

from agentweb import __version__
from agentweb.core.errors import every_code
from agentweb.core.schema import ErrorReply, Output
from agentweb.core.table import COMMANDS, Command
from agentweb.web import transfers
from agentweb.web.refusals import API_PREFIX
from traces.store.downloads import EVERY_MEDIA_TYPE

_SCHEMA_REF = "#/components/schemas/{model}"
_DESCRIPTION = """\
Send `Accept: text/plain` for the text that the CLI prints. `X-Timeout-Ms` sets the deadline after \
which no input is sent. `Idempotency-Key` makes a POST safe to send again. \
Every reply has the headers `x-diagnostic-id` and `x-exit-code`."""


_BYTES = {"schema": {"type": "string", "format": "binary"}}
_TEXT = {"schema": {"type": "string"}}


def _header(description: str, **schema: Any) -> dict[str, Any]:
    return {"description": description, "schema": {"type": "string"} | schema}


def _takes(name: str, description: str, **schema: Any) -> dict[str, Any]:
    return {"name": name, "in": "header", "required": False} | _header(description, **schema)


_DEADLINE = _takes(
    "X-Timeout-Ms", "No input is sent after this many milliseconds.", type="integer", minimum=0
)
_KEY = _takes("Idempotency-Key", "A request that is sent again with the same key gets the first one's reply.")
_RANGE = _takes("Range", "Such as bytes=0-1023. A small file is sent whole.")
_REPLY_HEADERS = {
    "x-diagnostic-id": _header("Names the request in the server's logs."),
    "x-exit-code": _header("The CLI's exit code: 0 done, 1 failed, 2 usage, 3 undetermined.", type="integer"),
    "idempotent-replayed": _header("Present if this is the reply to an earlier request with the same key."),
}

_UPLOAD = {
    "operationId": "upload",
    "summary": "Send a file, a chunk at a time, for a command to use.",
    "description": transfers.upload.__doc__,
    "tags": ["artifact"],
    "parameters": [
        {"name": name, "in": "query", "required": False, "schema": {"type": "string", "default": ""}}
        for name in ("name", "after")
    ],
    "requestBody": {"content": {"application/octet-stream": _BYTES}},
}


def openapi() -> str:
    return _by_line(_document(), depth=3) + "\n"


def _by_line(value: object, depth: int) -> str:
    """JSON with a line for each operation and each schema, which keeps both the file and its diffs short."""
    if not (depth and isinstance(value, dict)):
        return json.dumps(value, separators=(",", ":"))
    entries = (f"{json.dumps(key)}:{_by_line(each, depth - 1)}" for key, each in value.items())
    return "{" + ",\n".join(entries) + "}"


def _document() -> dict[str, Any]:
    models: list[type[Output]] = [ErrorReply, transfers.ChunkStored]
    models += [command.output_type for command in COMMANDS.values()]
    references, definitions = models_json_schema(
        [(model, "serialization") for model in models], ref_template=_SCHEMA_REF
    )
    schemas = definitions["$defs"]
    headers = {name: {"$ref": f"#/components/headers/{name}"} for name in _REPLY_HEADERS}

    def json_of(model: type[Output]) -> dict[str, Any]:
        return {"application/json": {"schema": references[model, "serialization"]}}

    def response(status: int, content: dict[str, Any]) -> dict[str, Any]:
        return {"description": HTTPStatus(status).phrase, "headers": headers, "content": content}

    statuses = sorted({code.http_status for code in every_code()} - {200})
    failures = {
        str(status): response(status, json_of(ErrorReply) | {"text/plain": _TEXT}) for status in statuses
    }

    def answering(content: dict[str, Any]) -> dict[str, Any]:
        shared = {status: {"$ref": f"#/components/responses/{status}"} for status in failures}
        return {"responses": {"200": response(200, content), **shared}, "security": [{"BearerToken": []}]}

    paths: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for command in COMMANDS.values():
        for route in filter(None, [command.route, command.also_at]):
            operation = _request(command, route, schemas) | answering(
                _content(command, json_of(command.output_type))
            )
            if command.client.get("is_download"):
                operation["responses"]["206"] = operation["responses"]["200"] | {"description": "A part"}
            paths[API_PREFIX + route][command.method.lower()] = operation
    paths[f"{API_PREFIX}/uploads"]["post"] = _UPLOAD | answering(json_of(transfers.ChunkStored))
    return {
        "openapi": "3.1.0",
        "info": {"title": "agentweb", "version": __version__, "description": _DESCRIPTION},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "headers": _REPLY_HEADERS,
            "responses": failures,
            "securitySchemes": {"BearerToken": {"type": "http", "scheme": "bearer"}},
        },
    }


def _content(command: Command, as_json: dict[str, Any]) -> dict[str, Any]:
    """Generators take the first media type."""
    if command.client.get("is_download"):
        return dict.fromkeys(EVERY_MEDIA_TYPE, _BYTES)
    return {media_type: as_json.get(media_type, _TEXT) for media_type in command.media_types}


def _request(command: Command, route: str, schemas: dict[str, Any]) -> dict[str, Any]:
    """Adds the models within its input to `schemas`."""
    schema = command.input_type.model_json_schema(ref_template=_SCHEMA_REF)
    schemas |= schema.pop("$defs", {})
    # Commands share their inputs' classes. Without that name, a generator takes the operation's.
    del schema["title"]
    operation: dict[str, Any] = {
        "operationId": re.sub("[ -]", "_", command.name) + "_also" * (route == command.also_at),
        "summary": command.summary,
        "description": f"`agentweb {command.name}`",
        "tags": [command.name.split()[0]],
        "parameters": [],
    }
    for name, field in schema["properties"].items():
        if f"{{{name}}}" in route:
            place = {"in": "path", "required": True, "schema": {"type": "string"}}
        elif command.method == "GET":
            place = {"in": "query", "required": name in schema.get("required", ()), "schema": field}
        else:
            continue
        operation["parameters"].append({"name": name, **place})
    operation["parameters"] += [_DEADLINE, *[_RANGE] * bool(command.client.get("is_download"))]
    if command.method == "POST":
        operation["parameters"].append(_KEY)
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation
