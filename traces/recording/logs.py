"""A device's log, made safe to store."""

from datetime import timedelta

from django.utils import timezone

from agentweb.core.calls import Deadline
from devices.fleet.phone import Phone
from devices.logcat.log_tail import last_lines, read_log
from traces.masking import secrets_of
from traces.models import Step

_PROCESS_STARTED_AT = timezone.now()
# A log is a ring of a few megabytes, which an idle device takes days to fill.
_LOG_LASTS = timedelta(days=7)
_WITHHELD = "--------- earlier lines are left out: they may repeat a secret that was typed before a restart"

# The log's last entry when this process took over a device on which secrets had been typed.
_last_unsafe_line: dict[int, str | None] = {}


def note_what_cannot_be_masked(phone: Phone, deadline: Deadline) -> None:
    """A restart forgets the secrets, while the device's log still has their echoes."""
    if phone.device.pk not in _last_unsafe_line:
        forgotten = Step.objects.filter(
            trace__device=phone.device,
            typed_secret=True,
            finished_at__range=(_PROCESS_STARTED_AT - _LOG_LASTS, _PROCESS_STARTED_AT),
        )
        unsafe = last_lines(phone.link, deadline) if forgotten.exists() else []
        _last_unsafe_line[phone.device.pk] = unsafe[-1] if unsafe else None


def masked_log(phone: Phone, deadline: Deadline, since: str | int | None = None) -> list[str]:
    note_what_cannot_be_masked(phone, deadline)
    lines = read_log(phone.link, deadline, since)
    if (unsafe := _last_unsafe_line[phone.device.pk]) in lines:
        lines = [_WITHHELD, *lines[len(lines) - lines[::-1].index(unsafe or "") :]]
    return list(map(secrets_of(phone.device.pk).mask_log_line, lines))
