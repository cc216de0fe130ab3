"""A command that carries a person's input. It is worth sending only for a moment."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field

from agentweb.core import clock
from agentweb.core.calls import Deadline, Job, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import RestOnly
from devices.fleet.calls import DeviceCall
from devices.fleet.lookup import route_to
from devices.mirror import live
from devices.mirror.feed import feed_of
from devices.models import Device

# Later than this, the screen that the person acted on may be gone.
FRESH_FOR_S = 2.0
_ANSWER_S = 10.0
_ADMIT_EVERY_S = 0.25

_routes: dict[int, Route] = {}


class DeviceIdInput(RoutedInput):
    device_id: Annotated[int, Field(ge=1, lt=2**63)]
    """The number in the address of the device's page."""

    async def locate(self, job: Job) -> Route:
        return await route_of(self.device_id)


class PersonInput(DeviceIdInput):
    made_at: Annotated[float | None, RestOnly()] = None
    """When the person acted, in seconds since 1970. Input is dropped 2 seconds after that."""
    gesture_id: Annotated[str | None, Field(max_length=32), RestOnly()] = None
    """Set by the mirror's websocket, which then supplies the rest of the gesture."""

    def patience_s(self) -> float:
        return live.LONGEST_GESTURE_S if self.gesture_id else 0.0


async def route_of(device_id: int) -> Route:
    """A device never changes its worker or its serial, so each is looked up once."""
    if device_id not in _routes:
        device = await in_thread(Device.objects.select_related("worker").filter(pk=device_id).first)
        if device is None:
            raise CommandError(
                Code.DEVICE_OFFLINE,
                f"There is no device {device_id}.",
                "Choose one from the list of devices.",
            )
        _routes[device_id] = route_to(device)
    return _routes[device_id]


class PersonCall(DeviceCall):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.args, PersonInput)
        assert self._turn is not None
        self.feed = feed_of(self.phone)
        self._gesture_id = job.args.gesture_id
        self._mailbox = live.mailbox_of(self._gesture_id) if self._gesture_id else None
        made_at = job.args.made_at
        self._made_at = clock.now() if made_at is None else min(clock.now(), clock.to_local(made_at))
        self._fresh_until = self._made_at + FRESH_FOR_S
        self._turn.deadline = Deadline(min(self._fresh_until, job.deadline.at))

    @contextmanager
    def turn(self) -> Iterator[None]:
        assert self._turn is not None
        try:
            self._require_fresh()
            with super().turn():
                self._turn.deadline = self.deadline
                yield
        finally:
            # Input that came too late has a place in the lane too.
            self._turn.leave()
            if self._gesture_id:
                live.discard(self._gesture_id)

    def pieces(self) -> Iterator[live.Piece]:
        """The rest of the gesture, as it happens. It ends early if the caller loses the device."""
        admitted_at = time.monotonic()
        for piece in self._mailbox.read(self.deadline) if self._mailbox else ():
            self._fresh_until = min(self._made_at + piece.after_ms / 1000, clock.now()) + FRESH_FOR_S
            if time.monotonic() - admitted_at > _ADMIT_EVERY_S:
                self.admit()
                admitted_at = time.monotonic()
            yield piece

    @property
    def has_backlog(self) -> bool:
        return self._mailbox is not None and not self._mailbox.pieces.empty()

    def sending(self) -> None:
        """Called just before each input leaves."""
        self.deadline.check()
        self._require_fresh()
        self._announce_input()
        self._count_input()
        self.phone.expect_motion()
        self.feed.note_person()

    def send(self, method: str, *params: Any) -> Any:
        return self.phone.automation.send(method, list(params), Deadline.after(_ANSWER_S), self.sending)

    def _require_fresh(self) -> None:
        if clock.now() > self._fresh_until:
            raise CommandError(
                Code.DEADLINE,
                f"The input was dropped, because it was more than {FRESH_FOR_S:.0f} seconds old.",
                "The device or the connection is slow. Look at the screen, then try again.",
            )
