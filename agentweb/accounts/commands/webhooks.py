"""`webhook …`."""

from datetime import datetime
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field

from agentweb.accounts.auditing import audit
from agentweb.accounts.codes import AccountCode
from agentweb.accounts.commands.fields import Word, columns, minute
from agentweb.accounts.models import Delivery
from agentweb.accounts.webhook import outbox
from agentweb.core.calls import Call
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Input, Model, Positional, Typed
from agentweb.core.table import Where, command
from agentweb.core.wording import counted


class DeliveryEntry(Model):
    delivery_id: str
    event: str
    failure_id: str | None
    state: str
    """delivered, pending or failed."""
    attempts: int
    result: str
    """Of the last attempt."""
    created_at: datetime

    @classmethod
    def of(cls, delivery: Delivery) -> "DeliveryEntry":
        return cls(
            delivery_id=delivery.key,
            event=delivery.event,
            failure_id=delivery.data.get("failure_id"),
            state=delivery.state,
            attempts=delivery.attempts,
            result=delivery.result,
            created_at=delivery.created_at,
        )

    def cells(self) -> list[str]:
        when = minute(self.created_at)
        return [self.delivery_id, when, self.event, self.failure_id or "", self.state, self.result]


class SetInput(Input):
    address: Annotated[str, Field(max_length=2000), Positional(), Typed()]
    """An http or https URL that the server can reach."""


class WebhookSet(Done):
    secret: str
    """What each message is signed with. It is not shown again."""

    def lines(self) -> list[str]:
        return ["✓ Set. Check each message's signature with this secret. It is not shown again.", self.secret]


@command("webhook set", "/webhook/set", where=Where.WEB, role=Role.ADMIN)
def set_webhook(call: Call, args: SetInput) -> WebhookSet:
    """Have each new or reopened failure posted to an address, signed with a new secret."""
    webhook = outbox.replace(args.address)
    # The rest of the address may be a secret.
    audit.add_facts(call, host=urlsplit(webhook.address).netloc)
    reply = WebhookSet(secret=webhook.secret)
    if failed := sum(each.state == "failed" and each.event != "test" for each in outbox.recent()):
        reply.warning = f"{counted(failed, 'earlier message')} failed. `agentweb webhook resend` tries again."
    return reply


class WebhookShown(Done):
    address: str | None
    deliveries: list[DeliveryEntry]
    """The latest, and all that are not delivered, the newest first."""

    def lines(self) -> list[str]:
        rows = (each.cells() for each in self.deliveries)
        return [self.address or "No webhook is set.", *columns(rows)]


@command("webhook show", "/webhook", method="GET", where=Where.WEB, role=Role.ADMIN)
def show(call: Call, args: Input) -> WebhookShown:
    """Show the webhook's address, and how its latest deliveries went."""
    webhook = outbox.current()
    deliveries = [DeliveryEntry.of(each) for each in outbox.recent()]
    if webhook and (target := outbox.target_of(webhook)):
        return WebhookShown(address=target.address, deliveries=deliveries)
    if webhook:
        return WebhookShown(address=webhook.address, deliveries=deliveries, warning=outbox.UNREADABLE)
    return WebhookShown(address=None, deliveries=deliveries)


class ResendInput(Input):
    id: Annotated[Word | None, Positional()] = None
    """One message's id. Without it, all that were not delivered."""


class Resent(Done):
    queued: int

    def lines(self) -> list[str]:
        return [f"✓ Queued {self.queued}. `agentweb webhook show` says how each is answered."]


@command("webhook resend", "/webhook/resend", where=Where.WEB, role=Role.ADMIN)
def resend(call: Call, args: ResendInput) -> Resent:
    """Send messages again, under the ids that they had."""
    return Resent(queued=outbox.send_again(args.id))


class WebhookTested(Done):
    delivery: DeliveryEntry

    def lines(self) -> list[str]:
        return [f"✓ Delivered: {self.delivery.result}"]


@command("webhook test", "/webhook/test", where=Where.WEB, role=Role.ADMIN)
def send_test(call: Call, args: Input) -> WebhookTested:
    """Post one signed test message, and say how it was answered."""
    delivery = outbox.send_test()
    if not delivery.is_delivered:
        raise CommandError(
            AccountCode.WEBHOOK_FAILED,
            f"The test was not delivered: {delivery.result}.",
            "Check the address, and that the server can reach it. It must answer with a 2xx status.",
        )
    return WebhookTested(delivery=DeliveryEntry.of(delivery))


@command("webhook remove", "/webhook/remove", where=Where.WEB, role=Role.ADMIN)
def remove(call: Call, args: Input) -> Done:
    """Stop posting failures."""
    outbox.required().delete()
    return Done()
