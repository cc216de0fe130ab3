from agentweb.core.errors import ErrorCode


class LooksCode(ErrorCode):
    BASELINE_MISSING = 200, "There is no baseline for this name and this device's profile.", True
    BASELINE_DAMAGED = 200, "A baseline, or a file of accepted findings, cannot be read.", True
