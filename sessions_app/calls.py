"""A command in a session: its refs, its history, and news of the app's crashes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from agentweb.core.calls import Deadline, Job, Route
from agentweb.core.errors import CommandError
from agentweb.core.schema import CrashReport, Flags, Input, Output, Positional
from agentweb.core.table import Where
from agentweb.core.verdicts import ExitCode
from devices.calls import DeviceCall
from devices.phone import Observation
from sessions_app import incidents, lifecycle, locating, tenure
from sessions_app.generations import Generations
from sessions_app.incidents import Incident
from sessions_app.live import Companion, LiveSession, live_session
from sessions_app.shown import keep_reply
from sessions_app.witness import Witness
from traces import bundles, recording, tracing
from traces.logs import note_what_cannot_be_masked
from traces.masking import secrets_of
from traces.models import Bundle, Evidence, Step

__all__ = [
    "Companion",
    "LiveSession",
    "SessionCall",
    "SessionInput",
    "SessionOrDeviceCall",
    "SessionOrDeviceInput",
]

_SCENE_S = 15.0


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
        self._crashes: list[CrashReport] | None = None
        # What this command found, with the screen at that moment. Each becomes a bundle.
        self._incidents: list[Incident] = []
        self._scene = bundles.Scene()
        self._bundles: list[Bundle] = []
        self._refusal: CommandError | None = None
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
        tenure.begin(self._session)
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
            try:
                yield
            except CommandError as refusal:
                self._refusal = refusal
                raise
            finally:
                # Still in its turn, so no other input comes before these pictures.
                if self._takes_frames and (self.inputs_sent or self._witness.seen.after or self._is_check):
                    self._witness.frame_after(self.inputs_sent)
                self._look_for_incidents()

    @property
    def _takes_frames(self) -> bool:
        is_traced = bool(self._session and self._session.recorder.started)
        return is_traced and self.job.command.where is Where.LANE

    @property
    def _is_check(self) -> bool:
        return self.job.command.is_check

    def observe(self) -> Observation:
        seen = (not self.inputs_sent and self._witness.fresh_look()) or super().observe()
        may_act = self.job.command.changes_device
        return self._witness.saw(seen, inputs_sent=self.inputs_sent, may_act=may_act)

    def keep_secret(self, text: str) -> None:
        """From now on, this is masked in all that is stored or broadcast about the device."""
        secrets_of(self.phone.device.pk).add(text)
        self._witness.seen.typed_secret = True
        if self._session:
            self._session.has_typed_secret = True

    def keep_as_evidence(self, file: str, name: str = "") -> Evidence:
        """A stored file that no row names is collected after a day."""
        trace = self._session.recorder.trace if self._session else None
        described = {"kind": self.job.command.name, "name": name}
        return Evidence.objects.get_or_create(
            file=file, trace=trace, device=self.phone.device, defaults=described
        )[0]

    def _look_for_incidents(self) -> None:
        session = self._session
        if session is None or self._crashes is not None:
            return
        secrets = session.recorder.secrets
        # Each crash is reported once, so not to a person in the agent's place, nor with raw XML.
        is_told = not self.caller.in_browser and not (self.outcome and self.outcome.document())
        self._crashes = session.take_new_crashes() if is_told else []
        found = [incidents.of_crash(crash, secrets) for crash in self._crashes]
        if not (found or self._fails_a_flow() or incidents.is_failed_expectation(self.outcome)):
            return
        self._scene = self._capture_scene()
        # A check that fails because the app has crashed is no failure of its own.
        if found:
            self._incidents = found
        elif self.flow_step:
            self._incidents = [incidents.of_flow_step(self.flow_step, self._app_under_test())]
        else:
            self._incidents = [
                incidents.of_check(self.job, self._app_under_test(), session.generations, secrets)
            ]

    def _fails_a_flow(self) -> bool:
        ending = self._refusal.code.exit_code if self._refusal else self.outcome and self.outcome.exit_code()
        return self.flow_step is not None and ending in (ExitCode.FAILED, ExitCode.USAGE)

    def _capture_scene(self) -> bundles.Scene:
        with self.phone.held():
            return bundles.capture_scene(
                self.phone, Deadline.after(min(_SCENE_S, self.deadline.remaining_s()))
            )

    def _app_under_test(self) -> str:
        seen = self._scene.tree or self._witness.seen.after
        return (self._session and self._session.launched) or (seen and seen.screen.package) or ""

    def conclude(self, output: Output) -> None:
        super().conclude(output)
        for companion in self._companions():
            companion.conclude(self, output)
        if (session := self._session) is None:
            return
        self._generation_named = getattr(output, "generation", None)
        self._look_for_incidents()
        output.crashes = self._crashes
        if self.job.command.name == "app launch" and not output.error:
            session.launched = getattr(output, "package", "")
        if self.job.command.in_history or self._incidents:
            step = self.step = self._record(session, output)
            self._open_bundles(session, step)
            if output.error:
                output.url = tracing.page_of_step(session.recorder, step)
        if self._bundles:
            output.url = self._bundles[0].url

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
                self.keep_as_evidence(file, getattr(output, "file_name", "") or "")
        return step

    def _open_bundles(self, session: LiveSession, step: Step) -> None:
        waiting, self._incidents = self._incidents, []
        for incident in waiting:
            incident.bundle.crashes = incident.bundle.crashes or session.recent_crashes()
            bundles.open_bundle(session.recorder, incident.bundle, step, self._scene, incident.signature)
            self._bundles.append(incident.bundle)

    def _assemble_bundles(self) -> None:
        for bundle in self._bundles:
            if not bundle.is_complete:
                bundles.assemble(bundle, self.phone)

    def answered(self, body: bytes) -> None:
        if session := self._session:
            if self._generation_named:
                keep_reply(session, self._generation_named, self.job.command.name, body)
            self._assemble_bundles()
            if not session.is_open:
                recording.forget(session.trace_id)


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
        self._look_for_incidents()
        if self._incidents:
            self._bundle_now("crash", self._incidents[0].bundle.title, crashed=True)

    def make_bundle(self) -> Bundle:
        self.record_crashes_so_far()
        self._scene = self._capture_scene()
        bundle = Bundle(kind=Bundle.Kind.REQUESTED, title="Bundle on request", app=self._app_under_test())
        self._incidents = [Incident(bundle, None)]
        # The rest is read from the device's log and disk, for which no other command need wait.
        if self._turn:
            self._turn.leave()
        self._bundle_now("bundle", bundle.title, crashed=False)
        self._bundles.remove(bundle)
        return bundle

    def _bundle_now(self, event: str, headline: str, *, crashed: bool) -> None:
        recorder = self.session.recorder
        step = Step(command=event, headline=recorder.secrets.mask(headline)[:500], crashed=crashed)
        if self._scene.tree:
            step.after_dump_file, step.after_windows_file, _ = recorder.keep_tree(self._scene.tree)
        recorder.add(step, {})
        self._open_bundles(self.session, step)
        self._assemble_bundles()

    def close(self) -> None:
        for companion in self._companions():
            companion.close()
        self.session.companions.clear()
        self.session.close()
        self.phone.rest_if_unused()
