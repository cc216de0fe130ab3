"""A person's input in the mirror, and a device's thumbnail."""

import base64
from contextlib import suppress
from itertools import chain
from typing import Annotated, Any

from pydantic import Field

from agentweb.core.calls import Deadline, Job, Listener
from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Output, Positional, RestOnly, Typed, when_present
from agentweb.core.table import Where, command
from devices.adb.keycodes import parse_key
from devices.control.switches import SWITCHES
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from devices.mirror import thumbnails, touching, wheel
from devices.mirror.calls import DeviceIdInput, PersonCall, PersonInput
from devices.mirror.display import Geometry, Position
from devices.mirror.hands import hand_of
from sessions_app.mirror import privacy
from sessions_app.models import Session, SessionQuerySet
from sessions_app.session import setting_changes
from sessions_app.ui.commands.keys import NAMED_KEY
from sessions_app.ui.typed_passwords import Typing, before_key
from traces.recording.recorder import Observations, open_recorders, recorder_of

Side = Annotated[int, Field(ge=1, le=30_000)]
Offset = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
# What fits one of scrcpy's messages, at four bytes a character.
LONGEST_TEXT = 60_000
_LONG_PRESS_MS = 400
_TURN_S = 3.0
# Well within the time after which a person's input is dropped.
_TREE_S = 1.0


class WatchedInput(PersonInput):
    session_id: Annotated[str | None, Field(max_length=40), Flags("--session", "-s")] = None
    """The session that records it. Without one, every session that is open on the device."""


class RecordedCall(PersonCall):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.seen = Observations()
        self._listeners.append(_Recording())

    def tree_if_traced(self) -> Observation | None:
        """A tree is what turns a click into a selector. It delays the input, so only a trace pays for it."""
        device_id = self.phone.device.pk
        if any(each.started and each.trace.device_id == device_id for each in open_recorders()):
            with suppress(CommandError):
                return self.phone.observe(Deadline.after(_TREE_S))
        return None


class _Recording(Listener[RecordedCall]):
    """Records a person's input in the sessions that are open on the device."""

    def __init__(self) -> None:
        self._intended_in: list[int] | None = None

    def before_input(self, call: RecordedCall) -> None:
        if self._intended_in is None:
            self._intended_in = []
            for trace_id in _traces_for(call, Session.objects.all()):
                recorder_of(trace_id).intend(call)
                self._intended_in.append(trace_id)
        privacy.note_person(call.phone, call.caller.user_id)

    def before_handler(self, call: RecordedCall) -> None:
        if call.job.command.name in ("mirror touch", "mirror key", "mirror type"):
            call.seen.before = call.tree_if_traced()

    def record(self, call: RecordedCall, output: Output) -> None:
        # A stranger's refused click must not fail the holder's trace.
        own = Session.objects.filter(owner_id=call.caller.user_id)
        for trace_id in self._intended_in or _traces_for(call, own):
            recorder_of(trace_id).record(call, output, call.seen)


def _traces_for(call: RecordedCall, sessions: SessionQuerySet) -> list[int]:
    assert isinstance(call.job.args, WatchedInput)
    traces = dict(sessions.open().filter(device=call.phone.device).values_list("id", "trace_id"))
    watched = call.job.args.session_id
    return [traces[watched]] if watched and watched in traces else list(traces.values())


class Sent(Done):
    did: str
    """What was sent. Nothing checks what the app made of it: the person sees that."""
    points: list[Position] | None = when_present("Where a finger came down and, for a stroke, lifted.")

    def lines(self) -> list[str]:
        return [f"✓ Done: {self.did}"]

    def headline(self) -> str:
        return self.did

    def touches(self) -> list[Position]:
        return self.points or []

    def request_as_kept(self) -> dict[str, Any]:
        """A touch that may have been a key of a password has no points."""
        return dict(zip("xy", self.points[0], strict=True)) if self.points else {}


class PointInput(WatchedInput):
    # Typed, because a touch on the keyboard says which key it was.
    x: Annotated[Offset, Positional(), Typed()]
    """In the display's pixels."""
    y: Annotated[Offset, Positional(), Typed()]
    """In the display's pixels."""
    width: Side
    """The display's width in the picture that was touched."""
    height: Side
    """Its height."""
    rotation: Annotated[int, Field(ge=0, le=3)] = 0
    """Its rotation, in quarter turns."""

    def seen(self) -> Geometry:
        geometry = Geometry(self.width, self.height, self.rotation)
        if not geometry.holds(self.x, self.y):
            raise CommandError(
                Code.INVALID_REQUEST, "The point is outside the picture.", "Keep it within width and height."
            )
        return geometry


