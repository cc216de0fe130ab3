"""A command in a session, or on a device that may have one."""

from contextlib import suppress
from typing import Annotated, Any

from agentweb.core.calls import Job, Listener, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import CommandError
from agentweb.core.schema import Flags, Positional
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from devices.screen import Node
from sessions_app.session import foreign_refs, lease_keeper, lifecycle, locating, restoring
from sessions_app.session.bundling import Bundler
from sessions_app.session.crashes import SeenCrash
from sessions_app.session.generations import Generations
from sessions_app.session.incidents import FlowStep
from sessions_app.session.live import LiveSession, live_session
from sessions_app.session.observations import Observer
from sessions_app.session.painted_text import PaintedText
from sessions_app.session.recording import Recording, keep_artifact
from sessions_app.session.toasts import ToastReporter
from sessions_app.session.web_pages import PageReporter
from traces.history import tracing
from traces.masking import Secrets, secrets_of
from traces.models import Artifact, Bundle, Step
from traces.recording.logs import note_start_of_log, note_what_cannot_be_masked


class SessionInput(RoutedInput):
    session_id: Annotated[str | None, Positional(), Flags("--session", "-s")] = None
    """The session. It may be left out when you have exactly one open."""

    async def locate(self, job: Job) -> Route:
        return await locating.session_route(job, self.session_id)


class SessionOrDeviceInput(SessionInput):
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """A device, in place of a session."""

    async def locate(self, job: Job) -> Route:
        """A change to a device with one open session is a step of that session, however it was aimed."""
        route = await locating.session_or_device_route(job, self.session_id, self.serial)
        if job.command.changes_device and not route.session_id:
            return await in_thread(locating.through_only_session, route, job.caller)
        return route


class SessionCall(DeviceCall):
    """With a `SessionOrDeviceInput` it may have no session: ask `has_session`."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session: LiveSession | None = None
        self._session_listeners: list[Listener[DeviceCall]] = []
        self._restorer = restoring.Restorer()
        self._listeners.append(self._restorer)
        # Set by a flow. Any failure then makes a bundle, filed under that step.
        self.flow_step: FlowStep | None = None

    def enter(self, session_id: str) -> None:
        session = self._session = live_session(session_id, self.phone)
        self._observer = Observer(session, self.deadline)
        self.painted_text = PaintedText(self, session.generations, session.last_reading, self._observer.seen)
        self._recording = Recording(session, self._observer.seen)
        self._bundler = Bundler(session, self.job, self._recording, self.flow_step)
        toasts = ToastReporter(session, self._observer.seen)
        pages = PageReporter(session, self._observer.seen)
        # The bundler comes after the recording, since a bundle needs its step.
        self._session_listeners = [pages, self._recording, self._observer, self._bundler, toasts]
        self._restorer.is_in_flow = self.flow_step is not None
        lease_keeper.begin(session)
        # A device that is away must not keep its session from being stopped.
        with suppress(CommandError):
            session.crashes.ensure_watching(self.deadline)
            note_what_cannot_be_masked(self.phone, self.deadline)
            tracing.ensure_following(session.recorder, self.phone, self.deadline)
            note_start_of_log(session.recorder.trace, self.phone, self.deadline)

    def listeners(self) -> list[Listener[Any]]:
        held = self._session.listeners.values() if self._session else ()
        return [*self._listeners, *held, *self._session_listeners]

    def admit(self) -> None:
        if self.job.route.session_id and not self._session:
            # First, so that the refusal of another agent's ref is no step of this session.
            in_doubt = foreign_refs.last_generation_in_doubt(self.job)
            foreign_refs.refuse_up_to(in_doubt, self.job)
            self.enter(self.job.route.session_id)
            self.generations.skip_up_to(in_doubt)
        if self._session and not self._session.is_open:
            raise lifecycle.expired(self._session.id)
        super().admit()

    @property
    def has_session(self) -> bool:
        return self._session is not None

    @property
    def session(self) -> LiveSession:
        assert self._session is not None
        return self._session

    @property
    def generations(self) -> Generations:
        return self.session.generations

    @property
    def secrets(self) -> Secrets:
        """The device's, so a call without a session has them too."""
        return secrets_of(self.phone.device.pk)

    @property
    def step(self) -> Step | None:
        """Its row in the session's history, once it has one."""
        return self._recording.step if self._session else None

    @property
    def crashes_told(self) -> list[SeenCrash]:
        return self._bundler.told if self._session else []

    def observe(self) -> Observation:
        self.await_start()
        if not self._session:
            return super().observe()
        return self.painted_text.added_to(lambda: self._observer.observe(self))

    def keep_secret(self, text: str, into: Node | None = None) -> None:
        """From now on, this is masked in all that is stored or broadcast about the device."""
        self.secrets.add(text, into=into)
        self.note_secret()

    def note_secret(self) -> None:
        """Its step typed a secret, or a part of one."""
        if self._session:
            self._observer.seen.typed_secret = True

    def keep_artifact(self, file: str, name: str = "") -> Artifact:
        return keep_artifact(self, self._session, file, name)

    def record_crashes_so_far(self) -> None:
        """Call it before a trace ends, or a trace whose last tap crashed the app would count as passed."""
        self._bundler.file_crashes()

    def leave_turn(self) -> None:
        """For good, before slow work that sends the device no input."""
        if self._turn:
            self._turn.leave()

    def make_bundle(self) -> Bundle:
        bundle = self._bundler.begin_requested()
        # The rest is read from the device's log and disk, for which no other command need wait.
        self.leave_turn()
        self._bundler.finish_requested(bundle)
        return bundle

    def close(self) -> None:
        self._restorer.warning = restoring.end_session(self.phone, self.session.id)
        self.session.close()
        self.phone.rest_if_unused()
