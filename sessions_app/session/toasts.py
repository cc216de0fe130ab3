"""Adds to each reply the toasts that its session has not been told of."""

from agentweb.core.calls import Deadline, Listener
from agentweb.core.schema import Output, quoted
from devices.fleet.calls import DeviceCall
from sessions_app.session.live import LiveSession
from traces.recording.recorder import Observations

_TOAST_S = 1.0


class ToastReporter(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, seen: Observations) -> None:
        self._session = session
        self._seen = seen

    def conclude(self, call: DeviceCall, output: Output) -> None:
        if not call.job.wants_news:
            return
        call.phone.automation.collect_toast(Deadline.after(_TOAST_S), if_logged=True)
        toasts, new = call.phone.automation.toasts, self._session.take_new_toasts()
        if call.inputs_sent:
            own = [toast for toast in new if toast in toasts.since_input(call.inputs_sent)]
            if earlier := [quoted(toast.text) for toast in new if toast not in own]:
                output.warn(f"Before this action, a toast said {', '.join(earlier)}.")
            new = own
        elif not new and (seen := self._seen.after):
            new = list(filter(None, [toasts.showing(seen.screen.windows)]))
        output.toasts = [toast.text for toast in new] or None
