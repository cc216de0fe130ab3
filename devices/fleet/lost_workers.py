"""A team's web process watches the workers' heartbeats, and gives up on those that have stopped."""

import threading
import time
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from agentweb.core import clock, dispatch, reply_routing
from agentweb.core.errors import Code, CommandError
from agentweb.core.sealing import key_id
from devices.fleet.phone import announce_change
from devices.models import Device, Worker
from devices.states import remedy_for

# After an outage of the database every heartbeat is late. Its worker gets this long to reconnect.
_RECONNECT_S = 2.5
_LOST_DEVICES_SHOW_FOR = timedelta(hours=1)

_looking = threading.Lock()
_last_sweep_at = 0.0
_sweeping_since = 0.0


def look(**_: object) -> None:
    with _looking:
        asked_at = clock.shared_now()
        for worker in Worker.objects.all():
            dispatch.note_worker(worker.name, _why_unusable(worker))
            reply_routing.give_up_on(
                worker.name, sent_before=worker.began_at if worker.is_alive else asked_at
            )


def sweep() -> None:
    """Marks the workers whose heartbeat has lapsed as lost, with their devices. It runs every second."""
    global _last_sweep_at, _sweeping_since
    lapsed = Worker.objects.filter(is_alive=True).exclude(alive_until__gte=Now(), alive_until__isnull=False)
    found = list(lapsed)
    now = time.monotonic()
    if now - _last_sweep_at > _RECONNECT_S:
        _sweeping_since = now
    _last_sweep_at = now
    for worker in found if now - _sweeping_since > _RECONNECT_S else ():
        with transaction.atomic():
            if lapsed.filter(pk=worker.pk).update(is_alive=False):
                attached = worker.devices.exclude(state=Device.ABSENT)
                attached.update(state=Device.WORKER_LOST, changed_at=Now())
        announce_change()
    long_lost = Device.objects.filter(state=Device.WORKER_LOST, changed_at__lt=Now() - _LOST_DEVICES_SHOW_FOR)
    if long_lost.update(state=Device.ABSENT):
        announce_change()
    look()


def _why_unusable(worker: Worker) -> CommandError | None:
    if not worker.is_alive:
        message, remediation = "is not running", remedy_for(Device.WORKER_LOST) or ""
    elif worker.key_id != key_id():
        message = "has another secret key than this web process"
        remediation = "Give every process the same AGENTWEB_SECRET_KEY, or none."
    else:
        return None
    return CommandError(
        Code.WORKER_LOST, f"The worker {worker.name} {message}.", remediation, worker=worker.name
    )
