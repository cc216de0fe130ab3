"""The webhook's outbox. A worker files a delivery along with its failure, and one web process sends it."""

import html
import json
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction
from django.db.models import DateTimeField, ExpressionWrapper, Q, QuerySet
from django.db.models.functions import Now

from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import Delivery, Webhook
from agentweb.accounts.webhook import posting
from agentweb.core.errors import Code, CommandError
from agentweb.core.periodic import Periodic
from agentweb.core.sealing import seal, unseal
from traces.models import Failure

_THE_ONE = 1
_RETRY_AFTER_S = (2, 30, 300, 1800)
# If its sender has not reported by then, it has died, and another takes over.
_CLAIM_S = 6 * posting.TIMEOUT_S
_LOOK_EVERY_S = 1.0
_KEPT = 20
_MOST_LISTED = 500
_HEADINGS = {"failure.new": "New failure", "failure.reopened": "Reopened failure"}
# Whatever else is not delivered stays until it is.
_DONE_WITH = Q(is_delivered=True) | Q(event="test")

UNREADABLE = (
    "The webhook was encrypted with another secret key, as after a restore, so nothing is posted. "
    "Set its address again, then send again what has failed."
)


class Target(NamedTuple):
    address: str
    secret: str


def current() -> Webhook | None:
    return Webhook.objects.filter(pk=_THE_ONE).first()


def required() -> Webhook:
    if webhook := current():
        return webhook
    raise CommandError(AccountCode.NO_WEBHOOK, "No webhook is set.", "Run `agentweb webhook set ADDRESS`.")


def target_of(webhook: Webhook) -> Target | None:
    """None if this server does not have the key."""
    try:
        return Target(**unseal(webhook.sealed)) if webhook.sealed else Target(webhook.address, webhook.secret)
    except (InvalidTag, ImproperlyConfigured):
        return None


def _columns(target: Target) -> dict[str, str]:
    parts = urlsplit(target.address)
    return {"address": f"{parts.scheme}://{parts.netloc}", "sealed": seal(target._asdict()), "secret": ""}


@transaction.atomic
def replace(address: str) -> Target:
    """With a new secret. What was waiting for the old address goes to the new one at once."""
    target = Target(posting.checked_address(address), posting.new_signing_secret())
    Webhook.objects.update_or_create(pk=_THE_ONE, defaults=_columns(target))
    _make_due(Delivery.objects.exclude(due_at=None))
    return target


def encrypt_what_is_clear() -> None:
    """It needs the secret key, which a restore's migrations run without."""
    if not (webhook := Webhook.objects.filter(sealed="").first()):
        return
    clear = Webhook.objects.filter(sealed="", secret=webhook.secret)
    clear.update(**_columns(Target(webhook.address, webhook.secret)))
    # Or the old row would stay readable in the database's files.
    on_sqlite = ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)")
    with suppress(DatabaseError), connection.cursor() as cursor:
        for statement in ["VACUUM FULL accounts_webhook"] if settings.TEAM else on_sqlite:
            cursor.execute(statement)


def recent() -> list[Delivery]:
    """The latest, and all that still wait or have failed."""
    latest = list(Delivery.objects.order_by("-pk").values_list("pk", flat=True)[:_KEPT])
    return list(Delivery.objects.filter(Q(pk__in=latest) | ~_DONE_WITH).order_by("-pk")[:_MOST_LISTED])


@transaction.atomic
def send_again(key: str | None) -> int:
    """Without an id, all that were not delivered. Returns how many."""
    required()
    count = _make_due(Delivery.objects.filter(key=key) if key else Delivery.objects.exclude(_DONE_WITH))
    if key and not count:
        raise CommandError(
            Code.INVALID_REQUEST, "No message has that id.", "`agentweb webhook show` has the ids."
        )
    return count


def _make_due(deliveries: QuerySet[Delivery]) -> int:
    transaction.on_commit(sending.wake)
    return deliveries.update(due_at=Now(), attempts=0, is_delivered=False)


def on_failure_opened(sender: object, failure: Failure, reopened: bool, **_: Any) -> None:
    # The lock keeps it from being removed before this transaction ends.
    if webhook := Webhook.objects.select_for_update().filter(pk=_THE_ONE).first():
        data = {"failure_id": failure.key, "kind": failure.kind, "app": failure.app, "title": failure.title}
        event = "failure.reopened" if reopened else "failure.new"
        Delivery.objects.create(webhook=webhook, event=event, data=data, due_at=Now())
        transaction.on_commit(sending.wake)


def send_test() -> Delivery:
    """At once, and only once."""
    delivery = Delivery.objects.create(webhook=required(), event="test", attempts=1)
    posted = _post(delivery)
    delivery.is_delivered, delivery.result = posted.is_delivered, posted.result
    _report(delivery, posted, retry_after_s=None)
    return delivery


def send_what_is_due() -> None:
    due = Delivery.objects.filter(due_at__lte=Now())
    while delivery := due.select_related("webhook").order_by("due_at", "pk").first():
        # Of several processes, one changes this row.
        unclaimed = due.filter(pk=delivery.pk, attempts=delivery.attempts)
        if unclaimed.update(attempts=delivery.attempts + 1, due_at=_after(_CLAIM_S)):
            posted = _post(delivery)
            pauses = () if posted.is_delivered else _RETRY_AFTER_S[delivery.attempts :]
            delivery.attempts += 1
            _report(delivery, posted, retry_after_s=pauses[0] if pauses else None)


sending = Periodic(send_what_is_due, _LOOK_EVERY_S, first_after_s=0)


def _post(delivery: Delivery) -> posting.Posted:
    if (target := target_of(delivery.webhook)) is None:
        return posting.Posted(False, "The webhook was encrypted with another secret key")
    data, text = dict(delivery.data), "A test from agentweb"
    # Made here, since a worker may not know the address that people open.
    if "failure_id" in data:
        data["url"] = Failure(key=data["failure_id"]).url
        heading = _HEADINGS[delivery.event] + (f" in {data['app']}" if data["app"] else "")
        # To Slack, an app's own <!channel> would be a mention.
        text = html.escape(f"{heading}: {data['title']}", quote=False) + f"\n{data['url']}"
    body = {"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "text": text, "data": data}
    return posting.post(target.address, target.secret, delivery.key, json.dumps(body).encode())


def _report(delivery: Delivery, posted: posting.Posted, *, retry_after_s: float | None) -> None:
    # Unless it was made due again meanwhile, as for a corrected address.
    Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts).update(
        is_delivered=posted.is_delivered,
        result=posted.result,
        due_at=None if retry_after_s is None else _after(retry_after_s),
    )
    Delivery.objects.filter(_DONE_WITH, due_at=None, pk__lte=delivery.pk - _KEPT).delete()


def _after(seconds: float) -> "ExpressionWrapper[Any]":
    return ExpressionWrapper(Now() + timedelta(seconds=seconds), DateTimeField())
