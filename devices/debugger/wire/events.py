"""What the VM reports by itself."""

from dataclasses import dataclass

from devices.debugger.wire.codec import NULL, Location, Reader, Value
from devices.debugger.wire.protocol import Kind, MalformedError

NOWHERE = Location(0, 0, 0, 0)


@dataclass(frozen=True, slots=True)
class Event:
    kind: int
    request_id: int
    thread: int = 0
    location: Location = NOWHERE
    exception: Value = NULL
    catch_location: Location = NOWHERE
    type_tag: int = 0
    type_id: int = 0
    signature: str = ""


@dataclass(frozen=True, slots=True)
class EventSet:
    """Events of one thread at one moment. However many they are, they suspend it once."""

    suspends: int
    events: list[Event]

    @property
    def thread(self) -> int:
        return next((event.thread for event in self.events if event.thread), 0)


def read_events(reader: Reader) -> EventSet:
    return EventSet(reader.byte(), reader.repeated(lambda: _read_event(reader)))


def _read_event(reader: Reader) -> Event:
    kind, request_id = reader.byte(), reader.int32()
    match kind:
        case Kind.STEP | Kind.BREAKPOINT:
            return Event(kind, request_id, reader.object(), reader.location())
        case Kind.EXCEPTION:
            return Event(
                kind, request_id, reader.object(), reader.location(), reader.value(), reader.location()
            )
        case Kind.CLASS_PREPARE:
            thread, tag, type_id, signature = reader.object(), reader.byte(), reader.type(), reader.string()
            reader.int32()
            return Event(kind, request_id, thread, type_tag=tag, type_id=type_id, signature=signature)
        case Kind.VM_START | Kind.THREAD_START | Kind.THREAD_DEATH:
            return Event(kind, request_id, reader.object())
        case Kind.CLASS_UNLOAD:
            return Event(kind, request_id, signature=reader.string())
        case Kind.VM_DEATH:
            return Event(kind, request_id)
    raise MalformedError(f"an event has the kind {kind}, which was not asked for")