@command("mirror touch", "/mirror/touch", where=Where.LANE, changes_device=True)
def touch(call: RecordedCall, args: PointInput) -> Sent:
    """A person's touch in the mirror. An agent uses `action tap`, which checks its target."""
    with hand_of(call) as hand:
        stroke = touching.touch(call, hand, (args.x, args.y), args.seen())
    if stroke.is_secret:
        call.seen.after = call.tree_if_traced()
        return Sent(did="sent a touch to the keyboard or a secure window")
    start, end = "{},{}".format(*stroke.start), "{},{}".format(*stroke.end)
    if stroke.moved:
        return Sent(did=f"sent a swipe from {start} to {end}", points=[stroke.start, stroke.end])
    what = f"a touch of {stroke.held_ms} ms" if stroke.held_ms >= _LONG_PRESS_MS else "a tap"
    return Sent(did=f"sent {what} at {start}", points=[stroke.start])


class WheelInput(PointInput):
    by_x: Offset = 0
    """How far the content is to move right, in pixels."""
    by_y: Offset = 0
    """How far it is to move down."""


@command("mirror wheel", "/mirror/wheel", where=Where.LANE, changes_device=True)
def turn_wheel(call: RecordedCall, args: WheelInput) -> Sent:
    """A person's mouse wheel in the mirror. An agent uses `action scroll`."""
    with hand_of(call) as hand:
        wheel.scroll(call, hand, (args.x, args.y), (args.by_x, args.by_y), args.seen())
    return Sent(did=f"sent a scroll at {args.x},{args.y}", points=[(args.x, args.y)])


class KeyInput(WatchedInput):
    key: Annotated[str, Field(max_length=60), Positional(), Typed(), NAMED_KEY]
    """As for `action key`."""


@command("mirror key", "/mirror/key", where=Where.LANE, changes_device=True)
def press_key(call: RecordedCall, args: KeyInput) -> Sent:
    """A person's key in the mirror. An agent uses `action key`."""
    key_code, meta_state = parse_key(args.key)
    presses = 0
    with hand_of(call) as hand:
        for _ in chain([None], (piece for piece in call.pieces() if piece.is_repeat)):
            call.seen.typed_secret = before_key(call, key_code, meta_state)
            hand.press(key_code, meta_state)
            presses += 1
    call.seen.after = call.tree_if_traced()
    # A letter, a digit or a key's code may be part of a password.
    name = args.key.strip().lower()
    is_named = name.replace("_", "").isalpha() and len(name.rpartition("_")[2]) > 1
    times = f" {presses} times" if presses > 1 else ""
    return Sent(did=(f"sent the key {name}" if is_named else "sent a key") + times)


class TextInput(WatchedInput):
    text: Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT), Positional(), Typed()]
    """Any text."""


@command("mirror type", "/mirror/type", where=Where.LANE, changes_device=True)
def type_text(call: RecordedCall, args: TextInput) -> Sent:
    """A person's typing in the mirror. An agent uses `action type`, which reads the text back."""
    with hand_of(call) as hand:
        typing = Typing(call)
        call.seen.typed_secret = typing.is_password
        typing.will_send(args.text)
        warning = hand.type(args.text)
        for piece in call.pieces():
            if piece.text:
                typing.will_send(piece.text)
                warning = hand.type(piece.text) or warning
    call.seen.after = call.tree_if_traced()
    return Sent(did="sent text", warning=warning)


@command("mirror rotate", "/mirror/rotate", where=Where.LANE, changes_device=True)
def rotate(call: RecordedCall, args: WatchedInput) -> Sent:
    """Turn the display between portrait and landscape."""
    before = call.feed.display.read().geometry
    # Turning the display also locks it against the sensor.
    with suppress(CommandError):
        setting_changes.remember(call, "rotation", SWITCHES["rotation"].read(call))
    with hand_of(call) as hand:
        hand.rotate(before)
    if all(call.feed.display.read().geometry == before for _ in call.polls(_TURN_S)):
        raise CommandError(
            Code.ACTION_FAILED,
            "The display did not turn.",
            "The app in front may allow only one orientation.",
        )
    return Sent(did="turned the display")


class ThumbnailInput(DeviceIdInput):
    large: Annotated[bool, RestOnly()] = False
    """Up to 1,280 pixels long, in place of 480."""


class Thumbnail(Done):
    jpeg_base64: str

    def lines(self) -> list[str]:
        return [self.jpeg_base64]


@command("mirror thumbnail", "/mirror/thumbnail", where=Where.WORKER, role=Role.VIEWER, in_history=False)
def thumbnail(call: DeviceCall, args: ThumbnailInput) -> Thumbnail:
    """A small picture of the screen, at most 2 seconds old, as JPEG in base64."""
    side = thumbnails.LARGE_SIDE if args.large else thumbnails.SMALL_SIDE
    jpeg = privacy.picture_for(call.phone, call.caller.user_id, side)
    return Thumbnail(jpeg_base64=base64.b64encode(jpeg).decode())
