"""Masks a comment before it is stored."""

from django.conf import settings

from agentweb.core.permissions import Caller
from traces.masking import Masker
from traces.masking.everywhere import EveryWorker
from traces.masking.lookalikes import possible_secrets
from traces.models import Step, Trace


def masked_comment(text: str, trace: Trace, caller: Caller) -> str:
    # By what comes back masked, a viewer could test guesses. An operator can read the screen anyway.
    since = None if caller.can_operate else (trace.parent or trace).started_at.timestamp()
    workers = EveryWorker(lookalikes_since=since)
    masked = workers.mask(lambda masker: masker.mask(text))
    is_away = settings.TEAM and trace.device and trace.device.worker.name not in workers.answering
    if is_away and Step.objects.filter(trace_id=trace.root_id, typed_secret=True).exists():
        return Masker(possible_secrets).mask(masked)
    return masked
