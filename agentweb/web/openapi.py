"""The OpenAPI document. Ninja writes it, and is loaded only when somebody asks."""

from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from inspect import Parameter, Signature
from typing import Any

from django.http import HttpRequest
from ninja import NinjaAPI

from agentweb import __version__
from agentweb.core.errors import every_code
from agentweb.core.schema import ErrorReply
from agentweb.core.table import COMMANDS, Command
from agentweb.web import transfers
from agentweb.web.refusals import API_PREFIX

_DESCRIPTION = """\
Send `Accept: text/plain` for the text that the CLI prints. `X-Timeout-Ms` sets the deadline after \
which no input is sent. `Idempotency-Key` makes a POST safe to send again. \
Every reply has the headers `x-diagnostic-id` and `x-exit-code`."""


@cache
def document() -> dict[str, Any]:
    api = NinjaAPI(title="agentweb", version=__version__, description=_DESCRIPTION, auth=BearerToken())
    for command in COMMANDS.values():
        _describe(api, command, command.route)
        if command.also_at:
            _describe(api, command, command.also_at, "_also")
    _describe_upload(api)
    schema = api.get_openapi_schema(path_prefix=f"{API_PREFIX}/")
    # One error reply is copied to the other statuses, since ninja would derive each one's schema anew.
    statuses = sorted({code.http_status for code in every_code()} - {200})
    for replies in (each["responses"] for path in schema["paths"].values() for each in path.values()):
        replies |= {status: replies[400] | {"description": HTTPStatus(status).phrase} for status in statuses}
    return schema


class BearerToken:
    """Describes the token. The guard and the middleware check it."""

    openapi_security_schema = {"type": "http", "scheme": "bearer"}

    def __call__(self, request: HttpRequest) -> None:
        """Ninja takes only a callable."""


def _describe(api: NinjaAPI, command: Command, route: str, suffix: str = "") -> None:
    api.default_router.add_api_operation(
        route,
        [command.method],
        _taking([name for name in command.input_type.model_fields if f"{{{name}}}" in route]),
        response={200: command.output_type, 400: ErrorReply},
        operation_id=command.name.replace(" ", "_").replace("-", "_") + suffix,
        summary=command.summary,
        description=f"`agentweb {command.name}`",
        tags=[command.name.split()[0]],
        by_alias=True,
        openapi_extra=_request_schema(command, route),
    )


def _taking(names: list[str]) -> Callable[..., None]:
    """Ninja learns a path's parameters from the signature of a view."""

    def view() -> None: ...

    parameters = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=str) for name in names]
    view.__signature__ = Signature([Parameter("request", Parameter.POSITIONAL_ONLY), *parameters])  # type: ignore[attr-defined]
    return view


def _request_schema(command: Command, route: str) -> dict[str, Any]:
    schema = command.input_type.model_json_schema()
    if command.method == "POST":
        return {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    return {
        "parameters": [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
            for name, field in schema["properties"].items()
            if f"{{{name}}}" not in route
        ]
    }


def _describe_upload(api: NinjaAPI) -> None:
    api.default_router.add_api_operation(
        "/uploads",
        ["POST"],
        transfers.upload,
        response={200: transfers.ChunkStored, 400: ErrorReply},
        operation_id="upload",
        summary="Send a file, a chunk at a time, for a command to use.",
        tags=["artifact"],
        openapi_extra={
            "requestBody": {
                "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
            }
        },
    )
