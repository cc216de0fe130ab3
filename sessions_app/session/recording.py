"""Writes each command to its session's history."""

from contextlib import suppress

from django.db import Error

from agentweb.core.calls import Listener
from agentweb.core.schema import Output
from devices.fleet.calls import DeviceCall
from sessions_app.session import incidents
from sessions_app.session.live import LiveSession
from sessions_app.session.snapshot_replies import keep_reply
from traces.history import tracing
from traces.masking import may_take_secret
from traces.models import Artifact, Step
from traces.recording import recorder, room
from traces.recording.recorder import Observations


class Recording(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, seen: Observations) -> None:
        self.seen = seen
        self.step: Step | None = None
        self._session = session
        self._generation_named: int | None = None

    def before_handler(self, call: DeviceCall) -> None:
        # Also gives up the reserve in time for this command's step.
        is_short = room.fault()
        if call.job.command.changes_device:
            self._session.recorder.intend(call, may_type_secret=may_take_secret(call.phone))
        if self._session.recorder.started and not is_short:
            self._session.recorder.catch_up_on_log()

    def record(self, call: DeviceCall, output: Output) -> None:
        self._generation_named = getattr(output, "generation", None)
        if call.job.command.in_history:
            self.write(call, output)

    def write(self, call: DeviceCall, output: Output) -> Step:
        session = self._session
        # Without the database, the step does without its refs' screens.
        with suppress(Error):
            for ref in incidents.refs_in(call.job):
                if origin := session.generations.origin_of(int(ref[1])):
                    self.seen.origins[str(int(ref[1]))] = origin
        step = self.step = session.recorder.record(call, output, self.seen)
        for name, file in vars(output).items():
            if file and (name == "file" or name.endswith("_file")):
                keep_artifact(call, session, file, getattr(output, "file_name", "") or "")
        if output.error and session.recorder.keeps_number_of(step):
            output.link_to(tracing.page_of_step(session.recorder, step))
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
