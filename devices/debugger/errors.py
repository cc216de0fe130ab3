"""The debugger's error codes."""

from agentweb.core.errors import CommandError, ErrorCode
from devices.debugger.wire.protocol import Fault, OversizeError, RefusedError, SilenceError, WireError


class DebugCode(ErrorCode):
    APP_NOT_DEBUGGABLE = 400, "The app is running, and takes no debugger."
    MULTIPLE_DEBUGGABLE_PROCESSES = 400, "The app has several debuggable processes, and none is the main one."
    ALREADY_ATTACHED = 400, "This session, or another debugger, is already attached."
    DEBUG_NOT_ATTACHED = 400, "The session has no debugger attached."
    DEBUG_OBSERVE_APP_UNAVAILABLE = 400, "`debug observe` could not tell which app is in front.", True
    VM_DISCONNECTED = 400, "The debugged process has ended, or its device is gone.", True
    VM_UNRESPONSIVE = 504, "The debugged process did not answer the debugger.", True
    VM_REFUSED = 502, "The VM refused a request of the debugger.", True
    APP_SUSPENDED = 409, "The debugger holds the main thread of the app on the screen.", True

    NOT_SUSPENDED = 400, "The thread is running, so it has no stack or variables to read."
    STEP_TIMEOUT = 200, "The step did not end in time. The thread runs on."
    OBJECT_COLLECTED = 400, "The object's handle has expired, or the object is gone."
    CLASS_NOT_FOUND = 400, "No loaded class has this name."
    BREAKPOINT_INVALID_LINE = 400, "The line has no code."
    UNKNOWN_BREAKPOINT = 404, "No breakpoint has this id."
    UNKNOWN_THREAD = 404, "No thread has this name, or several have."
    UNKNOWN_VARIABLE = 404, "The frame has no such variable, or the object no such field or entry."
    EVAL_UNSUPPORTED = 400, "The expression would call a method or change a value."
    EVAL_FAILED = 400, "The expression met a null, or values that cannot be compared."

    INVALID_BREAKPOINT_ID = 400, "A breakpoint's id is not positive."
    INVALID_CLASS_PATTERN = 400, "The class, pattern or file name is malformed."
    INVALID_CONDITION = 400, "The condition cannot be parsed."
    INVALID_DATETIME_FORMAT = 400, "The time is not epoch milliseconds, ISO 8601 or such as `5m ago`."
    INVALID_DEPTH = 400, "The depth is not 1, 2 or 3."
    INVALID_EXCEPTION_BREAKPOINT = 400, "The exception breakpoint could never be hit."
    INVALID_EXPRESSION = 400, "The expression or log message cannot be parsed."
    INVALID_FRAME_INDEX = 400, "The stack has no such frame."
    INVALID_LIMIT = 400, "A limit is out of range."
    INVALID_LINE = 400, "The line is missing, given twice or not positive."
    INVALID_MAPPING = 400, "The file is not an R8 or ProGuard mapping."
    INVALID_MAPPING_PATH = 400, "The mapping's path is empty."
    INVALID_MAX_FRAMES = 400, "The number of frames is out of range."
    INVALID_MAX_THREADS = 400, "The number of threads is out of range."
    INVALID_SINCE_TIMESTAMP = 400, "The time is out of range."
    INVALID_STACK_CAPTURE = 400, "Only a logpoint captures a stack."
    INVALID_STACK_MAX_FRAMES = 400, "The number of frames to capture is out of range."
    INVALID_STEP_TIMEOUT = 400, "The step's timeout is out of range."
    INVALID_THREAD = 400, "The thread's name is empty."
    INVALID_VARIABLE_PATH = 400, "The path cannot be parsed."


def explained(fault: WireError) -> CommandError:
    if isinstance(fault, SilenceError):
        return CommandError(
            DebugCode.VM_UNRESPONSIVE,
            f"The app does not answer the debugger: {fault}.",
            "Android freezes an app in the background: bring it to the front. Or `agentweb debug detach`.",
        )
    if isinstance(fault, OversizeError):
        return CommandError(DebugCode.VM_REFUSED, "A value is over 16 MiB.", "Look at a smaller one.")
    if not isinstance(fault, RefusedError):
        return CommandError(
            DebugCode.VM_DISCONNECTED,
            f"The debugger lost the app: {fault}.",
            "`agentweb debug status` says why. Start the app if it has ended, and attach again.",
        )
    if fault.code == Fault.INVALID_OBJECT:
        return CommandError(DebugCode.OBJECT_COLLECTED, "The object is gone.", "Start again from a variable.")
    if fault.code in (Fault.THREAD_NOT_SUSPENDED, Fault.INVALID_FRAME):
        return CommandError(
            DebugCode.NOT_SUSPENDED, "The thread has run on.", "See `agentweb debug threads`."
        )
    return CommandError(
        DebugCode.VM_REFUSED, f"The VM refused the request: {fault}.", "See `agentweb debug status`."
    )


def message_of(fault: CommandError | WireError) -> str:
    return (fault if isinstance(fault, CommandError) else explained(fault)).message
