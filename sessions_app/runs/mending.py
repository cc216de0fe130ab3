"""For `task repair`: lets a run go on past a selector whose element has a clear successor."""

from contextlib import suppress
from typing import Any

from agentweb.core.errors import CommandError
from agentweb.core.table import COMMANDS
from agentweb.core.wording import counted
from sessions_app.flows import repairs
from sessions_app.flows.model import Flow, Place, Request, Running, Step, UnmetError
from sessions_app.runs.driver import Driver
from sessions_app.runs.findings import miss_of
from sessions_app.runs.results import Ended
from traces.history.comparison import last_passing


class Mender:
    def __init__(self, driver: Driver, flow: Flow) -> None:
        self._driver, self._dialect = driver, flow.dialect
        self._by_place: dict[Place, dict[str, Any]] = {}
        # A last step fails if anything was repaired, so that no such run is filed as a pass.
        statement = "no selector needed a repair"
        last = Step("wait", "unrepaired", [], statement, Place(flow.file, 1), statement, program=self._refuse)
        flow.teardown.append(last)

    @property
    def mended(self) -> list[dict[str, Any]]:
        return list(self._by_place.values())

    def _refuse(self, run: Running) -> None:
        if self._by_place:
            raise UnmetError(f"It went on past {counted(len(self._by_place), 'broken selector')}.")

    def __call__(self, ended: Ended) -> Request | None:
        request, step, trace = ended.request, ended.entry.step, self._driver.session.recorder.started
        if not (request and trace) or "ref" not in request.fields or COMMANDS[request.command].is_check:
            return None
        # Only the command that missed is run again, so it must be the step's last. A program's tap is.
        if not (request == step.requests[-1] if step.requests else request.command.endswith("tap")):
            return None
        with suppress(CommandError):
            miss = miss_of(ended, last_passing(trace))
            if repair := miss and repairs.clear_repair(step, self._dialect, *miss):
                told = {**step.place.as_json(), "was": request.fields["ref"], **repair._asdict()}
                # One statement may run several times, and can only be written one way.
                if self._by_place.setdefault(step.place, told) == told:
                    return Request(request.command, request.fields | {"ref": repair.ref})
        return None
