from agentweb.core.errors import ErrorCode


class ArchiveCode(ErrorCode):
    TRACE_INVALID = 400, "The file is not a trace archive, is damaged, or is from a newer release."
    REMOVED = 410, "What the page showed was removed by `gc`."
    UNSUPPORTED_TRACE_FORMAT = 400, "A trace cannot be exported in this format."
