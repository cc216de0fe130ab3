"""Notes what one command sees of the screen. In a started trace it asks for a frame before and after."""

from contextlib import suppress

from agentweb.core.calls import Deadline, Listener
from agentweb.core.errors import CommandError
from agentweb.core.schema import Output
from agentweb.core.table import Where
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation
from sessions_app.session.incidents import FlowStep
from sessions_app.session.live import LiveSession
from traces.recording.camera import Camera, Frame, camera_of
from traces.recording.recorder import Observations

# The longest that a command waits for the look that goes with its frame.
_FRAME_S = 5.0


def _watched_step(call: DeviceCall) -> FlowStep | None:
    """Once it has sent input a step cannot begin again, so it no longer gives way to a handler."""
    step: FlowStep | None = getattr(call, "flow_step", None)
    return step if step and step.triggers and not call.inputs_sent else None


class Observer(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, deadline: Deadline) -> None:
        self.seen = Observations()
        self._session = session
        self._phone = session.phone
        self._deadline = deadline
        self._camera: Camera | None = None
        self._frames: dict[str, Frame] = {}
        # Without the words that only pixels show, which `seen` may gain.
        self._latest: Observation | None = None
        self._inputs_at_last_look = 0

    def before_handler(self, call: DeviceCall) -> None:
        command, recorder = call.job.command, self._session.recorder
        if recorder.started and command.where is Where.LANE and command.in_history:
            self._camera = camera_of(recorder, self._phone)
        # An action says when its input comes. Any other change may come at any moment.
        if command.changes_device and not command.is_action:
            self._frame_before(call)

    def before_input(self, call: DeviceCall) -> None:
        # A key or a swipe may need no look, and would reach the dialog that a flow has a handler for.
        if (step := _watched_step(call)) and call.job.command.is_action:
            step.give_way((self.seen.before or call.observe()).screen)
        self._frame_before(call)

    def after_handler(self, call: DeviceCall, output: Output) -> None:
        if not (camera := self._camera):
            return
        if self.seen.before and not self._frames:
            self._frames["before"] = camera.frame("before", self._latest)
        if self._inputs_at_last_look != call.inputs_sent:
            self.seen.after = None
        if call.inputs_sent or self.seen.after or call.job.command.is_check:
            self._frames["after"] = camera.frame("after", self.seen.after and self._latest)
        elif call.job.command.changes_device and not call.job.command.is_action:
            camera.after_change()

    def record(self, call: DeviceCall, output: Output) -> None:
        if self._camera:
            if step := getattr(call, "step", None):
                for side, frame in self._frames.items():
                    self._camera.attach(frame, step, getattr(self.seen, side))
            self._camera.stand_by()

    def observe(self, call: DeviceCall) -> Observation:
        seen = self._look(call, self._deadline)
        self._phone.automation.collect_toast(self._deadline)
        if seen.screen.windows and seen.screen.windows.package:
            self._session.packages.add(seen.screen.windows.package)
        if step := _watched_step(call):
            step.give_way(seen.screen)
        return seen

    def _look(self, call: DeviceCall, deadline: Deadline) -> Observation:
        def read() -> Observation:
            return self._phone.observe(deadline)

        # A step follows the one before it at once. Before the first, the caller may have changed anything.
        parent_id = call.job.parent_id
        follows = parent_id and parent_id == self._session.last_look_for and not self._latest
        if fresh := self._phone.fresh_look() if follows else None:
            seen = self._camera.look(lambda: fresh, is_first=False) if self._camera else fresh
        else:
            seen = self._camera.look(read, is_first=not self._latest) if self._camera else read()
        if call.inputs_sent or not call.job.command.changes_device:
            self.seen.after = seen
        else:
            seen = self.seen.before = self._camera.with_picture(seen, read) if self._camera else seen
        self._latest, self._inputs_at_last_look = seen, call.inputs_sent
        self._session.last_look_for = parent_id
        return seen

    def _frame_before(self, call: DeviceCall) -> None:
        if not self._camera or call.inputs_sent:
            return
        if not (self._latest or self._frames):
            with suppress(CommandError):
                self._look(call, self._deadline.sooner(_FRAME_S))
        self._frames["before"] = self._camera.frame("before", self._latest)
        self._camera.before_change()
