"""What a run is given besides its flow: a build to test, and the settings of a variant."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Positional
from agentweb.core.table import COMMANDS
from devices.control.packages import apk_paths
from devices.installing.hashes import hashed_on_device
from devices.parsers.processes import pids_of
from sessions_app.flows import reports
from sessions_app.flows.model import LAUNCHES, Flow, Place, Request, Running, Step
from sessions_app.runs.codes import RunCode
from sessions_app.runs.driver import Driver


def setting_request(name: str, value: str, package: str = "") -> Request:
    """The `device set` command for one of a variant's settings. It raises if the command would refuse it."""
    command = COMMANDS.get(f"device set {name}")
    fields = command.input_type.model_fields if command else {}
    first = next((key for key, field in fields.items() if Positional() in field.metadata), None)
    if not command or not first:
        message = f"{name[:40]!r} is not a setting."
        raise CommandError(Code.INVALID_REQUEST, message, "`agentweb device set --help` lists them.")
    given = {first: value} | ({"package": package} if package and "package" in fields else {})
    command.validate(given)
    return Request(command.name, given)


class Preparation:
    """It adds steps to the flow, so that each attempt has them and a report shows them."""

    def __init__(self, driver: Driver, deadline: Deadline) -> None:
        self._driver, self._deadline = driver, deadline
        self.build: dict[str, Any] | None = None
        self._paths: list[str] = []
        self._has_run = False
        # The session's own `launched` may be from before the install.
        self._launched = ""
        self._earlier_screens: list[object] = []
        self._app_settings: list[Request] = []

    def install(self, apk: list[str]) -> None:
        asked = {"apk_path": apk, "verify": True, "allow_downgrade": True}
        try:
            told = self._driver.require("app install", asked, self._deadline)
        except CommandError as fault:
            fault.context["installing"] = True
            raise
        kept = ("package", "version_name", "version_code", "build_hash", "apk_sha256")
        self.build = {name: told[name] for name in kept}
        self._paths = apk_paths(self._driver.phone.link, told["package"], self._deadline)
        self._earlier_screens = [*self._driver.phone.recent_screens]

    def add_to(self, flow: Flow, settings: Mapping[str, str]) -> None:
        package = self.build["package"] if self.build else flow.app
        requests = [setting_request(name, value, package) for name, value in settings.items()]
        self._app_settings = [request for request in requests if "package" in request.fields]
        flow.setup[:0] = [
            _step(flow, f"device set {name} {value}", partial(self._set, request))
            for (name, value), request in zip(settings.items(), requests, strict=True)
        ]
        if settings:
            variant = f" [{reports.variant_name(settings)}]"
            flow.own_name = flow.label[: 200 - len(variant)] + variant
        if self.build:
            flow.post.append(_step(flow, f"the build of {package} is what ran", self._require_build))
        if self.build or self._app_settings:
            self._driver.after_command = self._after

    def _set(self, request: Request, run: Running | None = None) -> None:
        if error := self._driver.submit(*request, self._deadline).error:
            message = f"The variant could not be set up. {error['message']}"
            raise CommandError(RunCode.RUN_UNPREPARED, message, error["remediation"])

    def _after(self, command: str) -> None:
        if command in LAUNCHES:
            self._launched = self._driver.session.launched
        if self.build and not self._has_run:
            new = [each for each in self._driver.phone.recent_screens if each not in self._earlier_screens]
            shown = [self._launched, *(each.screen.package for each in new)]
            self._has_run = self.build["package"] in shown
        # Android forgets the language of an app that is uninstalled.
        for request in self._app_settings if command == "app install" else ():
            self._set(request)

    def _require_build(self, run: Running) -> str:
        assert self.build
        phone, package = self._driver.phone, self.build["package"]
        paths = apk_paths(phone.link, package, self._deadline)
        if paths not in ([], self._paths) and (
            hashed_on_device(phone.link, paths, self._deadline) != self.build["apk_sha256"]
        ):
            message = f"Another build of {package} was installed during the run."
            raise CommandError(RunCode.RUN_UNPREPARED, message, "Stop whatever else installs on this device.")
        if not self._has_run and not pids_of(
            package, phone.link.shell(phone.process_query, self._deadline).output
        ):
            instead = self._launched and f": the flow launched {self._launched}"
            message = f"{package} never ran{instead}."
            hint = "Check the build's variant: a debug build often has a suffix in its id."
            raise CommandError(RunCode.RUN_UNPREPARED, message, hint)
        return f"sha256:{self.build['build_hash']}"


def _step(flow: Flow, statement: str, program: Callable[[Running], str | None]) -> Step:
    return Step("device", "prepare", [], statement, Place(flow.file, 1), statement, program=program)
