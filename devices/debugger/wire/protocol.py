"""The numbers of the Java Debug Wire Protocol that this client uses."""

from enum import Enum, IntEnum

HANDSHAKE = b"JDWP-Handshake"


class Op(Enum):
    """A command set, and a command in it."""

    VERSION = 1, 1
    CLASSES_BY_SIGNATURE = 1, 2
    ALL_CLASSES = 1, 3
    ALL_THREADS = 1, 4
    DISPOSE = 1, 6
    ID_SIZES = 1, 7
    SUSPEND_ALL = 1, 8
    RESUME_ALL = 1, 9
    CAPABILITIES = 1, 17
    SIGNATURE = 2, 1
    FIELDS = 2, 4
    METHODS = 2, 5
    STATIC_VALUES = 2, 6
    SOURCE_FILE = 2, 7
    SOURCE_DEBUG_EXTENSION = 2, 12
    CONSTANT_POOL = 2, 18
    SUPERCLASS = 3, 1
    LINE_TABLE = 6, 1
    VARIABLE_TABLE = 6, 2
    TYPE_OF = 9, 1
    FIELD_VALUES = 9, 2
    INVOKE = 9, 6
    STRING_VALUE = 10, 1
    THREAD_NAME = 11, 1
    SUSPEND = 11, 2
    RESUME = 11, 3
    THREAD_STATUS = 11, 4
    FRAMES = 11, 6
    FRAME_COUNT = 11, 7
    ARRAY_LENGTH = 13, 1
    ARRAY_VALUES = 13, 2
    SET_REQUEST = 15, 1
    CLEAR_REQUEST = 15, 2
    LOCAL_VALUES = 16, 1
    THIS = 16, 3
    EVENTS = 64, 100


class Kind(IntEnum):
    STEP = 1
    BREAKPOINT = 2
    EXCEPTION = 4
    THREAD_START = 6
    THREAD_DEATH = 7
    CLASS_PREPARE = 8
    CLASS_UNLOAD = 9
    VM_START = 90
    VM_DEATH = 99


class Suspends(IntEnum):
    NOTHING = 0
    THREAD = 1
    ALL = 2


class Modifier(IntEnum):
    COUNT = 1
    CLASS_MATCH = 5
    CLASS_EXCLUDE = 6
    LOCATION = 7
    EXCEPTION = 8
    STEP = 10
    SOURCE_NAME = 12


class Depth(IntEnum):
    INTO = 0
    OVER = 1
    OUT = 2


class Fault(IntEnum):
    """Some are here only to be named in a `RefusedError`."""

    INVALID_THREAD = 10
    THREAD_NOT_SUSPENDED = 13
    INVALID_OBJECT = 20
    INVALID_CLASS = 21
    CLASS_NOT_PREPARED = 22
    INVALID_FRAME = 30
    OPAQUE_FRAME = 32
    TYPE_MISMATCH = 34
    INVALID_SLOT = 35
    NOT_IMPLEMENTED = 99
    ABSENT_INFORMATION = 101
    VM_DEAD = 112
    ALREADY_INVOKING = 502
    NATIVE_METHOD = 511


class WireError(Exception):
    """Anything that keeps a request from its answer."""


class MalformedError(WireError):
    """The bytes are not JDWP."""


class OversizeError(WireError):
    """One answer was too large to keep. The connection goes on."""


class ClosedError(WireError):
    """The connection has ended."""


class SilenceError(WireError):
    """No answer came in time."""


class RefusedError(WireError):
    """The VM answered with an error code."""

    def __init__(self, code: int) -> None:
        super().__init__(next((fault.name for fault in Fault if fault == code), f"error {code}"))
        self.code = code
