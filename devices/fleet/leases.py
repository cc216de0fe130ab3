"""Who may send input to a device: whoever has taken it over, or else whoever has its sessions.

Every time here is the database's, so the hosts' clocks need not agree.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Expression, Q, QuerySet
from django.db.models.functions import Now

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller, Role
from devices.fleet.phone import announce_change
from devices.models import Control, Device, Lease

# How long a takeover outlives its last renewal.
CONTROL_LAPSES_AFTER = timedelta(seconds=8)
# How long a device stays set aside for a session that never opens, as when its worker dies.
_CLAIM_LAPSES_AFTER = timedelta(seconds=60)
_LONGEST_RENEWAL_INTERVAL_S = 10.0

# When each user's leases on each device were last renewed, so that few commands pay for a write.
_renewed_at: dict[tuple[int, int], float] = {}


class Controller(NamedTuple):
    user_id: int
    name: str
    page: str


@dataclass(frozen=True)
class Hold:
    """All of one user's leases on a device."""

    user_id: int
    name: str
    since: datetime
    lapses_at: datetime

    def __str__(self) -> str:
        return f"{self.name} until {moment_text(self.lapses_at)}"


def moment_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def duration_text(duration: timedelta) -> str:
    seconds = max(0, round(duration.total_seconds()))
    if seconds < 120:
        return f"{seconds} s"
    return f"{seconds // 60} min" if seconds < 2 * 3600 else f"{seconds // 3600} h"


def holds_on(device_ids: Iterable[int]) -> dict[int, Hold]:
    """Who holds each of these devices. Lapsed leases do not count."""
    rows = Lease.objects.filter(device_id__in=list(device_ids), expires_at__gt=Now())
    columns = "device_id", "holder_id", "holder__username", "acquired_at", "expires_at"
    holds: dict[int, Hold] = {}
    for device_id, user_id, name, since, lapses_at in rows.order_by("-pk").values_list(*columns):
        last = max(lapses_at, holds[device_id].lapses_at) if device_id in holds else lapses_at
        holds[device_id] = Hold(user_id, name, since, last)
    return holds


def controllers_of(device_ids: Iterable[int]) -> dict[int, Controller]:
    current = Control.objects.filter(device_id__in=list(device_ids), expires_at__gt=Now())
    rows = current.values_list("device_id", "holder_id", "holder__username", "page")
    return {device_id: Controller(user_id, name, page) for device_id, user_id, name, page in rows}


def controller_of(device_id: int) -> Controller | None:
    return controllers_of([device_id]).get(device_id)


def has_taken_over(device_id: int, caller: Caller) -> bool:
    controller = controller_of(device_id) if caller.in_browser else None
    return controller is not None and controller.user_id == caller.user_id


def require_access(device_id: int, caller: Caller) -> None:
    """Raises unless the caller may send input to the device. It costs one query, unless it refuses."""
    with connection.cursor() as cursor:
        cursor.execute(*_access_query(device_id))
        rows = cursor.fetchall()
    if any(is_controlled for is_controlled, _, _, _ in rows):
        # Working alone, the person and the agent are one user.
        if not (caller.in_browser and caller.user_id == rows[0][1]):
            _require_no_controller(device_id)
            _require_no_holder(device_id, but=caller)
    elif any(is_held and holder != caller.user_id for _, _, is_held, holder in rows):
        _require_no_holder(device_id, but=caller)
    if any(holder == caller.user_id for *_, holder in rows):
        renew(device_id, caller.user_id)


@lru_cache(maxsize=4096)
def _access_query(device_id: int) -> tuple[str, Any]:
    """The SQL is cached, since building it takes far longer than running it."""
    rows = Device.objects.filter(pk=device_id).annotate(
        is_controlled=Q(control__expires_at__gt=Now()), is_held=Q(leases__expires_at__gt=Now())
    )
    columns = "is_controlled", "control__holder_id", "is_held", "leases__holder_id"
    return rows.values_list(*columns).query.sql_with_params()


def require_no_other_holder(device_id: int, caller: Caller) -> None:
    """Raises if another user has the device. Unlike `require_access`, it allows the caller's own takeover."""
    _require_no_controller(device_id, but=caller)
    _require_no_holder(device_id, but=caller)


def renewal_interval_s() -> float:
    return min(_LONGEST_RENEWAL_INTERVAL_S, float(settings.LEASE_IDLE_S) / 10)


