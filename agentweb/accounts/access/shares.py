"""Read-only links to one bundle, for people who have no account."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agentweb.accounts.access import tokens
from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import Share, digest_of, new_secret
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Caller, Role
from agentweb.core.site import site
from traces.models import Bundle
from traces.recording import lookup
from traces.recording.codes import TraceCode


def bundle_named(given: str) -> Bundle:
    if bundle := lookup.find(given).bundle:
        return bundle
    raise CommandError(
        TraceCode.TRACE_NOT_FOUND,
        f"{given[:100]!r} is a trace, and only a bundle can be shared.",
        "Give an id from `agentweb failure list`, or make a bundle with `agentweb artifact bundle`.",
    )


def leading_to(given: str) -> Q:
    """A bundle's links, or those to any bundle of a failure or a trace."""
    named = lookup.find(given)
    if named.failure and named.failure.key in given.lower():
        return Q(bundle__failure=named.failure)
    return Q(bundle=named.bundle) if named.bundle else Q(bundle__step__in=named.trace.all_steps())


@transaction.atomic
def create(bundle: Bundle, by: Caller, lasts: timedelta) -> tuple[Share, str]:
    """Returns its link too."""
    secret = new_secret()
    share = Share.objects.create(
        bundle=bundle,
        digest=digest_of(secret),
        created_by_id=by.user_id,
        parent=tokens.used_by(by),
        expires_at=timezone.now() + lasts,
    )
    return share, f"{site.url}/shared/{secret}/"


def find(given: str) -> Share:
    """By its id, or by its link."""
    secret = given.partition("/shared/")[2].partition("/")[0]
    shares = Share.objects.select_related("bundle", "created_by")
    share: Share | None = shares.filter(Q(key=given) | Q(digest=digest_of(secret))).first()
    if share is None:
        message = "No shared link has that id."
        raise CommandError(AccountCode.SHARE_NOT_FOUND, message, "`agentweb share list` has the ids.")
    return share


def revoke(share: Share, by: Caller) -> None:
    if share.created_by_id != by.user_id:
        by.require(Role.ADMIN, to="share revoke on another user's link")
    Share.objects.filter(pk=share.pk).revoke()


def opened_by(secret: str) -> Share:
    shares = Share.objects.live().select_related("bundle__trace", "bundle__step")
    share: Share | None = shares.filter(digest=digest_of(secret)).first()
    if share is None:
        raise CommandError(
            AccountCode.SHARE_NOT_FOUND,
            "This link has expired or has been revoked.",
            "Ask whoever sent it for a new one.",
        )
    return share
