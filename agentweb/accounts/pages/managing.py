"""Your tokens, and the admin's pages."""

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.accounts.access import people, suspension, tokens
from agentweb.accounts.auditing import audit
from agentweb.accounts.commands.users import UserEntry
from agentweb.accounts.models import AuditEntry, Share, Token
from agentweb.accounts.webhook import outbox
from agentweb.core.permissions import Role, caller_of, page_for
from agentweb.core.site import site

_PER_PAGE = 50
_MOST_LISTED = 500


@require_safe
@never_cache
def own_tokens(request: ASGIRequest) -> HttpResponse:
    caller = caller_of(request.scope)
    context = {
        "tokens": tokens.managed_by(caller).filter(user_id=caller.user_id).live(),
        "roles": [role.label for role in Role if role <= caller.role],
        "server_url": site.url,
    }
    return render(request, "accounts/tokens.html", context)


@page_for(Role.ADMIN)
@require_safe
@never_cache
def members(request: ASGIRequest) -> HttpResponse:
    context = {
        "members": [UserEntry.of(user) for user in people.everyone()],
        "suspended": suspension.waiting(),
        "owner": people.OWNER_NAME,
        "roles": [role.label for role in Role],
        "tokens": Token.objects.live().select_related("user__member").order_by("-pk")[:_MOST_LISTED],
        "shares": Share.objects.live().select_related("bundle", "created_by").order_by("-pk")[:_MOST_LISTED],
    }
    return render(request, "accounts/members.html", context)


@page_for(Role.ADMIN)
@require_safe
@never_cache
def audit_log(request: ASGIRequest) -> HttpResponse:
    user, kind, words = (request.GET.get(name, "")[:255] for name in ("user", "kind", "action"))
    filters = audit.Filters(user, kind, words=words)
    context = {
        "filters": filters,
        "kinds": AuditEntry.Kind.choices,
        "people": people.everyone().values_list("username", flat=True),
        "page": Paginator(filters.entries(), _PER_PAGE).get_page(request.GET.get("page")),
        "days": settings.AUDIT_DAYS,
    }
    return render(request, "accounts/audit.html", context)


@page_for(Role.ADMIN)
@require_safe
@never_cache
def webhook(request: ASGIRequest) -> HttpResponse:
    current, deliveries = outbox.current(), outbox.recent()
    target = current and outbox.target_of(current)
    context = {
        "webhook": current,
        "address": target and target.address,
        "unreadable": outbox.UNREADABLE,
        "deliveries": deliveries,
        "is_sending": any(each.due_at for each in deliveries),
        "undelivered": sum(not each.is_delivered and each.event != "test" for each in deliveries),
    }
    return render(request, "accounts/webhook.html", context)
