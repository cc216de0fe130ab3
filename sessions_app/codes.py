from agentweb.core.errors import ErrorCode


class SharingCode(ErrorCode):
    """Of leases and retries."""

    LEASE_LOST = 410, "The session was closed, because its lease lapsed or was released.", True
    KEY_REUSED = 422, "The Idempotency-Key was used for another request."
    STILL_RUNNING = 409, "The first request with this Idempotency-Key has not been answered yet.", True
    REPLY_NOT_KEPT = 410, "The request has run, and its reply was too large to keep for a retry.", True
