"""Who may send input to a device: whoever has taken it over, or else whoever has its sessions."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from devices.models import Control, Lease
from devices.phone import announce_change

# How long a takeover outlives its last renewal.
CONTROL_LAPSES_AFTER = timedelta(seconds=8)


class Controller(NamedTuple):
    user_id: int
    name: str
    page: str


def controller_of(device_id: int) -> Controller | None:
    current = Control.objects.filter(device_id=device_id, expires_at__gt=timezone.now())
    return next(
        (Controller(*row) for row in current.values_list("holder_id", "holder__username", "page")), None
    )


def require_access(device_id: int, caller: Caller) -> None:
    controller = controller_of(device_id)
    if controller is None:
        _require_no_other_holder(device_id, caller)
    # Working alone, the person and the agent are one user.
    elif not (caller.in_browser and caller.user_id == controller.user_id):
        raise _control_taken(controller)


@transaction.atomic
def acquire(device_id: int, caller: Caller) -> Lease:
    _require_no_other_holder(device_id, caller)
    return Lease.objects.create(device_id=device_id, holder_id=caller.user_id)


def take_control(device_id: int, caller: Caller, page: str) -> None:
    caller.require(Role.OPERATOR, to="take over")
    if not caller.in_browser:
        raise CommandError(Code.FORBIDDEN, "Only a person can take over.", "Sign in to the dashboard.")
    with transaction.atomic():
        controller = controller_of(device_id)
        if controller and controller.user_id != caller.user_id:
            raise _control_taken(controller)
        claim = {"holder_id": caller.user_id, "page": page, "expires_at": _next_lapse()}
        Control.objects.update_or_create(device_id=device_id, defaults=claim)
    announce_change()


def renew_control(page: str) -> None:
    """One that has lapsed stays so, since the agent may have gone on."""
    Control.objects.filter(page=page, expires_at__gt=timezone.now()).update(expires_at=_next_lapse())


def hand_back(device_id: int, caller: Caller, page: str | None = None) -> None:
    """With `page`, only if it was taken there."""
    held = Control.objects.filter(device_id=device_id, holder_id=caller.user_id)
    if caller.in_browser and (held.filter(page=page) if page else held).delete()[0]:
        announce_change()


def _next_lapse() -> datetime:
    return timezone.now() + CONTROL_LAPSES_AFTER


def _control_taken(controller: Controller) -> CommandError:
    return CommandError(
        Code.CONTROL_TAKEN,
        f"{controller.name} has taken over this device in the dashboard.",
        "Reads still work. Try again when they hand it back, after a new snapshot.",
        holder=controller.name,
        retryable=True,
    )


def _require_no_other_holder(device_id: int, caller: Caller) -> None:
    for user_id, name in Lease.objects.filter(device_id=device_id).values_list(
        "holder_id", "holder__username"
    ):
        if user_id != caller.user_id:
            raise CommandError(
                Code.DEVICE_BUSY,
                f"{name} has a session on this device.",
                "Use another device, or ask them to stop their session.",
                holder=name,
            )
