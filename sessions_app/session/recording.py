"""Writes each command to its session's history."""

from agentweb.core.calls import Listener
from agentweb.core.schema import Output
from devices.fleet.calls import DeviceCall
from sessions_app.session import incidents
from sessions_app.session.live import LiveSession
from sessions_app.session.snapshot_replies import keep_reply
from traces.history import tracing
from traces.models import Artifact, Step
from traces.recording import recorder
from traces.recording.recorder import Observations


class Recording(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, seen: Observations) -> None:
        self.seen = seen
        self.step: Step | None = None
        self._session = session
        self._generation_named: int | None = None

    def before_handler(self, call: DeviceCall) -> None:
        if self._session.recorder.started:
            self._session.recorder.catch_up_on_log()

    def record(self, call: DeviceCall, output: Output) -> None:
        self._generation_named = getattr(output, "generation", None)
        if call.job.command.in_history:
            self.write(call, output)

    def write(self, call: DeviceCall, output: Output) -> Step:
        session = self._session
        for name in incidents.TARGET_FIELDS:
            for ref in incidents.REF.finditer(str(getattr(call.job.args, name, ""))):
                if origin := session.generations.origin_of(int(ref[1])):
                    self.seen.origins[str(int(ref[1]))] = origin
        step = session.recorder.prepare(call, output, self.seen)
        session.recorder.write(step, output)
        for name, file in vars(output).items():
            if file and (name == "file" or name.endswith("_file")):
                keep_artifact(call, session, file, getattr(output, "file_name", "") or "")
        if output.error:
            output.link_to(tracing.page_of_step(session.recorder, step))
        self.step = step
        return step

    def answered(self, call: DeviceCall, body: bytes) -> None:
        if self._generation_named:
            keep_reply(self._session, self._generation_named, call.job.command.name, body)
        if not self._session.is_open:
            recorder.forget(self._session.trace_id)


def keep_artifact(call: DeviceCall, session: LiveSession | None, file: str, name: str) -> Artifact:
    """Gives a stored file a row. Without one it is collected after a day."""
    trace = session.recorder.trace if session else None
    described = {"kind": call.job.command.name, "name": name}
    return Artifact.objects.get_or_create(
        file=file, trace=trace, device=call.phone.device, defaults=described
    )[0]
