"""A device's log, made safe to store."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from agentweb.core.calls import Deadline
from devices.fleet.phone import Phone
from devices.logcat.log_tail import end_of_log, read_log
from traces.masking import secrets_of
from traces.masking.secrets import LOG_LASTS_S
from traces.models import Step, Trace

_WITHHELD = "--------- earlier lines are left out: they may repeat a secret that this worker does not know"

# The log's last entry when this process took over a device whose earlier secrets it does not know.
_last_unsafe_line: dict[int, str | None] = {}


def note_what_cannot_be_masked(phone: Phone, deadline: Deadline) -> None:
    """A worker that has lost its home has lost the secrets, while the device's log still has their echoes."""
    if phone.device.pk not in _last_unsafe_line:
        known_since = datetime.fromtimestamp(secrets_of(phone.device.pk).memory.since, UTC)
        forgotten = Step.objects.filter(
            trace__device=phone.device,
            typed_secret=True,
            finished_at__range=(timezone.now() - timedelta(seconds=LOG_LASTS_S), known_since),
        )
        unsafe = read_log(phone.link, deadline, 1) if forgotten.exists() else []
        _last_unsafe_line[phone.device.pk] = unsafe[-1] if unsafe else None


def note_start_of_log(trace: Trace, phone: Phone, deadline: Deadline) -> None:
    """What the device logged before a session is other people's."""
    if not trace.log_since:
        trace.log_since = end_of_log(phone.link, deadline, phone.device.sdk)
        trace.save(update_fields=["log_since"])


def masked_log(phone: Phone, deadline: Deadline, since: str | None = None, most: int = 0) -> list[str]:
    note_what_cannot_be_masked(phone, deadline)
    lines = read_log(phone.link, deadline, since)[-most:]
    if (unsafe := _last_unsafe_line[phone.device.pk]) in lines:
        lines = [_WITHHELD, *lines[len(lines) - lines[::-1].index(unsafe or "") :]]
    return list(map(secrets_of(phone.device.pk).mask_log_line, lines))
