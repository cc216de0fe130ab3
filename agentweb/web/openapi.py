"""The OpenAPI document, written from the command table when somebody asks for it."""

import re
from collections import defaultdict
from functools import cache
from http import HTTPStatus
from typing import Any

from pydantic.json_schema import models_json_schema

from agentweb import __version__
from agentweb.core.errors import every_code
from agentweb.core.schema import ErrorReply, Output
from agentweb.core.table import COMMANDS, Command
from agentweb.web import transfers
from agentweb.web.refusals import API_PREFIX

_DESCRIPTION = """\
Send `Accept: text/plain` for the text that the CLI prints. `X-Timeout-Ms` sets the deadline after \
which no input is sent. `Idempotency-Key` makes a POST safe to send again. \
Every reply has the headers `x-diagnostic-id` and `x-exit-code`."""


_UPLOAD = {
    "operationId": "upload",
    "summary": "Send a file, a chunk at a time, for a command to use.",
    "description": transfers.upload.__doc__,
    "tags": ["artifact"],
    "parameters": [
        {"name": name, "in": "query", "required": False, "schema": {"type": "string", "default": ""}}
        for name in ("name", "after")
    ],
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    },
}


@cache
def document() -> dict[str, Any]:
    models: list[type[Output]] = [ErrorReply, transfers.ChunkStored]
    models += [command.output_type for command in COMMANDS.values()]
    references, definitions = models_json_schema(
        [(model, "serialization") for model in models], ref_template="#/components/schemas/{model}"
    )
    statuses = sorted({code.http_status for code in every_code()} - {200})
    failures: dict[int, type[Output]] = dict.fromkeys(statuses, ErrorReply)

    def answering(output_type: type[Output]) -> dict[str, Any]:
        responses = {
            status: {
                "description": HTTPStatus(status).phrase,
                "content": {"application/json": {"schema": references[model, "serialization"]}},
            }
            for status, model in {200: output_type, **failures}.items()
        }
        return {"responses": responses, "security": [{"BearerToken": []}]}

    paths: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for command in COMMANDS.values():
        for route in filter(None, [command.route, command.also_at]):
            operation = _request(command, route) | answering(command.output_type)
            paths[API_PREFIX + route][command.method.lower()] = operation
    paths[f"{API_PREFIX}/uploads"]["post"] = _UPLOAD | answering(transfers.ChunkStored)
    return {
        "openapi": "3.1.0",
        "info": {"title": "agentweb", "version": __version__, "description": _DESCRIPTION},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"BearerToken": {"type": "http", "scheme": "bearer"}},
        },
    }


def _request(command: Command, route: str) -> dict[str, Any]:
    schema = command.input_type.model_json_schema()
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
    if command.method == "POST":
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    return operation
