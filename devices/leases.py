"""Who may send input to a device."""

from django.db import transaction

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from devices.models import Lease


def require_access(device_id: int, caller: Caller) -> None:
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


@transaction.atomic
def acquire(device_id: int, caller: Caller) -> Lease:
    require_access(device_id, caller)
    return Lease.objects.create(device_id=device_id, holder_id=caller.user_id)
