from agentweb.core.errors import ErrorCode


class EmulatorCode(ErrorCode):
    NOT_EMULATOR = 400, "The serial is not `emulator-PORT`."
    SDK_TOOL_NOT_FOUND = 400, "The Android SDK's emulator is not installed.", True
    AVD_NOT_FOUND = 400, "No virtual device has this name."
    EMULATOR_COMMAND = 400, "The emulator failed to list its virtual devices, or to stop.", True
    EMULATOR_LAUNCH_FAILED = 400, "The emulator ended, or did not boot in time.", True
    CONSOLE_CONNECT = 400, "The emulator's console does not answer.", True
    CONSOLE_AUTH = 400, "The emulator's console refused the token, or there is none.", True
    SNAPSHOT_FAILED = 400, "The emulator did not save or load the snapshot."
    INVALID_EMULATOR_PORT = 400, "The port is not an even one from 5554 to 5584, or is taken."
    INVALID_SNAPSHOT_NAME = 400, "The name is not 1 to 128 letters, digits, dots, dashes and underscores."
