"""Adds what a WebView's console says to the step's log, and to the reply."""

from agentweb.core.calls import Listener
from agentweb.core.schema import Output, quoted
from devices.fleet.calls import DeviceCall
from devices.webview.console import ConsoleError
from sessions_app.session.live import LiveSession
from traces.network.console import masked_errors
from traces.recording.recorder import Observations

_SHOWN_ERRORS = 3
_SHOWN_CHARACTERS = 200


class PageReporter(Listener[DeviceCall]):
    def __init__(self, session: LiveSession, seen: Observations) -> None:
        self._recorder = session.recorder
        self._seen = seen
        self._errors: list[ConsoleError] = []

    def before_handler(self, call: DeviceCall) -> None:
        """Runs before the recording catches up on the log, which gives late lines to the step before."""
        self._collect(call)

    def conclude(self, call: DeviceCall, output: Output) -> None:
        self._collect(call)
        said = list(dict.fromkeys(error.text.partition("\n")[0] for error in self._errors))
        if said:
            shown = ", ".join(quoted(text[:_SHOWN_CHARACTERS]) for text in said[:_SHOWN_ERRORS])
            more = f" and {len(said) - _SHOWN_ERRORS} more" if said[_SHOWN_ERRORS:] else ""
            output.warn(f"The WebView's console has {'errors' if said[1:] else 'an error'}: {shown}{more}.")
        if (self._seen.before or self._seen.after) and (fault := call.phone.webviews.fault):
            output.warn(f"A WebView shows only what Android reports of it: {fault}.")

    def _collect(self, call: DeviceCall) -> None:
        errors = masked_errors(call.phone, call.phone.webviews.take_errors())
        self._errors += errors
        if errors and (log := self._recorder.log):
            log.add([line for error in errors for line in error.as_logcat()])
