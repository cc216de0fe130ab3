"""Limits the guessing of passwords. The count is in the database, so all web processes share it."""

import math
from datetime import timedelta

from django.db.models import DateTimeField, ExpressionWrapper, Q
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from agentweb.accounts.codes import AccountCode
from agentweb.accounts.models import SignInAttempt
from agentweb.core.errors import CommandError
from agentweb.core.wording import counted

WINDOW = timedelta(minutes=15)
_MOST_FOR_A_NAME_FROM_ONE_ADDRESS = 5
# Higher, or anyone could lock a colleague out from elsewhere with five tries.
_MOST_FOR_A_NAME = 25
_MOST_FROM_AN_ADDRESS = 50


def begin(name: str, address: str) -> None:
    """It counts as failed until `forgive`. Being counted first, guesses in parallel gain nothing."""
    SignInAttempt.objects.filter(at__lt=ExpressionWrapper(Now() - WINDOW, DateTimeField())).delete()
    attempt = SignInAttempt.objects.create(name_hash=_hashed(name), address=address)
    by_name, by_address = Q(name_hash=attempt.name_hash), Q(address=address)
    for same, most in (
        (by_name & by_address, _MOST_FOR_A_NAME_FROM_ONE_ADDRESS),
        (by_name, _MOST_FOR_A_NAME),
        (by_address, _MOST_FROM_AN_ADDRESS),
    ):
        if one_too_many := SignInAttempt.objects.filter(same).order_by("-pk")[most:].first():
            attempt.delete()
            minutes = max(1, math.ceil((one_too_many.at + WINDOW - attempt.at) / timedelta(minutes=1)))
            raise CommandError(
                AccountCode.TOO_MANY_SIGN_INS,
                "Too many attempts have failed.",
                f"Try again in {counted(minutes, 'minute')}, or ask an admin for a reset link.",
            )


def forgive(name: str, address: str) -> None:
    SignInAttempt.objects.filter(name_hash=_hashed(name), address=address).delete()


def forgive_everywhere(name: str) -> None:
    SignInAttempt.objects.filter(name_hash=_hashed(name)).delete()


def _hashed(name: str) -> str:
    return salted_hmac("agentweb.sign-in", name.encode(errors="replace"), algorithm="sha256").hexdigest()
