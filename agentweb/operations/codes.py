from agentweb.core.errors import ErrorCode


class OperationsCode(ErrorCode):
    BUCKET_UNAVAILABLE = 503, "The S3 bucket could not be reached, or refused the request.", True
    BACKUP_FAILED = 500, "No backup was written."
    INVALID_BACKUP = 400, "The file is not a backup, is damaged, or comes from a newer release."
    RESTORE_REFUSED = 409, "The server is running, or already holds data that a restore would overwrite."
    RESTORE_FAILED = 500, "The database or the disk failed during a restore, which was undone."
    NOT_READY = 503, "The server or worker of this home is not running, or cannot serve."
