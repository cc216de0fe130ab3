"""A command in a session: its refs, its history, and news of the app's crashes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Protocol

from agentweb.core.calls import Job, Route
from agentweb.core.database import in_thread
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import CrashReport, Flags, Input, Output, Positional
from devices.calls import DeviceCall
from devices.lookup import route_to
from devices.phone import Observation
from sessions_app import lifecycle
from sessions_app.generations import Generations
from sessions_app.models import Session, page_of
from sessions_app.shown import keep_reply
from traces.recording import record


class SessionInput(Input):
    session_id: Annotated[str | None, Positional(), Flags("--session", "-s")] = None
    """The session. It may be left out when exactly one is open."""


class SessionOrDeviceInput(SessionInput):
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """A device, in place of a session."""


class Companion(Protocol):
    """Something that lasts as long as its session and has a say in each command, as a debugger does."""

    def admit(self, call: "SessionOrDeviceCall") -> None: ...

    def conclude(self, call: "SessionOrDeviceCall", output: Output) -> None: ...

    def close(self) -> None: ...


@dataclass
class LiveSession:
    """What the worker remembers of an open session between its commands."""

    id: str
    trace_id: int
    generations: Generations
    # Crashes are reported once each, and only for apps that this session has seen or launched.
    last_crash: int
    packages: set[str] = field(default_factory=set)
    is_open: bool = True
    companions: dict[str, Companion] = field(default_factory=dict)
    # Gives an obfuscated app's crash its original names.
    retrace: Callable[[CrashReport], CrashReport] = lambda report: report


_live: dict[str, LiveSession] = {}
# A session never changes its device, so the web process looks each one up once.
_routes: dict[str, Route] = {}
_MAX_ROUTES = 10_000


class SessionOrDeviceCall(DeviceCall):
    """For a command that takes a `SessionOrDeviceInput`."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session: LiveSession | None = None
        self._generation_named: int | None = None

    @classmethod
    async def locate(cls, args: Input) -> Route:
        assert isinstance(args, SessionOrDeviceInput)
        if args.serial and args.session_id:
            raise CommandError(
                Code.TARGET_REQUIRED, "Both a session and a device are named.", "Name only one."
            )
        if args.session_id:
            return await SessionCall.locate(args)
        by_device = bool(args.serial) or not await in_thread(Session.objects.open().exists)
        return await (DeviceCall if by_device else SessionCall).locate(args)

    def admit(self) -> None:
        if self.job.route.session_id and not self._session:
            self.enter(self.job.route.session_id)
        if self._session and not self._session.is_open:
            raise lifecycle.expired(self._session.id)
        super().admit()
        for companion in self._companions():
            companion.admit(self)

    def _companions(self) -> list[Companion]:
        return list(self._session.companions.values()) if self._session else []

    def enter(self, session_id: str) -> None:
        if session_id not in _live:
            trace_id = lifecycle.find_open(session_id).trace_id
            _live[session_id] = LiveSession(
                session_id, trace_id, Generations(session_id), self.phone.crashes.latest
            )
        self._session = _live[session_id]
        # A device that is away must not keep its session from being stopped.
        with suppress(CommandError):
            self.phone.crashes.ensure_following(self.deadline)

    def conclude(self, output: Output) -> None:
        super().conclude(output)
        for companion in self._companions():
            companion.conclude(self, output)
        if session := self._session:
            self._generation_named = getattr(output, "generation", None)
            # Each crash is reported once, so not to a person in the agent's place, nor with raw XML.
            if not self.caller.in_browser and not output.document():
                output.crashes = self._new_crashes(session)
            if output.error or output.crashes:
                output.url = page_of(session.id)
            if self.job.command.in_history:
                record(session.trace_id, self, output)

    def answered(self, body: bytes) -> None:
        if self._session and self._generation_named:
            keep_reply(self._session.id, self._generation_named, self.job.command.name, body)

    def _new_crashes(self, session: LiveSession) -> list[CrashReport]:
        # A native crash is logged twice, and only the later entry has the stack.
        reports = {}
        for number, crash in self.phone.crashes.since(session.last_crash):
            session.last_crash = number
            if crash.package in session.packages:
                reports[crash.kind, crash.package, crash.pid] = CrashReport(**crash.as_json())
        return [session.retrace(report) for report in reports.values()]


class SessionCall(SessionOrDeviceCall):
    """For a command that takes a `SessionInput`."""

    @classmethod
    async def locate(cls, args: Input) -> Route:
        assert isinstance(args, SessionInput)
        if args.session_id in _routes:
            return _routes[args.session_id]
        session = await in_thread(lifecycle.find_open, args.session_id)
        if len(_routes) >= _MAX_ROUTES:
            _routes.clear()
        _routes[session.id] = route_to(session.device, session.id)
        return _routes[session.id]

    @property
    def session(self) -> LiveSession:
        assert self._session is not None
        return self._session

    @property
    def generations(self) -> Generations:
        return self.session.generations

    def observe(self) -> Observation:
        seen = super().observe()
        if seen.screen.windows and seen.screen.windows.package:
            self.session.packages.add(seen.screen.windows.package)
        return seen

    def close(self) -> None:
        for companion in self._companions():
            companion.close()
        self.session.companions.clear()
        lifecycle.close_session(self.session.id)
        self.session.is_open = False
        del _live[self.session.id]
        self.phone.rest_if_unused()


class NewSessionCall(SessionCall):
    """For the command that opens one."""

    @classmethod
    async def locate(cls, args: Input) -> Route:
        return await DeviceCall.locate(args)
