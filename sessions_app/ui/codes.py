from agentweb.core.errors import ErrorCode


class ArtifactCode(ErrorCode):
    NO_SNAPSHOT = 400, "The session has no snapshot to save."
    INVALID_LOG_LEVEL = 400, "The log level is unknown."
    INVALID_LOG_TYPE = 400, "The log type is unknown."
    CONFLICTING_LOG_FILTERS = 400, "The log level and the log type differ."
