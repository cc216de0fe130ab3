from agentweb.core.errors import ErrorCode


class SessionCode(ErrorCode):
    LEASE_LOST = 410, "The session was closed, because its lease lapsed or was released.", True
    SETTINGS_LOST = 409, "The session's settings were put back, as after an unplug or a restart.", True
    OCR_UNAVAILABLE = 400, "Words were to be read from the picture, and the `ocr` extra is missing.", True
    APP_CRASHED = (
        409,
        "The app crashed or stopped responding, which stops a batch and the input that was next.",
    )
