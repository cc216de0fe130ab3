"""`share …`."""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from agentweb.accounts.access import shares
from agentweb.accounts.auditing import audit
from agentweb.accounts.commands.fields import Word, columns, minute
from agentweb.accounts.models import Share
from agentweb.core.calls import Call
from agentweb.core.schema import Done, Input, Model, Positional, Typed
from agentweb.core.table import Where, command

_MOST_LISTED = 1000


class ShareEntry(Model):
    share_id: str
    bundle_id: str
    created_by: str
    expires_at: datetime

    @classmethod
    def of(cls, share: Share) -> "ShareEntry":
        return cls(
            share_id=share.key,
            bundle_id=share.bundle.key,
            created_by=share.created_by.username,
            expires_at=share.expires_at,
        )


class CreateInput(Input):
    id: Annotated[Word, Positional()]
    """A bundle, or a failure for its latest bundle: its id, or the link from a reply."""
    days: Annotated[float, Field(gt=0, le=90)] = 7
    """How long the link works, at most 90."""


class Shared(Done):
    share: ShareEntry
    link: str
    """It is not shown again."""

    def lines(self) -> list[str]:
        until = f"until {minute(self.share.expires_at)} ({self.share.share_id})"
        return [f"✓ Anyone with this link can see {self.share.bundle_id} {until}.", self.link]


@command("share create", "/shares/create", where=Where.WEB)
def create(call: Call, args: CreateInput) -> Shared:
    """Make a read-only link to one bundle, for someone who has no account."""
    share, link = shares.create(shares.bundle_named(args.id), call.caller, timedelta(days=args.days))
    audit.add_facts(call, id=share.key, bundle=share.bundle.key)
    return Shared(share=ShareEntry.of(share), link=link)


class ListInput(Input):
    id: Annotated[Word | None, Positional()] = None
    """Only those to this bundle, or to any bundle of this failure, trace or session."""


class Shares(Done):
    shares: list[ShareEntry]

    def lines(self) -> list[str]:
        return columns(
            (share.share_id, share.bundle_id, share.created_by, f"until {minute(share.expires_at)}")
            for share in self.shares
        ) or ["Nothing is shared."]


@command("share list", "/shares", method="GET", where=Where.WEB)
def list_shares(call: Call, args: ListInput) -> Shares:
    """List the shared links that work, the newest first."""
    listed = Share.objects.live().select_related("bundle", "created_by").order_by("-pk")
    if args.id:
        listed = listed.filter(shares.leading_to(args.id))
    return Shares(shares=[ShareEntry.of(share) for share in listed[:_MOST_LISTED]])


class RevokeInput(Input):
    id: Annotated[Word, Positional(), Typed()]
    """Its id, or the link itself."""


class ShareRevoked(Done):
    share: ShareEntry

    def lines(self) -> list[str]:
        return [f"✓ Revoked {self.share.share_id}, a link to {self.share.bundle_id}"]


@command("share revoke", "/shares/revoke", where=Where.WEB)
def revoke(call: Call, args: RevokeInput) -> ShareRevoked:
    """End a shared link. Another user's needs an admin."""
    share = shares.find(args.id.strip())
    audit.add_facts(call, id=share.key, bundle=share.bundle.key)
    shares.revoke(share, call.caller)
    return ShareRevoked(share=ShareEntry.of(share))
