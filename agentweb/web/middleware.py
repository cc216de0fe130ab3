"""Lets in a request with a token or a signed-in browser, and others only to a page that is open to anyone."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CsrfViewMiddleware
from django.urls import Resolver404, resolve
from django.utils.decorators import async_only_middleware
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from agentweb.accounts.access import people
from agentweb.accounts.pages.passwords import sign_in_form, start_session
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role, least_role_for
from agentweb.web import identity
from agentweb.web.guard import SIGNED_IN
from agentweb.web.handler import command_at
from agentweb.web.refusals import is_api, refuse, unauthenticated, wants_page

AsyncView = Callable[[ASGIRequest], Awaitable[HttpResponse]]
View = Callable[[ASGIRequest], HttpResponse]


@async_only_middleware
def token_requests(get_response: AsyncView) -> AsyncView:
    """Takes a command that has a token straight to its view. The rest is for browsers, and costs threads."""

    async def middleware(request: ASGIRequest) -> HttpResponse:
        if not is_api(request):
            return await get_response(request)
        match = command_at(request.path_info) if request.scope["caller"] else None
        response: HttpResponse = await (
            match.func(request, **match.kwargs) if match else get_response(request)
        )
        if response.status_code == 405:
            allowed = response["Allow"]
            response = refuse(
                request,
                CommandError(Code.WRONG_METHOD, f"This route takes {allowed}.", f"Send it as {allowed}."),
            )
            response["Allow"] = allowed
        return response

    return middleware


class BrowserRequests:
    def __init__(self, get_response: View) -> None:
        self._get_response = get_response
        self._csrf = CsrfViewMiddleware(cast(Any, get_response))

    def __call__(self, request: ASGIRequest) -> HttpResponse:
        caller: Caller | None = request.scope["caller"]
        if caller is None:
            if request.method == "GET" and identity.is_owner_token(request.GET.get("token", "")):
                return _trade_token_for_cookie(request)
            caller = request.scope.get(SIGNED_IN)
            request.scope = {**request.scope, "caller": caller}
        return self._refusal(request, caller) or self._get_response(request)

    def process_exception(self, request: ASGIRequest, fault: Exception) -> HttpResponse | None:
        return refuse(request, fault) if isinstance(fault, CommandError) else None

    def _refusal(self, request: ASGIRequest, caller: Caller | None) -> HttpResponse | None:
        needed = _least_role_at(request.path_info)
        if caller is None:
            return _ask_to_sign_in(request) if needed else None
        if needed and caller.role < needed:
            message = f"This page is for {needed.label}s, and you have the {caller.role_label} role."
            return refuse(request, CommandError(Code.FORBIDDEN, message, "An admin can change that."))
        # The API's views are exempt from the usual check, and a cookie goes with any page's request.
        if caller.in_browser:
            return self._csrf.process_view(request, cast(Any, self._get_response), (), {})
        return None


def _least_role_at(path: str) -> Role | None:
    with suppress(Resolver404):
        return least_role_for((command_at(path) or resolve(path)).func)
    # The guard does not look who asks for a static file, so a missing one must not ask them to sign in.
    return None if path.startswith(settings.STATIC_URL) else Role.VIEWER


def _ask_to_sign_in(request: ASGIRequest) -> HttpResponse:
    if not wants_page(request):
        return refuse(request, unauthenticated())
    return sign_in_form(request, _path_without_token(request) if request.method == "GET" else "/", 401)


def _trade_token_for_cookie(request: ASGIRequest) -> HttpResponse:
    signed_in: Caller | None = request.scope.get(SIGNED_IN)
    if not (signed_in and signed_in.name == people.OWNER_NAME):
        start_session(request, people.owner(), "sign in")
    return HttpResponseRedirect(_path_without_token(request))


def _path_without_token(request: ASGIRequest) -> str:
    query = request.GET.copy()
    query.pop("token", None)
    path = escape_leading_slashes(escape_uri_path(request.path))
    return f"{path}?{query.urlencode()}" if query else path
