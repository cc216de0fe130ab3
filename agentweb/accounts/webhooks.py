"""The webhook's outbox. A worker files a delivery along with its failure, and one web process sends it."""

import json
import logging
import threading
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import DateTimeField, ExpressionWrapper
from django.db.models.functions import Now

from agentweb.accounts import posting
from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import Delivery, Webhook
from agentweb.core.errors import CommandError
from traces.models import Failure

logger = logging.getLogger(__name__)

_THE_ONE = 1
_RETRY_AFTER_S = (2, 30, 300, 1800)
# If its sender has not reported by then, it has died, and another takes over.
_CLAIM_S = 6 * posting.TIMEOUT_S
_LOOK_EVERY_S = 1.0
_KEPT = 20

_has_news = threading.Event()


def current() -> Webhook | None:
    return Webhook.objects.filter(pk=_THE_ONE).first()


def required() -> Webhook:
    if webhook := current():
        return webhook
    raise CommandError(AccountCode.NO_WEBHOOK, "No webhook is set.", "Run `agentweb webhook set ADDRESS`.")


@transaction.atomic
def replace(address: str) -> Webhook:
    """With a new secret. What was waiting for the old address is dropped."""
    address = posting.checked_address(address)
    Delivery.objects.all().delete()
    settled = {"address": address, "secret": posting.new_signing_secret()}
    return Webhook.objects.update_or_create(pk=_THE_ONE, defaults=settled)[0]


def recent() -> list[Delivery]:
    return list(Delivery.objects.order_by("-pk")[:_KEPT])


def on_failure_opened(sender: object, failure: Failure, reopened: bool, **_: Any) -> None:
    # The lock keeps it from being removed before this transaction ends.
    if webhook := Webhook.objects.select_for_update().filter(pk=_THE_ONE).first():
        data = {"failure_id": failure.key, "kind": failure.kind, "app": failure.app, "title": failure.title}
        event = "failure.reopened" if reopened else "failure.new"
        Delivery.objects.create(webhook=webhook, event=event, data=data, due_at=Now())
        transaction.on_commit(_has_news.set)


def send_test() -> Delivery:
    """At once, and only once."""
    delivery = Delivery.objects.create(webhook=required(), event="test", attempts=1)
    posted = _post(delivery)
    delivery.is_delivered, delivery.result = posted.is_delivered, posted.result
    _report(delivery, posted, retry_after_s=None)
    return delivery


def start_sending() -> None:
    threading.Thread(target=_send_for_ever, name="webhook", daemon=True).start()


def _send_for_ever() -> None:
    while True:
        _has_news.clear()
        try:
            send_what_is_due()
            # Working alone, only this process files one, so there is no need to keep looking.
            keeps_looking = settings.TEAM or Delivery.objects.exclude(due_at=None).exists()
        except Exception as fault:
            logger.warning("The webhook's outbox could not be read: %r", fault)
            connection.close()
            keeps_looking = True
        _has_news.wait(_LOOK_EVERY_S if keeps_looking else None)


def send_what_is_due() -> None:
    due = Delivery.objects.filter(due_at__lte=Now())
    while delivery := due.select_related("webhook").order_by("due_at", "pk").first():
        # Of several processes, one changes this row.
        unclaimed = due.filter(pk=delivery.pk, attempts=delivery.attempts)
        if unclaimed.update(attempts=delivery.attempts + 1, due_at=_after(_CLAIM_S)):
            posted = _post(delivery)
            retries = posted.may_work_later and delivery.attempts < len(_RETRY_AFTER_S)
            _report(delivery, posted, retry_after_s=_RETRY_AFTER_S[delivery.attempts] if retries else None)


def _post(delivery: Delivery) -> posting.Posted:
    data = dict(delivery.data)
    # Made here, since a worker may not know the address that people open.
    if "failure_id" in data:
        data["url"] = Failure(key=data["failure_id"]).url
    body = json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": data})
    return posting.post(delivery.webhook.address, delivery.webhook.secret, delivery.key, body.encode())


def _report(delivery: Delivery, posted: posting.Posted, *, retry_after_s: float | None) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(
        is_delivered=posted.is_delivered,
        result=posted.result,
        due_at=None if retry_after_s is None else _after(retry_after_s),
    )
    Delivery.objects.filter(due_at=None, pk__lte=delivery.pk - _KEPT).delete()


def _after(seconds: float) -> "ExpressionWrapper[Any]":
    return ExpressionWrapper(Now() + timedelta(seconds=seconds), DateTimeField())
