"""What ends when a user is given a lower role, or is deactivated."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Q

from agentweb.accounts.access import tokens
from agentweb.accounts.auditing import audit
from agentweb.accounts.models import Invitation, Share, Token
from agentweb.core.permissions import Caller, Role
from agentweb.core.schema import quoted
from devices.models import Device


@dataclass(frozen=True)
class Losses:
    tokens: list[Token]
    invitations: list[Invitation]
    shares: list[Share]
    devices: list[Device]

    @classmethod
    def of(cls, user: User, role: Role | None) -> "Losses":
        """What they handed out with a role that they lose would be a way back in. No role is deactivation."""
        nothing, theirs, made = Q(pk__in=[]), Q(user=user), Q(created_by=user)
        for_others = nothing if role == Role.ADMIN else made & ~theirs
        granted = for_others if role else made | theirs
        can_operate = role is not None and role >= Role.OPERATOR
        chosen = list(Token.objects.filter(granted).values_list("pk", flat=True))
        with_them = tokens.made_with(chosen)
        invited = (nothing if role == Role.ADMIN else made | granted) | with_them
        shared = (nothing if can_operate else made) | with_them
        held = nothing if can_operate else Q(leases__holder=user) | Q(control__holder=user)
        ended_tokens = Token.objects.current().filter(Q(pk__in=chosen) | Q(parent__in=chosen))
        return cls(
            list(ended_tokens.select_related("user").order_by("pk")),
            list(Invitation.objects.current().filter(invited).select_related("user").order_by("pk")),
            list(Share.objects.current().filter(shared).select_related("bundle").order_by("pk")),
            list(Device.objects.filter(held).select_related("worker").distinct().order_by("serial")),
        )

    def revoke(self) -> "Losses":
        tokens.revoke(Token.objects.filter(pk__in=[token.pk for token in self.tokens]))
        Invitation.objects.filter(pk__in=[invitation.pk for invitation in self.invitations]).revoke()
        Share.objects.filter(pk__in=[share.pk for share in self.shares]).revoke()
        return self

    def lines(self) -> list[str]:
        return [
            *(f"the token {quoted(token.name)} of {token.user.username}" for token in self.tokens),
            *(f"the password link of {invitation.user.username}" for invitation in self.invitations),
            *(f"the shared link {share.key} to {share.bundle.key}" for share in self.shares),
            *(f"their sessions and control on {device.address}" for device in self.devices),
        ]

    def log(self, caller: Caller, because: str) -> None:
        """Under the names of the commands that would have ended each, so that a search for those finds it."""
        for token in self.tokens:
            about = {"id": token.key, "name": token.name, "user": token.user.username}
            audit.log_ending(caller, "token revoke", because=because, **about)
        for share in self.shares:
            audit.log_ending(caller, "share revoke", because=because, id=share.key)
