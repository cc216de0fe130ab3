from agentweb.core.errors import ErrorCode


class TraceCode(ErrorCode):
    TRACE_ACTIVE = 409, "The session already has an active trace."
    TRACE_NOT_ACTIVE = 404, "The session has no active trace."
    TRACE_NOT_FOUND = 404, "No trace, step, bundle or failure has this id. It may have been collected."
