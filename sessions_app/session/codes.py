from agentweb.core.errors import ErrorCode


class SessionCode(ErrorCode):
    LEASE_LOST = 410, "The session was closed, because its lease lapsed or was released.", True
