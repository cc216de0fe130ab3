"""The VM as a whole: its threads, their frames, and the events that it is asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from devices.debugger.vm.heap import Heap
from devices.debugger.vm.types import Types, Variable
from devices.debugger.wire.codec import Location, Value, Writer
from devices.debugger.wire.connection import Answer, Connection
from devices.debugger.wire.protocol import Depth, Fault, Kind, Modifier, Op, RefusedError, Suspends

_RUNNING = 1
_BY_LINE = 1
# Places in the VM's list of capabilities.
_CAN_GET_DEBUG_EXTENSION, _CAN_GET_CONSTANT_POOL = 12, 19
_UNREADABLE_SLOT = (Fault.INVALID_SLOT, Fault.TYPE_MISMATCH, Fault.OPAQUE_FRAME, Fault.ABSENT_INFORMATION)


class Thread(NamedTuple):
    id: int
    name: str
    is_running: bool
    is_suspended: bool


class Frame(NamedTuple):
    thread: int
    id: int
    location: Location


class Request(NamedTuple):
    kind: int
    id: int


class Machine:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.types = Types(connection)
        self.heap = Heap(self.types)
        asked = connection.send(Op.VERSION), connection.send(Op.CAPABILITIES)
        version = asked[0].read()
        version.string(), version.raw(8)
        self.version, self.name = version.string(), version.string()
        listed = asked[1].read_if_known()
        capabilities = listed.raw(32) if listed else bytes(32)
        self.gives_debug_extensions = bool(capabilities[_CAN_GET_DEBUG_EXTENSION])
        self.gives_constant_pools = bool(capabilities[_CAN_GET_CONSTANT_POOL])

    def _about(self, op: Op, thread: int) -> Answer:
        return self.connection.send(op, self.connection.writer().object(thread))

    # Threads

    def threads(self) -> list[Thread]:
        reader = self.connection.ask(Op.ALL_THREADS)
        asked = [
            (each, self._about(Op.THREAD_NAME, each), self._about(Op.THREAD_STATUS, each))
            for each in reader.repeated(reader.object)
        ]
        # A thread may end in between.
        answers = ((each, name.read_if_known(), status.read_if_known()) for each, name, status in asked)
        return [
            Thread(each, name.string(), status.int32() == _RUNNING, bool(status.int32()))
            for each, name, status in answers
            if name and status
        ]

    def ask_name(self, thread: int) -> Answer:
        return self._about(Op.THREAD_NAME, thread)

    def is_daemon(self, thread: int) -> bool:
        """JDWP does not say, so it is read from the Thread object. Java 19 moved it into a holder."""
        target = Value("t", thread)
        try:
            if holder := self.heap.inherited(target, "java.lang.Thread", "holder"):
                return not holder.is_null and bool(self.heap.named_values(holder)["daemon"].data)
            flag = self.heap.inherited(target, "java.lang.Thread", "daemon")
        except RefusedError:
            return False
        return bool(flag and flag.data)

    def suspend(self, thread: int) -> None:
        self._about(Op.SUSPEND, thread).read()

    def resume(self, thread: int) -> Answer:
        return self._about(Op.RESUME, thread)

    # Frames

    def frame_count(self, thread: int) -> int:
        return self._about(Op.FRAME_COUNT, thread).read().int32()

    def frames(self, thread: int, count: int, start: int = 0) -> list[Frame]:
        """From the top. Asking for more than there are is an error."""
        reader = self.connection.ask(
            Op.FRAMES, self.connection.writer().object(thread).int32(start).int32(count)
        )
        return reader.repeated(lambda: Frame(thread, reader.frame(), reader.location()))

    def this(self, frame: Frame) -> Value | None:
        asked = self.connection.writer().object(frame.thread).frame(frame.id)
        reader = self.connection.send(Op.THIS, asked).read_if_known()
        value = reader.value() if reader else None
        return None if value is None or value.is_null else value

    def local_values(self, frame: Frame, variables: Sequence[Variable]) -> list[Value | None]:
        """Each by itself, since ART refuses a whole request for one register that it cannot read."""
        asked = []
        for variable in variables:
            fields = self.connection.writer().object(frame.thread).frame(frame.id).int32(1)
            fields.int32(variable.slot).byte(ord(variable.signature[0]))
            asked.append(self.connection.send(Op.LOCAL_VALUES, fields))
        return [_local_value(answer) for answer in asked]

    # Requests for events. Each suspends only the thread that it happens on.

    def _request(self, kind: Kind, *modifiers: Writer) -> Request:
        fields = self.connection.writer().byte(kind).byte(Suspends.THREAD).int32(len(modifiers))
        for modifier in modifiers:
            fields.raw(modifier.body)
        return Request(kind, self.connection.ask(Op.SET_REQUEST, fields).int32())

    def _modifier(self, kind: Modifier) -> Writer:
        return self.connection.writer().byte(kind)

    def _excluding(self, prefixes: Sequence[str]) -> list[Writer]:
        return [self._modifier(Modifier.CLASS_EXCLUDE).string(f"{prefix}*") for prefix in prefixes]

    def break_at(self, location: Location) -> Request:
        return self._request(Kind.BREAKPOINT, self._modifier(Modifier.LOCATION).location(location))

    def break_on_exception(self, type_id: int, *, caught: bool, uncaught: bool) -> Request:
        """For a class and its subclasses, or with 0 for all."""
        only = self._modifier(Modifier.EXCEPTION).type(type_id).byte(caught).byte(uncaught)
        return self._request(Kind.EXCEPTION, only)

    def await_class(self, pattern: str) -> Request:
        """The pattern may begin or end with `*`."""
        return self._request(Kind.CLASS_PREPARE, self._modifier(Modifier.CLASS_MATCH).string(pattern))

    def await_classes_outside(self, prefixes: Sequence[str]) -> Request:
        return self._request(Kind.CLASS_PREPARE, *self._excluding(prefixes))

    def await_source(self, file_name: str, outside: Sequence[str]) -> Request | None:
        """OpenJDK's agent has this filter whatever its capabilities say, so only trying tells."""
        from_file = self._modifier(Modifier.SOURCE_NAME).string(file_name)
        try:
            return self._request(Kind.CLASS_PREPARE, *self._excluding(outside), from_file)
        except RefusedError:
            return None

    def step(self, thread: int, depth: Depth, skipped_prefixes: Sequence[str]) -> Request:
        step = self._modifier(Modifier.STEP).object(thread).int32(_BY_LINE).int32(depth)
        once = self._modifier(Modifier.COUNT).int32(1)
        return self._request(Kind.STEP, step, *self._excluding(skipped_prefixes), once)

    def cancel(self, *requests: Request) -> None:
        asked = [
            self.connection.send(Op.CLEAR_REQUEST, self.connection.writer().byte(kind).int32(request_id))
            for kind, request_id in requests
        ]
        for answer in asked:
            answer.read()


def _local_value(answer: Answer) -> Value | None:
    try:
        reader = answer.read()
    except RefusedError as refusal:
        if refusal.code in _UNREADABLE_SLOT:
            return None
        raise
    reader.int32()
    return reader.value()
