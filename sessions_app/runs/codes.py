from agentweb.core.errors import ErrorCode


class ReplayCode(ErrorCode):
    TEXT_REQUIRED = 400, "A replay needs text that was masked when it was recorded."
    REPLAY_DIVERGED = 200, "A replayed step did not end as it did when it was recorded."