def renew(device_id: int, user_id: int) -> None:
    """Extends a user's leases, lapsed ones too: those exist only while nobody else has taken the device."""
    if time.monotonic() - _renewed_at.get((device_id, user_id), float("-inf")) >= renewal_interval_s():
        own = Lease.objects.filter(device_id=device_id, holder_id=user_id, claim="")
        own.update(expires_at=_next_lapse())
        _renewed_at[device_id, user_id] = time.monotonic()


def lapse(held: QuerySet[Lease], after: timedelta | None) -> None:
    """Sets when leases lapse unless they are used. None is after the usual time."""
    held.update(expires_at=_next_lapse() if after is None else Now() + after)


def lock(device_id: int) -> None:
    """Until the transaction ends, nobody else acquires, renews or takes over."""
    # `no_key` leaves others free to add rows that refer to these.
    list(Device.objects.select_for_update(no_key=True).filter(pk=device_id).values_list("pk"))
    list(Lease.objects.select_for_update().filter(device_id=device_id).order_by("pk").values_list("pk"))


def make_way(device_id: int, caller: Caller, *, unshared: bool) -> QuerySet[Lease]:
    """Refuses a busy device, or returns the lapsed leases that must end before `grant`. Call `lock` first."""
    sharer = None if unshared else caller
    _require_no_controller(device_id, but=sharer)
    _require_no_holder(device_id, but=sharer)
    others = Lease.objects.filter(device_id=device_id)
    return others if unshared else others.exclude(holder_id=caller.user_id)


def grant(device_id: int, caller: Caller, claim: str = "") -> Lease:
    """Creates a lease. With `claim`, it only sets the device aside for that request."""
    lapses_at = Now() + _CLAIM_LAPSES_AFTER if claim else _next_lapse()
    return Lease.objects.create(
        device_id=device_id, holder_id=caller.user_id, claim=claim, expires_at=lapses_at
    )


def drop_claim(claim: str) -> None:
    if Lease.objects.filter(claim=claim).delete()[0]:
        announce_change()


def take_control(device_id: int, caller: Caller, page: str) -> None:
    """Only an admin takes over from another user's session."""
    caller.require(Role.OPERATOR, to="take over")
    if not caller.in_browser:
        raise CommandError(Code.FORBIDDEN, "Only a person can take over.", "Sign in to the dashboard.")
    with transaction.atomic():
        lock(device_id)
        _require_no_controller(device_id, but=caller)
        if caller.role < Role.ADMIN:
            _require_no_holder(device_id, but=caller)
        claim = {"holder_id": caller.user_id, "page": page, "expires_at": Now() + CONTROL_LAPSES_AFTER}
        Control.objects.update_or_create(device_id=device_id, defaults=claim)
    announce_change()


def renew_control(page: str) -> None:
    """Extends a takeover. One that has lapsed is not revived, since the agent may have gone on."""
    Control.objects.filter(page=page, expires_at__gt=Now()).update(expires_at=Now() + CONTROL_LAPSES_AFTER)


def hand_back(device_id: int, caller: Caller, page: str | None = None) -> None:
    """Ends a takeover. With `page`, only one that was begun on that page."""
    held = Control.objects.filter(device_id=device_id, holder_id=caller.user_id)
    if caller.in_browser and (held.filter(page=page) if page else held).delete()[0]:
        announce_change()


def _next_lapse() -> Expression:
    return Now() + timedelta(seconds=settings.LEASE_IDLE_S + renewal_interval_s())


def _require_no_controller(device_id: int, but: Caller | None = None) -> None:
    controller = controller_of(device_id)
    if controller and not (but and but.user_id == controller.user_id):
        raise CommandError(
            Code.CONTROL_TAKEN,
            f"{controller.name} has taken over this device in the dashboard.",
            "Reads still work. Try again when they hand it back, after a new snapshot.",
            holder=controller.name,
            retryable=True,
        )


def _require_no_holder(device_id: int, but: Caller | None) -> None:
    hold = holds_on([device_id]).get(device_id)
    if hold and not (but and but.user_id == hold.user_id):
        raise CommandError(
            Code.DEVICE_BUSY,
            f"This device is held by {hold}, and each command of theirs extends that.",
            "Take another with `agentweb session start --free`, or add --wait to wait for one.",
            holder=hold.name,
            since=hold.since.isoformat(),
            lapses_at=hold.lapses_at.isoformat(),
        )
