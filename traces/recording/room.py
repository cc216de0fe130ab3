"""Whether this worker can record, for its commands and for `health`."""

from contextlib import suppress

from django.conf import settings

from agentweb.core import reserve
from agentweb.core.errors import Code, CommandError
from traces.recording import backlog

LOOK_EVERY_S = 1.0
_REPORT_LASTS_S = 10


def fault() -> str | None:
    if short := reserve.shortage(settings.HOME, settings.MIN_FREE_MB << 20):
        return short
    return "The database takes no steps, as when its disk is full." if backlog.is_stuck() else None


def require() -> None:
    backlog.try_now()
    if why := fault():
        raise refusal(why)


def refusal(why: str) -> CommandError:
    return CommandError(
        Code.SERVICE_UNAVAILABLE,
        f"The input was not sent, since it could not be recorded. {why}",
        "Send it again when there is room. `agentweb gc --keep-days N` removes older history.",
    )


def watch(worker_name: str) -> None:
    """Puts the reserve back when there is room, and tells a team's web processes when there is none."""
    if not (why := fault()):
        with suppress(OSError):
            reserve.renew(settings.HOME)
    if settings.TEAM:
        from redis import RedisError

        from agentweb.core.shared_redis import client

        # Not through the database, which may be what is full.
        with suppress(RedisError):
            client().set(_key(worker_name), why or "", ex=_REPORT_LASTS_S)


def faults_of(worker_names: list[str]) -> list[str]:
    """For a web process."""
    if not settings.TEAM:
        return [f"Input is refused, since it cannot be recorded. {why}"] if (why := fault()) else []
    from redis import RedisError

    from agentweb.core.shared_redis import client

    try:
        reports = client().mget([_key(name) for name in worker_names]) if worker_names else []
    except RedisError:
        return ["Redis does not answer."]
    return [
        f"The worker {name} refuses input, since it cannot record it. {why.decode()}"
        for name, why in zip(worker_names, reports, strict=True)
        if isinstance(why, bytes) and why
    ]


def _key(worker_name: str) -> str:
    return f"recording-fault.{worker_name}"
