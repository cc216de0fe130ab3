"""The error codes of apps, files and settings."""

from agentweb.core.errors import ErrorCode
from agentweb.core.schema import quoted


class DeviceCode(ErrorCode):
    PERMISSION = 403, "The device does not allow this without root."
    SYSTEM_COMMAND_FAILED = 500, "The device refused a change, or did not make it."
    INSTALL_FAILED = 400, "The device refused an app, or does not have it afterwards."
    INVALID_APK = 400, "The files are not one app's APKs."
    INVALID_URI = 400, "The link is not `scheme:rest` without spaces."
    INVALID_INTENT = 400, "The intent is empty, or its action or component is malformed."
    INVALID_PACKAGE_SCOPE = 400, "The scope is not all, system or third-party."
    INVALID_PERMISSION = 400, "The permission is malformed, or is not one that the app can be granted."
    INVALID_STATE = 400, "The setting cannot have this value."
    INVALID_ORIENTATION = 400, "The orientation is unknown."
    INVALID_PATH = 400, "The path on the device is malformed, or names the wrong kind of thing."


def what_it_said(output: str) -> str:
    """A command's complaint, on one line and without its Java stack."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if not line.startswith(("at ", "Exception occurred"))]
    return quoted(" ".join(telling)[:300]) if telling else "nothing"
