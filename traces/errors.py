from agentweb.core.errors import ErrorCode


class TraceCode(ErrorCode):
    TRACE_ACTIVE = 409, "The session already has an active trace."
    TRACE_NOT_ACTIVE = 404, "The session has no active trace."
    TRACE_NOT_FOUND = 404, "No trace, step, bundle or failure has this id. It may have been collected."
    TRACE_INVALID = 400, "The file is not a trace archive, is damaged, or is from a newer release."
    UNSUPPORTED_TRACE_FORMAT = 400, "A trace cannot be exported in this format."
    TEXT_REQUIRED = 400, "A replay needs text that was masked when it was recorded."
    REPLAY_DIVERGED = 200, "A replayed step did not end as it did when it was recorded."
    NO_SNAPSHOT = 400, "The session has no snapshot to save."
    INVALID_LOG_LEVEL = 400, "The log level is unknown."
    INVALID_LOG_TYPE = 400, "The log type is unknown."
    CONFLICTING_LOG_FILTERS = 400, "The log level and the log type differ."
