from agentweb.core.errors import ErrorCode


class InstallCode(ErrorCode):
    INSTALL_FAILED = 400, "The device refused an app, or does not have it afterwards."
    INVALID_APK = 400, "The files are not one app's APKs."
