from agentweb.core.errors import ErrorCode


class RetryCode(ErrorCode):
    KEY_REUSED = 422, "The Idempotency-Key was used for another request."
    STILL_RUNNING = 409, "The first request with this Idempotency-Key has not been answered yet.", True
    REPLY_NOT_KEPT = 410, "The request has run, and its reply was too large to keep for a retry.", True
