"""REST: one route for each entry of the command table."""

import json
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from inspect import Parameter, Signature
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import Swagger
from ninja.openapi.schema import OpenAPISchema
from pydantic_core import from_json

from agentweb import __version__
from agentweb.core.dispatch import execute
from agentweb.core.errors import Code, CommandError, every_code
from agentweb.core.permissions import caller_of
from agentweb.core.schema import Failure
from agentweb.core.table import COMMANDS, Command
from agentweb.web import transfers
from agentweb.web.refusals import refuse, to_response, wants_text
from traces.transfers import TO_BE_STREAMED

_DESCRIPTION = """\
Send `Accept: text/plain` for the text that the CLI prints. `X-Timeout-Ms` sets the deadline after \
which no input is sent. Every reply has the headers `x-diagnostic-id` and `x-exit-code`."""


class OfflineSwagger(Swagger):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        # Without `validatorUrl`, the page would ask a public service to check the schema.
        options = {"url": self.get_openapi_url(api, kwargs), "layout": "BaseLayout", "validatorUrl": None}
        context = {"swagger_settings": json.dumps(options), "api": api, "add_csrf": True}
        return render(request, self.template, {**context, "csrf_token": get_token(request)})


class Api(NinjaAPI):
    _schema: OpenAPISchema | None = None

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Built once, and with one error reply for each route: ninja derives each status's schema anew."""
        if self._schema is None:
            schema = super().get_openapi_schema(**options)
            statuses = sorted({code.http_status for code in every_code()} - {200})
            for replies in (each["responses"] for path in schema["paths"].values() for each in path.values()):
                replies |= {
                    status: replies[400] | {"description": HTTPStatus(status).phrase} for status in statuses
                }
            self._schema = schema
        return self._schema


api = Api(
    title="agentweb",
    version=__version__,
    description=_DESCRIPTION,
    urls_namespace="api",
    docs=OfflineSwagger(),
)


def _fields(request: HttpRequest) -> Any:
    if request.method == "GET":
        return request.GET.dict()
    body = request.body
    try:
        # PowerShell writes a byte order mark, or UTF-16.
        return from_json(body.decode(json.detect_encoding(body)).strip() or "{}", allow_inf_nan=False)
    except ValueError as fault:
        cause = "it is not UTF-8" if isinstance(fault, UnicodeError) else str(fault)
        raise CommandError(
            Code.INVALID_REQUEST,
            f"The body is not JSON: {cause}.",
            "Send a JSON object, with straight quotes.",
        ) from None


def _budget_s(request: HttpRequest) -> float | None:
    given = request.META.get("HTTP_X_TIMEOUT_MS")
    if given is not None and not (given.isdecimal() and len(given) <= 10):
        raise CommandError(Code.INVALID_REQUEST, "X-Timeout-Ms is not a number.", "Give whole milliseconds.")
    return None if given is None else int(given) / 1000


def _view(command: Command, route: str) -> Callable[..., Awaitable[HttpResponseBase]]:
    async def view(request: ASGIRequest, **in_path: str) -> HttpResponseBase:
        try:
            fields, budget_s = _fields(request), _budget_s(request)
        except CommandError as refusal:
            return refuse(request, refusal)
        if in_path:
            fields |= in_path
        transfers.anchor_paths(request, command, fields)
        caller = caller_of(request.scope)
        reply = await execute(command.name, fields, caller, as_text=wants_text(request), budget_s=budget_s)
        if reply.media_type == TO_BE_STREAMED:
            return await transfers.stream(request, reply)
        return to_response(reply)

    # Ninja reads the signature for the path's parameters. `execute` validates the rest, as for every way in.
    names = [name for name in command.input_type.model_fields if f"{{{name}}}" in route]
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


class BearerToken:
    """Describes the token in the schema. The guard and the middleware have already checked it."""

    openapi_security_schema = {"type": "http", "scheme": "bearer"}

    def __call__(self, request: ASGIRequest) -> object:
        return caller_of(request.scope)


def _add_route(command: Command, route: str, suffix: str = "") -> None:
    api.default_router.add_api_operation(
        route,
        [command.method],
        _view(command, route),
        auth=BearerToken(),
        response={200: command.output_type, 400: Failure},
        operation_id=command.name.replace(" ", "_").replace("-", "_") + suffix,
        url_name=command.name.replace(" ", "-") + suffix,
        summary=command.summary,
        description=f"`agentweb {command.name}`",
        tags=[command.name.split()[0]],
        by_alias=True,
        openapi_extra=_request_schema(command, route),
    )


for _command in COMMANDS.values():
    _add_route(_command, _command.route)
    if _command.also_at:
        _add_route(_command, _command.also_at, "_also")

api.default_router.add_api_operation(
    "/uploads",
    ["POST"],
    transfers.upload,
    auth=BearerToken(),
    response={200: transfers.ChunkStored, 400: Failure},
    operation_id="upload",
    summary="Send a file, a chunk at a time, for a command to use.",
    tags=["artifact"],
    openapi_extra={
        "requestBody": {
            "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
        }
    },
)
