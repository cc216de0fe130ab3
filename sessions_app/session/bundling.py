"""A command's part in bundles: it reports crashes, and makes the bundle of its own failure."""

from agentweb.core.calls import Job, Listener
from agentweb.core.errors import CommandError
from agentweb.core.schema import Output
from agentweb.core.verdicts import ExitCode
from devices.fleet.calls import DeviceCall
from sessions_app.session import incidents
from sessions_app.session.codes import SessionCode
from sessions_app.session.crashes import SeenCrash, add_step, scene_for_bundle
from sessions_app.session.incidents import FlowStep, Incident
from sessions_app.session.live import LiveSession
from sessions_app.session.recording import Recording
from traces.failures import bundles
from traces.models import Bundle, Step
from traces.recording import camera


class Bundler(Listener[DeviceCall]):
    def __init__(
        self, session: LiveSession, job: Job, recording: Recording, flow_step: FlowStep | None
    ) -> None:
        self._session = session
        self._crashes = session.crashes
        self._job = job
        self._recording = recording
        self._flow_step = flow_step
        self._is_planned = job.in_batch or flow_step is not None
        self.told: list[SeenCrash] = []
        # The command's own failure, with the screen at that moment.
        self._incident: Incident | None = None
        self._scene = bundles.Scene()
        self._opened: Bundle | None = None

    def before_handler(self, call: DeviceCall) -> None:
        self._look()

    def before_input(self, call: DeviceCall) -> None:
        """Input that was planned for an app would reach whatever its crash has left on the screen."""
        new = self._look()
        seen = self._recording.seen.before if getattr(self._job.args, "ref", None) else None
        has_lost_target = seen and any(crash.report.package == seen.screen.package for crash in new)
        if has_lost_target or (self._is_planned and self._crashes.untold and not call.inputs_sent):
            raise CommandError(
                SessionCode.APP_CRASHED,
                "The app has crashed or stopped responding, so this input was not sent.",
                "Read the crash's bundle with `agentweb failure show`, then launch the app again.",
            )

    def after_handler(self, call: DeviceCall, output: Output) -> None:
        self._look()
        self._tell(output)
        if self._flow_step and self._flow_step.excuses(output):
            self._recording.seen.is_excused = True
            return
        fails_flow = self._flow_step and output.exit_code() in (ExitCode.FAILED, ExitCode.USAGE)
        # A check that fails because the app has crashed is no failure of its own.
        if self.told or not (fails_flow or incidents.is_failed_expectation(output)):
            return
        session = self._session
        self._scene = scene_for_bundle(session.phone, self._job.deadline)
        if self._flow_step:
            self._incident = incidents.of_flow_step(self._flow_step, self._app())
        else:
            secrets = session.recorder.secrets
            self._incident = incidents.of_check(self._job, output, self._app(), session.generations, secrets)

    def conclude(self, call: DeviceCall, output: Output) -> None:
        self._tell(output)
        # A flow or a replay quotes its steps' crashes in text that is stored, or ends up in a CI log.
        masker = self._session.recorder.secrets.past if self._job.is_step else None
        output.crashes = [crash.for_reply(self._job.diagnostic_id, masker) for crash in self.told]

    def record(self, call: DeviceCall, output: Output) -> None:
        if self._incident:
            # A bundle needs a step, even for a command that is kept out of the history.
            step = self._recording.step or self._recording.write(call, output)
            if step.pk:
                self._opened = self._open(self._incident, step)
        self._crashes.try_filing()
        if bundle := next(filter(None, [*(crash.bundle for crash in self.told), self._opened]), None):
            output.link_to(bundle.url)

    def answered(self, call: DeviceCall, body: bytes) -> None:
        if self._opened:
            bundles.assemble(self._opened, self._session.phone)
        self._crashes.assemble()

    def _look(self) -> list[SeenCrash]:
        new = self._crashes.look(self._job.deadline)
        self._crashes.try_filing()
        return new

    def _tell(self, output: Output) -> None:
        """A crash is reported only once, so it waits for a reply that goes to the agent and can hold it."""
        is_for_agent = self._is_planned or not self._job.caller.in_browser
        if is_for_agent and self._job.wants_news and not output.document():
            self.told += self._crashes.tell()

    def file_crashes(self) -> None:
        """Completes the bundle of every crash so far."""
        self._crashes.look(self._job.deadline)
        self._crashes.file(at_once=True)
        self._crashes.assemble()

    def begin_requested(self) -> Bundle:
        """Captures the parts of a requested bundle that need the device's turn."""
        self.file_crashes()
        self._scene = scene_for_bundle(self._session.phone, self._job.deadline)
        return Bundle(kind=Bundle.Kind.REQUESTED, title="Bundle on request", app=self._app())

    def finish_requested(self, bundle: Bundle) -> None:
        step = Step(command="bundle", headline=bundle.title)
        add_step(self._session.recorder, step, self._scene)
        bundles.assemble(self._open(Incident(bundle, None), step), self._session.phone)

    def _open(self, incident: Incident, step: Step) -> Bundle:
        camera.finish(self._session.recorder)
        incident.bundle.crashes = self._crashes.recent()
        bundles.open_bundle(self._session.recorder, incident.bundle, step, self._scene, incident.signature)
        return incident.bundle

    def _app(self) -> str:
        seen = self._scene.tree or self._recording.seen.after
        return self._session.launched or (seen and seen.screen.package) or ""
