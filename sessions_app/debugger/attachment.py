"""A debugger that is attached in a session, and what the rest of the product hears of it."""

import secrets
import threading
import time

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.schema import Hit, Output
from devices.adb.stalls import Stall
from devices.debugger import attaching
from devices.debugger.debugger import Debugger
from devices.debugger.errors import DebugCode, explained
from devices.debugger.journal import Json
from devices.debugger.show.text import bare, stop_lines
from devices.debugger.source.mapping import Mapping
from devices.debugger.wire.protocol import WireError
from devices.fleet.calls import DeviceCall
from sessions_app.debugger.publishing import Publisher
from sessions_app.session.live import LiveSession
from traces.masking import secrets_of

_LISTENER = "debugger"
# A View runs its click listener just after the touch has been acknowledged, so a hit can follow the answer.
_HIT_AFTER_INPUT_S = 0.3
_POST_MORTEM_S = 5.0


class Attachment(Listener[DeviceCall]):
    """It stays in its session after the app has ended, so that the last events can be read."""

    def __init__(self, session: LiveSession, process: attaching.Process) -> None:
        self.id = secrets.token_hex(4)
        self.process = process
        # Rises whenever a thread stops or goes on.
        self.moves = 0
        self._session = session
        self._phone = session.phone
        self._ending: Json | None = None
        self._ending_is_known = threading.Event()
        self._has_told_of_ending = False

    def open(self, deadline: Deadline, mapping: Mapping | None, *, keep_suspended: bool) -> None:
        self.keep_suspended = keep_suspended
        connection = attaching.connect(self._phone, deadline, self.process)
        self.publisher = Publisher(self._session)
        try:
            self.debugger = Debugger(connection, mapping, self)
            self.debugger.start(keep_suspended=keep_suspended)
        except Exception as fault:
            connection.close()
            self.publisher.close()
            self._phone.stalls.end(self.id)
            raise explained(fault) if isinstance(fault, WireError) else fault from None
        self._session.listeners[_LISTENER] = self
        self._session.packages.add(self.process.package)
        self._phone.before_shut_down.append(self.close)
        self.publisher.touch()

    @property
    def ending(self) -> Json | None:
        """The event that says why the connection has ended, if it has."""
        if self.debugger.connection.ending:
            self._ending_is_known.wait(_POST_MORTEM_S)
            return self._ending or {"reason": "app_killed", "detail": "The connection has ended."}
        return None

    # As the debugger's listener

    def happened(self, event: Json) -> None:
        self.publisher.note(event)

    def changed(self) -> None:
        self.moves += 1
        place = self.debugger.holds.main_place
        # An app's other processes draw nothing, as a rule.
        if place and self.process.name == self.process.package:
            self._phone.stalls.begin(self.id, Stall(self.process.package, lambda: self._refusal(place)))
        else:
            self._phone.stalls.end(self.id)
        self.publisher.touch()

    def ended(self, why: WireError) -> None:
        kind, reason, detail = attaching.cause_of_end(self._phone, self.process, why)
        if reason == "app_crashed":
            detail = secrets_of(self._phone.device.pk).past.mask(detail)
        self._ending = self.debugger.journal.add(kind, reason=reason, detail=detail)
        self._ending_is_known.set()

    def _refusal(self, place: str) -> CommandError:
        return CommandError(
            DebugCode.APP_SUSPENDED,
            f"The main thread of {self.process.package} is stopped at {bare(place)}, "
            "so its screen cannot be read or touched.",
            f"Run `agentweb debug resume --session {self._session.id}`. `ui screenshot` works meanwhile.",
            package=self.process.package,
            location=place,
            session_id=self._session.id,
        )

    # As a listener of the session's commands

    def conclude(self, call: DeviceCall, output: Output) -> None:
        is_debug_command = call.job.command.name.startswith("debug")
        if is_debug_command and not output.warning:
            output.warn(self.debugger.anr_warning)
        if call.input_is_unfinished:
            output.warn("The app stopped before it had finished with this input. It does so when resumed.")
        if call.job.wants_news and not (call.caller.in_browser or output.document()):
            self._add_hit(call, output)
            if self._ending and not self._has_told_of_ending and not is_debug_command:
                output.warn(f"The debugger is disconnected ({self._ending['reason']}).")
            self._has_told_of_ending = self._ending is not None

    def _add_hit(self, call: DeviceCall, output: Output) -> None:
        debugger = self.debugger
        may_follow = (
            call.last_input_at and debugger.binder.can_stop_the_app and not debugger.connection.ending
        )
        wait_s = call.last_input_at + _HIT_AFTER_INPUT_S - time.monotonic() if may_follow else 0
        stop = debugger.journal.take_unreported_stop(max(0.0, wait_s))
        if stop and not stop["resumed"] and not getattr(output, "shows_stops", False):
            output.hit = Hit.of(stop, stop_lines(stop))

    def close(self) -> None:
        if self._session.listeners.get(_LISTENER) is self:
            del self._session.listeners[_LISTENER]
            self._phone.before_shut_down.remove(self.close)
        self._ending_is_known.set()
        self.debugger.detach()
        self.publisher.close()


def attachment_of(session: LiveSession) -> Attachment | None:
    found = session.listeners.get(_LISTENER)
    return found if isinstance(found, Attachment) else None
