from agentweb.core.errors import ErrorCode


class SpanCode(ErrorCode):
    SPAN_OWNER = 400, "No flow owns the span, or several do."
    INVALID_SPAN_PATTERN = 400, "The log pattern is malformed, captures no duration, or is too slow."
    NO_SPAN_LINE = 200, "A replay logged no new line for the span."
    LOG_UNREADABLE = 502, "The device's log ended, lost lines, or does not show what is written to it.", True
    BUILD_CHANGED = 409, "The app was installed again during the measurement.", True
    MEASUREMENT_NOT_FOUND = 404, "No measurement fits, or the two are of different spans."
    SLOWER = 200, "The candidate is slower than the baseline by more than was allowed."
    NOT_COMPARABLE = 200, "There are too few samples, or more than the build differs.", True
