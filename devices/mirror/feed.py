"""One device's capture, for as long as some web process says that it has viewers."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection

from agentweb.core import events
from agentweb.core.errors import Code, CommandError
from devices.fleet.feed import Feed
from devices.fleet.phone import Phone
from devices.mirror.display import DisplayReader
from devices.mirror.jpeg import JpegSource
from devices.mirror.scrcpy import release
from devices.mirror.scrcpy.control import Control
from devices.mirror.scrcpy.video import VideoSource
from devices.mirror.source import Frame, Source

logger = logging.getLogger(__name__)

# A web process renews its interest at this rate, so the interest of one that died lapses.
RENEW_EVERY_S = 2.0
_MISSED_RENEWALS = 3.5
# A page that reloads finds the capture still running.
_LINGER_S = 1.0
_TICK_S = 0.25
_RETRY_S = 1.0
# A rotation or a secure window changes the picture, so a still screen is asked about less often.
_DISPLAY_AGE_S = 0.75
_STILL_DISPLAY_AGE_S = 3.0
# An agent's commands come in bursts, and so does a person's input.
_AGENT_BUSY_FOR_S = 0.5
_PERSON_BUSY_FOR_S = 2.0
# A frame may be published this long after its capture.
_FRAME_LAG_S = 1.0

# The users who may see the picture now, or None for everybody.
Audience = Callable[[], list[int] | None]

_SECURE = "The app blocks screen capture with a secure window. Input still works."
CONNECTING = {"state": "connecting", "path": None, "reason": "", "geometry": None, "only_for": None}
_INTERNAL = "The mirror failed. Report this with daemon.log."
_NO_DECODER = (
    "A browser that is watching cannot decode H.264. That needs WebCodecs, on localhost or over HTTPS."
)


@dataclass(frozen=True)
class Choice:
    """The scrcpy server to run, or None for JPEG, and why."""

    server: release.Server | None
    reason: str


class MirrorFeed(Feed):
    topic = "mirror"

    def __init__(self, phone: Phone) -> None:
        super().__init__(phone)
        self.display = DisplayReader(phone)
        self._without_decoder: set[str] = set()
        # Viewers who have left. They keep the capture running for a moment.
        self._lingering: set[str] = set()
        self._retired = False
        self._source: Source | None = None
        self._choice = Choice(None, "")
        self._chosen_for_decoders = False
        self._scrcpy_fault = ""
        self._wants_key_frame = False
        self._sequence = 0
        self._agent_busy_until = self._person_busy_until = 0.0
        self._last_frame_at: float | None = None
        self._audience: Audience = list
        self._only_for: list[int] | None = None
        self._private_until = 0.0
        self._status: dict[str, Any] = CONNECTING
        phone.before_shut_down.append(self._retire)

    @property
    def control(self) -> Control | None:
        """scrcpy's control socket, while that path is in use."""
        source = self._source
        return source.control if isinstance(source, VideoSource) else None

    def watch(self, channel: str, audience: Audience, *, decodes_h264: bool, needs_key_frame: bool) -> None:
        with self.lock:
            self._audience = audience
            # Those who have left have no say in the path.
            while self._lingering:
                self.viewers.pop(self._lingering.pop(), None)
            self._without_decoder = (self._without_decoder & self.viewers.keys()) - {channel}
            if not decodes_h264:
                self._without_decoder.add(channel)
            self.renew(channel, _MISSED_RENEWALS * RENEW_EVERY_S)
            # A capture that has yet to begin starts with a key frame anyway.
            self._wants_key_frame |= needs_key_frame and self._last_frame_at is not None
            events.send(channel, {"type": "mirror.status", **self._status})
        self.wake()

    def unwatch(self, channel: str) -> None:
        with self.lock:
            if channel in self.viewers:
                self._lingering.add(channel)
                self.renew(channel, _LINGER_S)

    def note_person(self) -> None:
        self._person_busy_until = time.monotonic() + _PERSON_BUSY_FOR_S

    def _gives_way(self) -> bool:
        """Painting competes with an agent on the same machine. A person's own input comes first."""
        now = time.monotonic()
        if self.phone.lane.is_busy:
            self._agent_busy_until = now + _AGENT_BUSY_FOR_S
        return self._person_busy_until < now < self._agent_busy_until

    def _retire(self) -> None:
        self._retired = True
        self.wake()
        if thread := self.thread:
            thread.join(timeout=3)

    @property
    def wanted(self) -> bool:
        return super().wanted and not self._retired

    def failed(self, error: CommandError) -> float:
        if is_offline := error.code is Code.DEVICE_OFFLINE:
            self._scrcpy_fault = ""
        reason = _INTERNAL if error.code is Code.INTERNAL else f"{error.message} {error.remediation}"
        self._report("offline" if is_offline else "error", reason)
        return _TICK_S if is_offline else _RETRY_S

    def ended(self) -> None:
        self._scrcpy_fault = ""
        self._report("connecting", "")

    def _all_decode_h264(self) -> bool:
        with self.lock:
            return self._without_decoder.isdisjoint(self.viewers)

    def _choose(self) -> Choice:
        self._chosen_for_decoders = self._all_decode_h264()
        found = release.find(settings.HOME)
        if isinstance(found, str):
            return Choice(None, found)
        if not self._chosen_for_decoders:
            return Choice(None, _NO_DECODER)
        if self._scrcpy_fault:
            return Choice(None, self._scrcpy_fault)
        return Choice(found, f"Streaming from scrcpy {found.version}.")

    def follow(self) -> None:
        """Runs one source until nobody watches, another path is due, or it fails."""
        self.display.read()
        self._choice = self._choose()
        source: Source
        if server := self._choice.server:
            source = VideoSource(self.phone, server, self.display, self._publish)
        else:
            source = JpegSource(self.phone, self.display, self._publish)
        self._source = source
        ended: Future[None] = Future()
        thread = threading.Thread(target=self._run_source, args=[source, ended], name="capture", daemon=True)
        thread.start()
        try:
            self._supervise(source, ended)
            failure = ended.exception() if ended.done() else None
        finally:
            self._source = None
            source.stop()
            thread.join()
            self._last_frame_at, self._wants_key_frame = None, False
        if failure and server:
            cause = failure.message if isinstance(failure, CommandError) else "Its stream cannot be read."
            self._scrcpy_fault = f"scrcpy failed. {cause} It is tried again when the mirror is next opened."
        elif failure:
            raise failure

    def _run_source(self, source: Source, ended: Future[None]) -> None:
        try:
            source.run()
            ended.set_result(None)
        except Exception as fault:
            if not isinstance(fault, CommandError):
                logger.exception("Capturing %s failed", self.phone.serial)
            ended.set_exception(fault)
        finally:
            self.wake()
            connection.close()

    def _supervise(self, source: Source, ended: Future[None]) -> None:
        while True:
            self.doze(_TICK_S)
            if ended.done() or not self.wanted:
                return
            self.phone.link.require_online()
            if self._wants_key_frame:
                self._wants_key_frame = False
                source.request_key_frame()
            # A viewer who cannot decode the stream has no picture until the path changes.
            if self._display_is_old() or self._all_decode_h264() != self._chosen_for_decoders:
                self.display.read()
                choice = self._choose()
                if choice.server != self._choice.server:
                    return
                self._choice = choice
            self._report_picture()

    def _display_is_old(self) -> bool:
        display = self.display.latest
        may_differ = display.windows.secure or (self._last_frame_at or 0) > display.read_at
        return time.monotonic() - display.read_at > (_DISPLAY_AGE_S if may_differ else _STILL_DISPLAY_AGE_S)

    def _publish(self, frame: Frame) -> None:
        with self.lock:
            # Counted even when it is withheld: the gap tells a relay that later frames cannot be decoded.
            self._sequence += 1
            self._last_frame_at = time.monotonic()
            self._report_picture()
            if self._status["state"] == "live":
                self._broadcast(
                    {
                        "type": "mirror.frame",
                        "sequence": self._sequence,
                        "codec": frame.codec,
                        "is_key": frame.is_key,
                        "geometry": list(frame.geometry),
                        "gives_way": self._gives_way(),
                        "only_for": self._only_for,
                        "data": frame.data,
                    }
                )

    def _choose_audience(self) -> None:
        users, now = self._audience(), time.monotonic()
        if users is not None:
            self._private_until = now + _FRAME_LAG_S
        if users != self._only_for and (users is not None or now > self._private_until):
            # Whoever may see the picture from now on has none to start from.
            self._wants_key_frame |= self._only_for is not None
            self._only_for = users

    def _report_picture(self) -> None:
        with self.lock:
            self._choose_audience()
            if self.display.latest.windows.secure:
                self._report("secure", _SECURE)
            elif self._last_frame_at is not None:
                self._wants_key_frame |= self._status["state"] == "secure"
                self._report("live", self._choice.reason)

    def _report(self, state: str, reason: str) -> None:
        path = ("h264" if self._choice.server else "jpeg") if state in ("live", "secure") else None
        # With no picture to carry it, the page still needs the size for its wireframe and for touches.
        geometry = list(self.display.latest.geometry) if state == "secure" else None
        status = {
            "state": state,
            "path": path,
            "reason": reason,
            "geometry": geometry,
            "only_for": self._only_for,
        }
        with self.lock:
            if status != self._status:
                self._status = status
                self._broadcast({"type": "mirror.status", **status})

    def _broadcast(self, message: dict[str, Any]) -> None:
        for channel in self.viewers:
            events.send(channel, message)


_feeds: dict[Phone, MirrorFeed] = {}
_feeds_lock = threading.Lock()


def feed_of(phone: Phone) -> MirrorFeed:
    with _feeds_lock:
        if phone not in _feeds:
            _feeds[phone] = MirrorFeed(phone)
        return _feeds[phone]
