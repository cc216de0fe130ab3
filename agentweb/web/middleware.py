"""Lets in a request with a token or a signed-in browser, and nothing else."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from asgiref.sync import iscoroutinefunction
from django.contrib.auth import login
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CsrfViewMiddleware
from django.urls import Resolver404, resolve
from django.utils.decorators import async_only_middleware
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from agentweb.core.errors import Code, CommandError
from agentweb.web import identity
from agentweb.web.refusals import is_api, refuse, unauthenticated

AsyncView = Callable[[ASGIRequest], Awaitable[HttpResponse]]
View = Callable[[ASGIRequest], HttpResponse]


@async_only_middleware
def token_requests(get_response: AsyncView) -> AsyncView:
    """Takes a command that has a token straight to its view. The rest is for browsers, and costs threads."""

    async def middleware(request: ASGIRequest) -> HttpResponse:
        if not is_api(request):
            return await get_response(request)
        response = await (_command_view(request) or get_response(request))
        if response.status_code == 405:
            allowed = response["Allow"]
            response = refuse(
                request,
                CommandError(Code.WRONG_METHOD, f"This route takes {allowed}.", f"Send it as {allowed}."),
            )
            response["Allow"] = allowed
        return response

    return middleware


def _command_view(request: ASGIRequest) -> Awaitable[HttpResponse] | None:
    try:
        match = resolve(request.path_info) if request.scope["caller"] else None
    except Resolver404:
        return None
    return match.func(request, **match.kwargs) if match and iscoroutinefunction(match.func) else None


def browser_requests(get_response: View) -> View:
    csrf = CsrfViewMiddleware(cast(Any, get_response))

    def middleware(request: ASGIRequest) -> HttpResponse:
        if request.scope["caller"]:
            return get_response(request)
        if request.method == "GET" and identity.is_owner_token(request.GET.get("token", "")):
            return _trade_token_for_cookie(request)
        caller = identity.browser_caller(request.user)
        if caller is None:
            return refuse(request, unauthenticated())
        request.scope = {**request.scope, "caller": caller}
        # The API's views are exempt from the usual check, and a cookie goes with any page's request.
        forged = csrf.process_view(request, cast(Any, get_response), (), {})
        return forged or get_response(request)

    return middleware


def _trade_token_for_cookie(request: ASGIRequest) -> HttpResponse:
    login(request, identity.owner())
    query = request.GET.copy()
    del query["token"]
    path = escape_leading_slashes(escape_uri_path(request.path))
    return HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
