from agentweb.core.errors import ErrorCode


class SessionCode(ErrorCode):
    LEASE_LOST = 410, "The session was closed, because its lease lapsed or was released.", True
    APP_CRASHED = (
        409,
        "The app crashed or stopped responding, which stops a batch and the input that was next.",
    )
