"""Keeps what a run was asked to do, so that the dashboard can offer it again."""

import json
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidTag
from django.db import DatabaseError

from agentweb.core.permissions import Caller
from agentweb.core.sealing import seal, unseal
from sessions_app.flows.variables import Variables
from sessions_app.models import Run
from sessions_app.runs.driver import Driver
from sessions_app.runs.journal import announce

# The fields of a run's request that are sent again as they were.
OPTIONS = {
    *("includes", "files", "apk", "settings", "artifacts"),
    *("stop_on_failure", "timeout_ms", "retries", "reset_name", "clear_data"),
}
_MOST_CHARACTERS = 256 << 10


def request_of(driver: Driver, text: str, variables: Variables, options: dict[str, Any]) -> dict[str, Any]:
    """A secret variable is kept by its name alone, and a flow with a secret in its text not at all."""
    is_secret = driver.secrets.is_in
    values = {
        name: None if variables.is_secret(name) or is_secret(value) else value
        for name, value in variables.values.items()
    }
    request = {"text": text, "variables": values, "options": options}
    has_secret = any(map(is_secret, [text, *options["includes"].values()]))
    return {} if has_secret or len(json.dumps(request)) > _MOST_CHARACTERS else request


def keep(diagnostic_id: str, request: dict[str, Any]) -> None:
    # The run's verdict must not be lost for the sake of a button.
    with suppress(DatabaseError):
        Run.objects.filter(diagnostic_id=diagnostic_id, request="").update(request=seal(request))
        announce()


def may_repeat(caller: Caller, run: Run) -> bool:
    """A flow's text has what it types, which the other pages leave out."""
    return caller.can_operate and (caller.is_admin or run.actor_id == caller.user_id)


def kept_of(run: Run) -> dict[str, Any] | None:
    try:
        return (unseal(run.request) or None) if run.request else None
    except InvalidTag:
        # The server's secret key has been changed since.
        return None
