"""Answers for a request that reaches no command: the error envelope, or a page for a person."""

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentweb.accounts.access.hiding import without_secrets
from agentweb.accounts.pages import passwords
from agentweb.core import request_log
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.errors import Code, CommandError
from agentweb.core.replies import Reply
from agentweb.core.schema import ErrorReply
from traces.history.codes import ArchiveCode
from traces.store import removals

API_PREFIX = "/api/v1"


def unauthenticated() -> CommandError:
    return CommandError(
        Code.UNAUTHENTICATED,
        "The token is missing, wrong, expired or revoked.",
        "Send `Authorization: Bearer TOKEN`, or set AGENTWEB_TOKEN for the CLI. Make a token in the "
        "dashboard, or use the one from server.json in AGENTWEB_HOME. In a browser, reload the page.",
    )


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith(f"{API_PREFIX}/")


def wants_page(request: HttpRequest) -> bool:
    return not is_api(request) or "text/html" in request.META.get("HTTP_ACCEPT", "")


def wants_text(request: HttpRequest) -> bool:
    return str(request.META.get("HTTP_ACCEPT", "")).partition(";")[0].strip() == "text/plain"


def to_response(reply: Reply) -> HttpResponse:
    return HttpResponse(reply.body, status=reply.http_status, headers=reply.headers())


def refusal_reply(method: str, path: str, error: CommandError, *, as_text: bool) -> Reply:
    reply = Reply.of(ErrorReply.of(error), new_diagnostic_id(), as_text=as_text)
    request_log.write(method, without_secrets(path.removeprefix(API_PREFIX)), reply, 0)
    return reply


def refuse(request: HttpRequest, error: CommandError) -> HttpResponse:
    if wants_page(request):
        context = {"code": error.code.name, "message": error.message, "remediation": error.remediation}
        return render(request, "refused.html", context, status=error.code.http_status)
    return to_response(refusal_reply(request.method or "", request.path, error, as_text=wants_text(request)))


def csrf_failure(request: ASGIRequest, reason: str = "") -> HttpResponse:
    """Each sign-in renews the browser's CSRF token, so its other tabs are left with an old one."""
    message = "Nothing was done. The page is older than this browser's sign-in, or is not the dashboard's."
    fault = CommandError(Code.FORBIDDEN, message, "Open the page again, and repeat that.")
    return passwords.after_stale_form(request) or refuse(request, fault)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    is_known = isinstance(request, ASGIRequest) and request.scope.get("caller")
    if is_known and (removed := removals.explain(request.path, ArchiveCode.REMOVED)):
        return refuse(request, removed)
    next_step = f"{API_PREFIX}/docs lists the routes." if is_api(request) else "Go back to the devices."
    return refuse(
        request, CommandError(Code.UNKNOWN_ROUTE, f"There is nothing at {request.path[:100]!r}.", next_step)
    )


def server_error(request: HttpRequest) -> HttpResponse:
    return refuse(
        request, CommandError(Code.INTERNAL, "agentweb failed.", "Report this with its daemon.log.")
    )
