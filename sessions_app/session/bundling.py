"""The bundles that one command gives rise to, from noticing a failure to gathering its last part."""

from agentweb.core.calls import Deadline, Job, Listener
from agentweb.core.schema import CrashReport, Output
from agentweb.core.verdicts import ExitCode
from devices.fleet.calls import DeviceCall
from sessions_app.session import incidents
from sessions_app.session.incidents import FlowStep, Incident
from sessions_app.session.live import LiveSession
from sessions_app.session.recording import Recording
from traces.failures import bundles
from traces.models import Bundle, Step

_SCENE_S = 15.0


class Bundler(Listener[DeviceCall]):
    def __init__(
        self, session: LiveSession, job: Job, recording: Recording, flow_step: FlowStep | None
    ) -> None:
        self._session = session
        self._job = job
        self._recording = recording
        self._flow_step = flow_step
        # None until it has looked.
        self.crashes: list[CrashReport] | None = None
        # What was found and has no step yet, with the screen at that moment.
        self.waiting: list[Incident] = []
        self._scene = bundles.Scene()
        self.opened: list[Bundle] = []

    def after_handler(self, call: DeviceCall, output: Output) -> None:
        self.look(output)

    def conclude(self, call: DeviceCall, output: Output) -> None:
        self.look()
        output.crashes = self.crashes

    def record(self, call: DeviceCall, output: Output) -> None:
        if self.waiting:
            # A bundle needs a step, even for a command that is kept out of the history.
            step = self._recording.step or self._recording.write(call, output)
            if step.pk:
                self.open(step)
        if self.opened:
            output.link_to(self.opened[0].url)

    def answered(self, call: DeviceCall, body: bytes) -> None:
        self.assemble()

    def look(self, outcome: Output | None = None) -> None:
        """Only the first call looks, since by a later one the device's turn may have passed on."""
        if self.crashes is not None:
            return
        session, secrets, flow_step = self._session, self._session.recorder.secrets, self._flow_step
        # Each crash is reported once, so not to a person in the agent's place, nor with raw XML.
        is_told = not self._job.caller.in_browser and not (outcome and outcome.document())
        self.crashes = session.take_new_crashes() if is_told else []
        fails_flow = flow_step and outcome and outcome.exit_code() in (ExitCode.FAILED, ExitCode.USAGE)
        if not (self.crashes or fails_flow or incidents.is_failed_expectation(outcome)):
            return
        self._capture_scene()
        # A check that fails because the app has crashed is no failure of its own.
        if self.crashes:
            self.waiting = [incidents.of_crash(crash, secrets) for crash in self.crashes]
        elif flow_step:
            self.waiting = [incidents.of_flow_step(flow_step, self._app())]
        else:
            self.waiting = [incidents.of_check(self._job, self._app(), session.generations, secrets)]

    def open(self, step: Step) -> None:
        session = self._session
        waiting, self.waiting = self.waiting, []
        for incident in waiting:
            incident.bundle.crashes = incident.bundle.crashes or session.recent_crashes()
            bundles.open_bundle(session.recorder, incident.bundle, step, self._scene, incident.signature)
            self.opened.append(incident.bundle)

    def assemble(self) -> None:
        for bundle in self.opened:
            if not bundle.is_complete:
                bundles.assemble(bundle, self._session.phone)

    def record_crashes(self) -> None:
        """Records new crashes as a step of their own, before the command's step."""
        self.look()
        if self.waiting:
            self._file_now("crash", self.waiting[0].bundle.title, crashed=True)

    def begin_requested(self) -> Bundle:
        """Captures the parts of a requested bundle that need the device's turn."""
        self.record_crashes()
        self._capture_scene()
        return Bundle(kind=Bundle.Kind.REQUESTED, title="Bundle on request", app=self._app())

    def finish_requested(self, bundle: Bundle) -> None:
        self.waiting = [Incident(bundle, None)]
        self._file_now("bundle", bundle.title, crashed=False)
        self.opened.remove(bundle)

    def _file_now(self, event: str, headline: str, *, crashed: bool) -> None:
        recorder = self._session.recorder
        step = Step(command=event, headline=recorder.secrets.mask(headline)[:500], crashed=crashed)
        if self._scene.tree:
            step.after_dump_file, step.after_windows_file, _ = recorder.keep_tree(self._scene.tree)
        recorder.add(step, {})
        self.open(step)
        self.assemble()

    def _capture_scene(self) -> None:
        phone = self._session.phone
        with phone.held():
            deadline = Deadline.after(min(_SCENE_S, self._job.deadline.remaining_s()))
            self._scene = bundles.capture_scene(phone, deadline)

    def _app(self) -> str:
        seen = self._scene.tree or self._recording.seen.after
        return self._session.launched or (seen and seen.screen.package) or ""
