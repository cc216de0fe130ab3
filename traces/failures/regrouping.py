"""Keeps a crash with the failure that release 0.1 filed it under, and so with its comments and status."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction

from traces.failures import signatures
from traces.models import Bundle, Failure


def take_over_earlier_failure(crash: Mapping[str, Any], signature: str) -> None:
    """No migration can do this, since the stacks that were stored then are cut short."""
    earlier = Failure.objects.filter(signature=signatures.by_top_frames(crash)).first()
    if earlier and signatures.continues(crash, earlier.title):
        # The crash may have a failure of its own already.
        with suppress(IntegrityError), transaction.atomic():
            Failure.objects.filter(pk=earlier.pk, signature=earlier.signature).update(signature=signature)


def signature_here(bundle: Bundle, given: str) -> str:
    """For an imported bundle, whose failure may be here under the other kind of signature."""
    if bundle.kind != Bundle.Kind.CRASH or not bundle.crashes:
        return given
    crash = bundle.crashes[0]
    current = signatures.of_crash(crash)
    if given == current:
        take_over_earlier_failure(crash, current)
    is_known = given == signatures.by_top_frames(crash) and Failure.objects.filter(signature=current).exists()
    return current if is_known else given
