"""REST: one route for each entry of the command table."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import URLPattern, path, reverse
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import from_json

from agentweb.core.calls import ARRIVED_AT
from agentweb.core.dispatch import WORK_BUDGET_S, execute
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import FINGERPRINT_LENGTH, caller_of
from agentweb.core.replies import Reply
from agentweb.core.table import COMMANDS, Command
from agentweb.web import transfers
from agentweb.web.idempotency import at_most_once
from agentweb.web.refusals import refuse, to_response, wants_text
from traces.store.downloads import TO_BE_STREAMED

View = Callable[..., Awaitable[HttpResponseBase]]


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


def _view(command: Command) -> View:
    async def view(request: ASGIRequest, **in_path: str) -> HttpResponseBase:
        try:
            fields = _fields(request) | in_path if in_path else _fields(request)
            reply, is_replayed = await _run(request, command, fields)
        except CommandError as refusal:
            return refuse(request, refusal)
        streams = reply.media_type == TO_BE_STREAMED
        response = await transfers.stream(request, reply) if streams else to_response(reply)
        if is_replayed:
            response["idempotent-replayed"] = "true"
        return response

    return view


async def _run(request: ASGIRequest, command: Command, fields: Any) -> tuple[Reply, bool]:
    """The reply, and whether it is that of an earlier request with the same key."""
    caller, as_text, budget_s = caller_of(request.scope), wants_text(request), _budget_s(request)
    if caller.is_local_owner and (folders := request.META.get("HTTP_X_FOLDERS")):
        caller = replace(caller, folders=tuple(map(unquote, folders.split(","))))
    if (fingerprint := request.META.get("HTTP_X_FINGERPRINT", "")).isalnum():
        caller = replace(caller, fingerprint=fingerprint[:FINGERPRINT_LENGTH])
    transfers.anchor_paths(request, command, fields)
    arrived_at = request.scope.get(ARRIVED_AT)
    run = partial(
        execute, command.name, fields, caller, as_text=as_text, budget_s=budget_s, arrived_at=arrived_at
    )
    key = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is None or command.method == "GET":
        return await run(), False
    wait_s = WORK_BUDGET_S if budget_s is None else budget_s
    return await at_most_once(caller, key, [command.name, fields, as_text], run, wait_s)


async def _upload(request: ASGIRequest) -> HttpResponseBase:
    return await transfers.upload(request, request.GET.get("name", ""), request.GET.get("after", ""))


def _by_method(views: dict[str, View]) -> Callable[..., Any]:
    # A token needs no proof against forgery, and the middleware asks a browser for it.
    @csrf_exempt
    async def view(request: ASGIRequest, **in_path: str) -> HttpResponseBase:
        if request.method not in views:
            return HttpResponseNotAllowed(views)
        return await views[request.method](request, **in_path)

    return view


def _command_routes() -> list[URLPattern]:
    views: defaultdict[str, dict[str, View]] = defaultdict(dict)
    for command in COMMANDS.values():
        for route in filter(None, [command.route, command.also_at]):
            views[route][command.method] = _view(command)
    views["/uploads"]["POST"] = _upload
    return [
        path(route[1:].replace("{", "<").replace("}", ">"), _by_method(of_route))
        for route, of_route in views.items()
    ]


def _schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(Path(__file__).with_name("openapi.json").read_bytes(), "application/json")


def _reference(request: HttpRequest) -> HttpResponse:
    # Without `validatorUrl`, the page would ask a public service to check the schema.
    options = {"url": reverse("api:openapi-json"), "layout": "BaseLayout", "validatorUrl": None}
    context = {"swagger_settings": json.dumps(options), "csrf_token": get_token(request)}
    return render(request, "ninja/swagger.html", context)


app_name = "api"
urlpatterns = [
    *_command_routes(),
    path("openapi.json", _schema, name="openapi-json"),
    path("docs", _reference, name="openapi-view"),
]
