"""A command in a session: its refs, its history, and news of the app's crashes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Annotated

from agentweb.core.calls import Deadline, Job, Route
from agentweb.core.errors import CommandError
from agentweb.core.schema import ErrorReply, Flags, Input, Output, Positional, quoted
from agentweb.core.table import Where
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from sessions_app.session import incidents, lease_keeper, lifecycle, locating
from sessions_app.session.bundling import Bundler
from sessions_app.session.generations import Generations
from sessions_app.session.live import Companion, LiveSession, live_session
from sessions_app.session.observations import Witness
from sessions_app.session.snapshot_replies import keep_reply
from traces.history import tracing
from traces.masking import secrets_of
from traces.models import Artifact, Bundle, Step
from traces.recording import recorder
from traces.recording.logs import note_what_cannot_be_masked

_TOAST_S = 1.0


class SessionInput(Input):
    session_id: Annotated[str | None, Positional(), Flags("--session", "-s")] = None
    """The session. It may be left out when you have exactly one open."""


class SessionOrDeviceInput(SessionInput):
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """A device, in place of a session."""


class SessionOrDeviceCall(DeviceCall):
    """For a command that takes a `SessionOrDeviceInput`."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._session: LiveSession | None = None
        self._generation_named: int | None = None
        self._witness = Witness(self.phone, job.deadline)
        self._artifacts: dict[str, Artifact] = {}
        # Set by a flow. Any failure then makes a bundle, filed under that step.
        self.flow_step: incidents.FlowStep | None = None
        # Its row in the session's history, once it has one.
        self.step: Step | None = None

    @classmethod
    async def locate(cls, job: Job) -> Route:
        args = job.args
        assert isinstance(args, SessionOrDeviceInput)
        return await locating.session_or_device_route(job, args.session_id, args.serial)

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
        self._session = live_session(session_id, self.phone)
        lease_keeper.begin(self._session)
        # A device that is away must not keep its session from being stopped.
        with suppress(CommandError):
            self.phone.crashes.ensure_following(self.deadline)
            note_what_cannot_be_masked(self.phone, self.deadline)
            tracing.ensure_following(self._session.recorder, self.phone, self.deadline)

    @contextmanager
    def running(self) -> Iterator[None]:
        with super().running():
            if self._session and self._session.recorder.started:
                self._session.recorder.catch_up_on_log()
            if self._takes_frames and self.job.command.changes_device:
                self._witness.frame_before()
            failure = None
            try:
                yield
            except CommandError as refusal:
                failure = ErrorReply.of(refusal)
                raise
            finally:
                # Still in its turn, so no other input comes before these pictures.
                has_looked = self._witness.seen.after or self.job.command.is_check
                if self._takes_frames and (self.inputs_sent or has_looked):
                    self._witness.frame_after(self.inputs_sent)
                if self._session:
                    self._bundler.look(failure or self.outcome, self.flow_step)

    @cached_property
    def _bundler(self) -> Bundler:
        assert self._session is not None
        return Bundler(self._session, self.job, self._witness.seen)

    @property
    def _takes_frames(self) -> bool:
        is_traced = bool(self._session and self._session.recorder.started)
        return is_traced and self.job.command.where is Where.LANE

    def observe(self) -> Observation:
        seen = (not self.inputs_sent and self._witness.fresh_look()) or super().observe()
        self.phone.automation.collect_toast(self.deadline)
        may_act = self.job.command.changes_device
        return self._witness.saw(seen, inputs_sent=self.inputs_sent, may_act=may_act)

    def keep_secret(self, text: str) -> None:
        """From now on, this is masked in all that is stored or broadcast about the device."""
        secrets_of(self.phone.device.pk).add(text)
        self._witness.seen.typed_secret = True
        if self._session:
            self._session.has_typed_secret = True

    def keep_artifact(self, file: str, name: str = "") -> Artifact:
        """A stored file that no row names is collected after a day."""
        if file not in self._artifacts:
            trace = self._session.recorder.trace if self._session else None
            described = {"kind": self.job.command.name, "name": name}
            self._artifacts[file], _ = Artifact.objects.get_or_create(
                file=file, trace=trace, device=self.phone.device, defaults=described
            )
        return self._artifacts[file]

    def conclude(self, output: Output) -> None:
        super().conclude(output)
        for companion in self._companions():
            companion.conclude(self, output)
        if (session := self._session) is None:
            return
        self._generation_named = getattr(output, "generation", None)
        bundler = self._bundler
        bundler.look()
        output.crashes = bundler.crashes
        self._report_toasts(session, output)
        if self.job.command.in_history or bundler.waiting:
            step = self.step = self._record(session, output)
            if step.pk:
                bundler.open(step)
            if output.error:
                output.url = tracing.page_of_step(session.recorder, step)
        if bundler.opened:
            output.url = bundler.opened[0].url

    def _report_toasts(self, session: LiveSession, output: Output) -> None:
        self.phone.automation.collect_toast(Deadline.after(_TOAST_S), if_logged=True)
        toasts, new = self.phone.automation.toasts, session.take_new_toasts()
        if self.inputs_sent:
            own = [toast for toast in new if toast in toasts.since_input(self.inputs_sent)]
            if earlier := [quoted(toast.text) for toast in new if toast not in own]:
                notice = f"Before this action, a toast said {', '.join(earlier)}."
                output.warning = f"{output.warning or ''} {notice}".lstrip()
            new = own
        elif not new and (seen := self._witness.seen.after):
            new = list(filter(None, [toasts.showing(seen.screen.windows)]))
        output.toasts = [toast.text for toast in new] or None

    def _record(self, session: LiveSession, output: Output) -> Step:
        seen = self._witness.seen
        for name in incidents.TARGET_FIELDS:
            for ref in incidents.REF.finditer(str(getattr(self.job.args, name, ""))):
                if origin := session.generations.origin_of(int(ref[1])):
                    seen.origins[str(int(ref[1]))] = origin
        step = session.recorder.prepare(self, output, seen)
        session.recorder.write(step, output)
        for name, file in vars(output).items():
            if file and (name == "file" or name.endswith("_file")):
                self.keep_artifact(file, getattr(output, "file_name", "") or "")
        return step

    def answered(self, body: bytes) -> None:
        if session := self._session:
            if self._generation_named:
                keep_reply(session, self._generation_named, self.job.command.name, body)
            self._bundler.assemble()
            if not session.is_open:
                recorder.forget(session.trace_id)


class SessionCall(SessionOrDeviceCall):
    """For a command that takes a `SessionInput`."""

    @classmethod
    async def locate(cls, job: Job) -> Route:
        args = job.args
        assert isinstance(args, SessionInput)
        return await locating.session_route(job, args.session_id)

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

    def record_crashes_so_far(self) -> None:
        """Before a trace ends, or one whose last tap crashed the app would count as passed."""
        self._bundler.record_crashes()

    def make_bundle(self) -> Bundle:
        bundle = self._bundler.begin_requested()
        # The rest is read from the device's log and disk, for which no other command need wait.
        if self._turn:
            self._turn.leave()
        self._bundler.finish_requested(bundle)
        return bundle

    def close(self) -> None:
        self.session.close()
        self.phone.rest_if_unused()
