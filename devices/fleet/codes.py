from agentweb.core.errors import ErrorCode


class WorkCode(ErrorCode):
    CANCELLED = 409, "The work was cancelled, and was stopped.", True
    WORK_ACTIVE = 409, "The same work is already running on the device."
    WORK_NOT_ACTIVE = 404, "No such work is running."
    INVALID_ARTIFACT_NAME = 400, "The file's name is not a bare one."
