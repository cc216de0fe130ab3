from agentweb.core.errors import ErrorCode


class SetupCode(ErrorCode):
    INVALID_URI = 400, "The link is not `scheme:rest` without spaces."
    INVALID_INTENT = 400, "The intent is empty, or its action, component or an extra is malformed."
    INVALID_PACKAGE_SCOPE = 400, "The scope is not all, system or third-party."
    INVALID_PERMISSION = 400, "The permission is malformed, or is not one that the app can be granted."
    INVALID_STATE = 400, "The setting cannot have this value."
    INVALID_ORIENTATION = 400, "The orientation is unknown."
