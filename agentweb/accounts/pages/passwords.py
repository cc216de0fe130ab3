"""Signing in and out, accepting an invitation, and changing a password."""

from typing import Any

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import ValidationError
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from agentweb.accounts.access import attempts, people
from agentweb.accounts.access.callers import change_access
from agentweb.accounts.auditing import audit
from agentweb.accounts.models import SUSPENDED_PASSWORD
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role, caller_of, page_for

_FORM_METHODS = ["GET", "HEAD", "POST"]
_LONGEST_PASSWORD = 1000


def sign_in_form(request: ASGIRequest, goes_to: str, status: int, **context: Any) -> HttpResponse:
    context |= {"next": goes_to, "has_accounts": people.anyone_has_a_password(), "is_team": settings.TEAM}
    return render(request, "accounts/sign_in.html", context, status=status)


@page_for(None)
@require_http_methods(_FORM_METHODS)
@never_cache
def sign_in(request: ASGIRequest) -> HttpResponse:
    goes_to = _destination(request)
    if request.method != "POST":
        return sign_in_form(request, goes_to, 200)
    name = _name(request)
    try:
        user = _checked(request, name, request.POST.get("password", ""), "sign in")
    except CommandError as fault:
        return sign_in_form(request, goes_to, fault.code.http_status, name=name, fault=fault)
    start_session(request, user, "sign in")
    return HttpResponseRedirect(goes_to)


def _destination(request: ASGIRequest) -> str:
    path = request.POST.get("next", "/")
    is_ours = path.startswith("/") and path.isprintable() and url_has_allowed_host_and_scheme(path, None)
    return path if is_ours else "/"


def _name(request: ASGIRequest) -> str:
    return people.plain_name(request.POST.get("name", ""))[:150]


def after_stale_form(request: ASGIRequest) -> HttpResponse | None:
    """The way on from signing in or out with an old CSRF token. Such a request must change nothing."""
    if request.path_info == reverse("sign-out"):
        return render(request, "accounts/sign_out.html", status=403)
    if request.path_info != reverse("sign-in"):
        return None
    caller, name = request.scope["caller"], _name(request)
    if caller and caller.name == name:
        return HttpResponseRedirect(_destination(request))
    fault = CommandError(Code.FORBIDDEN, "That form was out of date.", "Type your password again.")
    return sign_in_form(request, _destination(request), 403, name=name, fault=fault)


def start_session(request: ASGIRequest, user: User, action: str) -> None:
    SessionStore.clear_expired()
    if request.session.session_key:
        # This signs out whoever the browser was signed in as.
        async_to_sync(change_access)(request.session.flush)
    auth.login(request, user)
    audit.log_sign_in(action, user.username, _address(request))


def _checked(request: ASGIRequest, name: str, password: str, action: str) -> User:
    address = _address(request)
    attempts.begin(name, address)
    user = auth.authenticate(request, username=name, password=password[: _LONGEST_PASSWORD + 1])
    if user is None:
        known = name if User.objects.filter(username=name).exists() else ""
        audit.log_sign_in(action, known, address, error_code=Code.UNAUTHENTICATED.wire_name)
        message = "That name and password do not match."
        hint = "An admin can give you a link to set a new one."
        # Said whatever the name, so that it tells a stranger nothing about it.
        if User.objects.filter(password__startswith=SUSPENDED_PASSWORD).exists():
            hint += " Some passwords are suspended since a restore, until an admin resumes them."
        raise CommandError(Code.UNAUTHENTICATED, message, hint)
    attempts.forgive(name, address)
    return user


def _address(request: ASGIRequest) -> str:
    return audit.address_of(request.scope)


@require_POST
def sign_out(request: ASGIRequest) -> HttpResponse:
    if request.session.session_key:
        async_to_sync(change_access)(request.session.flush)
        audit.log_sign_in("sign out", caller_of(request.scope).name, _address(request))
    return HttpResponseRedirect("/sign-in/")


@page_for(None)
@require_http_methods(_FORM_METHODS)
@never_cache
def join(request: ASGIRequest, secret: str) -> HttpResponse:
    """Looking does not use the link up, since a chat program looks first."""
    invitation = people.invitation_for(secret)
    user = invitation.user
    context = {"name": user.username, "role": Role(user.member.role).label, "is_new": not user.last_login}
    if request.method != "POST":
        return render(request, "accounts/join.html", context)
    try:
        password = _new_password(request, user)
    except CommandError as fault:
        return render(request, "accounts/join.html", context | {"fault": fault}, status=422)
    async_to_sync(change_access)(people.accept, invitation, password)
    attempts.forgive_everywhere(user.username)
    start_session(request, user, "use invitation")
    return HttpResponseRedirect("/")


@require_http_methods(_FORM_METHODS)
@never_cache
def change_password(request: ASGIRequest) -> HttpResponse:
    caller = caller_of(request.scope)
    context = {"has_password": caller.name != people.OWNER_NAME}
    if request.method != "POST":
        return render(request, "accounts/password.html", context | {"is_changed": "changed" in request.GET})
    try:
        if not caller.in_browser:
            raise CommandError(Code.FORBIDDEN, "A token cannot change a password.", "Sign in first.")
        user = _checked(request, caller.name, request.POST.get("current", ""), "change password")
        user.set_password(_new_password(request, user))
    except CommandError as fault:
        status = fault.code.http_status
        return render(request, "accounts/password.html", context | {"fault": fault}, status=status)
    async_to_sync(change_access)(people.save_password, user)
    start_session(request, user, "change password")
    return HttpResponseRedirect(f"{request.path}?changed")


def _new_password(request: ASGIRequest, user: User) -> str:
    password = request.POST.get("password", "")
    if password != request.POST.get("again"):
        raise CommandError(Code.INVALID_REQUEST, "The two passwords differ.", "Type the same one twice.")
    try:
        if len(password) > _LONGEST_PASSWORD:
            raise ValidationError(f"This password has over {_LONGEST_PASSWORD} characters.")
        validate_password(password, user)
    except ValidationError as weak:
        raise CommandError(Code.INVALID_REQUEST, weak.messages[0], "Choose another.") from None
    return password
