"""Validating and running a flow from its text. The CLI's `task validate`, `run` and `test` read the files."""

import json
from contextlib import ExitStack
from typing import Annotated, Any

from pydantic import Field

from agentweb.core.calls import Call, Deadline, Job, Route, RoutedInput
from agentweb.core.database import in_thread
from agentweb.core.errors import CommandError
from agentweb.core.permissions import Role
from agentweb.core.schema import Done, Flags, Input, Positional, RestOnly, Typed
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from devices.installing.apks import MAX_APKS
from sessions_app.flows import reports
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.errors import FlowCode
from sessions_app.flows.model import LONGEST_TIMEOUT_MS, Dialect, Flow
from sessions_app.flows.reading import dialect_of
from sessions_app.flows.variables import Variables, pairs
from sessions_app.runs import repeating
from sessions_app.runs.asking import check_requests
from sessions_app.runs.driver import TIDYING_S, Driver, driving
from sessions_app.runs.mending import Mender
from sessions_app.runs.playing import getting_ready, play
from sessions_app.runs.preparing import Preparation, setting_request
from sessions_app.runs.replies import Ran, reply_to
from sessions_app.session.device_calls import TRANSFER_S
from sessions_app.session.locating import session_or_device_route

Name = Annotated[str, Field(min_length=1, max_length=4096)]


class FlowInput(Input):
    source_name: Name = "<script>"
    """What messages call it. A script whose name ends in .ad, .yaml or .yml is read in that format."""
    env: Annotated[list[str], Field(max_length=1000), Flags("--env", "-e"), Typed()] = []
    """KEY=VALUE: a variable."""
    secrets: Annotated[list[str], Field(max_length=200), Flags("--secret"), Typed()] = []
    """KEY=VALUE: a variable whose value is masked wherever it would be stored or printed."""
    includes: Annotated[dict[str, str], RestOnly(), Typed()] = {}
    """The text of each file that it includes, by its path joined to the folder of the including one."""

    def source(self) -> tuple[str, Dialect]:
        raise NotImplementedError

    def variables(self, *, validating: bool = False, **builtins: str) -> Variables:
        secret = pairs(self.secrets)
        return Variables(pairs(self.env) | secret, secret.keys(), builtins, validating)

    def compiled(self, variables: Variables) -> Flow:
        text, dialect = self.source()
        return compile_flow(self.source_name, text, variables, self.includes, dialect)


class ScriptInput(FlowInput):
    script: Annotated[str, Positional(), Typed()]
    """The text of an .aea script, an .ad flow or a Maestro flow."""

    def source(self) -> tuple[str, Dialect]:
        return self.script, "aea" if (dialect := dialect_of(self.source_name)) == "json" else dialect


class TaskInput(FlowInput):
    task: Annotated[str | dict[str, Any], Positional(), Typed()]
    """The task, as an object or as its JSON text."""
    source_name: Name = "<task>"
    """What messages call it."""

    def source(self) -> tuple[str, Dialect]:
        return self.task if isinstance(self.task, str) else json.dumps(self.task, ensure_ascii=False), "json"


class ValidTask(Done):
    task: dict[str, Any]
    step_count: int
    verifier_count: int
    steps: list[dict[str, Any]]
    verifiers: list[dict[str, Any]]

    def lines(self) -> list[str]:
        return [reports.plan_line(self.task["name"], vars(self))]


class ValidScript(Done):
    source_name: str
    task: dict[str, Any]
    """The JSON task that it stands for."""
    plan: dict[str, Any]

    def lines(self) -> list[str]:
        return [reports.plan_line(self.source_name, self.plan)]


@command("task json validate", "/tasks/validate", where=Where.WEB, role=Role.VIEWER)
def validate_task(call: Call, args: TaskInput) -> ValidTask:
    """Check a JSON task that is given as text. `task validate` takes a file."""
    return ValidTask(**reports.validated(args.compiled(args.variables(validating=True))))


@command("task script validate", "/tasks/script/validate", where=Where.WEB, role=Role.VIEWER)
def validate_script(call: Call, args: ScriptInput) -> ValidScript:
    """Check a script that is given as text. `task validate` takes a file."""
    return ValidScript(**reports.validated(args.compiled(args.variables(validating=True))))


class RunInput(FlowInput, RoutedInput):
    session_id: Annotated[str | None, Flags("--session", "-s")] = None
    """Without it, the flow's own, else your only open one, else a new one for this run."""
    serial: Annotated[str | None, Flags("--device", "-d")] = None
    """In place of a session: open one on this device for the run."""
    stop_on_failure: bool = True
    """End at the first step or check that fails."""
    timeout_ms: Annotated[int, Field(ge=1, le=LONGEST_TIMEOUT_MS)] | None = None
    """The wall-clock limit of each attempt. Without it, 60 s for an .ad flow and 30 minutes for others."""
    retries: Annotated[int, Field(ge=0, le=3)] | None = None
    """After a failure, reset and try again, this often at most."""
    reset_name: Annotated[Name | None, RestOnly()] = None
    """The key in `includes` of the flow that its @reset names."""
    clear_data: bool = False
    """Without a @reset, delete the app's data before a retry. Otherwise the app is only stopped."""
    keep_session: bool = False
    """Leave the session open, although the flow ends in `close`."""
    only_if_free: Annotated[bool, RestOnly()] = False
    """Refuse a device that anybody holds, you included."""
    artifacts: Annotated[Name, RestOnly()] = "artifacts"
    """The value of AD_ARTIFACTS."""
    files: Annotated[dict[str, str], RestOnly()] = {}
    """The handle of the upload of each file that its commands name, by its path as in `includes`."""
    update: Annotated[bool, RestOnly()] = False
    """Give `update` to each screenshot check. The caller then saves each reply's `to_write`."""
    apk: Annotated[list[str], Field(max_length=MAX_APKS), RestOnly()] = []
    """The uploads of a build. It is installed first, and the run passes only if that build is what ran."""
    settings: Annotated[dict[str, str], Field(max_length=20), RestOnly()] = {}
    """A variant: the value for each `device set` that is done first, such as {"dark_mode": "on"}."""
    repair: Annotated[bool, RestOnly()] = False
    """Go on past a selector whose element has a clear successor. Such a run never passes."""
    run_id: Annotated[str | None, Field(pattern=r"^r-[0-9a-f]{10}$"), RestOnly()] = None
    """An id for the run, so that it can be followed and cancelled before the reply comes."""

    def patience_s(self) -> float:
        attempts = 1 + (3 if self.retries is None else self.retries)
        # Each attempt but the first has a reset before it, with a limit of the same length.
        return (2 * attempts - 1) * (
            (self.timeout_ms or LONGEST_TIMEOUT_MS) / 1000 + TIDYING_S
        ) + TRANSFER_S * bool(self.apk)

    async def locate(self, job: Job) -> Route:
        """A faulty flow is refused before any device is looked for."""
        flow = await in_thread(self.compiled, self.variables())
        await in_thread(check_requests, flow, self.files)
        for name, value in self.settings.items():
            setting_request(name, value)
        session_id = self.session_id or (None if self.serial else flow.session_id or None)
        return await session_or_device_route(job, session_id, self.serial)


class RunScriptInput(RunInput, ScriptInput):
    pass


class RunTaskInput(TaskInput, RunInput):
    pass


@command("task json run", "/tasks/run", where=Where.WORKER, changes_device=True)
def run_task(call: Call, args: RunTaskInput) -> Ran:
    """Run a JSON task that is given as text. `task run` takes a file."""
    return _run(call, args)


@command("task script run", "/tasks/script/run", where=Where.WORKER, changes_device=True)
def run_script(call: Call, args: RunScriptInput) -> Ran:
    """Run a script that is given as text. `task run` takes a file."""
    return _run(call, args)


def _run(call: Call, args: RunInput) -> Ran:
    limit_s = (args.timeout_ms or args.compiled(args.variables()).budget_ms) / 1000
    deadline, stops = call.deadline.sooner(limit_s), args.stop_on_failure
    with ExitStack() as held:
        with getting_ready(deadline):
            driver = held.enter_context(driving(call.job, ready_by=deadline, only_if_free=args.only_if_free))
        preparation = Preparation(driver, call.deadline)
        if args.apk:
            preparation.install(args.apk)
            deadline = call.deadline.sooner(limit_s)
        variables = args.variables(
            AD_SESSION=driver.session.id, AD_DEVICE=driver.phone.serial, AD_ARTIFACTS=args.artifacts
        )
        flow, driver.files = args.compiled(variables), args.files
        driver.updates_baselines = args.update
        preparation.add_to(flow, args.settings)
        mender = Mender(driver, flow) if args.repair else None
        attempts = [play(driver, flow, deadline, stop_on_failure=stops, run_id=args.run_id, mend=mender)]
        notes = []
        for attempt in range(2, 2 + (flow.retries if args.retries is None else args.retries)):
            if mender or attempts[-1].verdict is not Verdict.FAILED or attempts[-1].timed_out:
                break
            try:
                _reset(driver, flow, args, variables, call.deadline.sooner(limit_s))
                deadline = call.deadline.sooner(limit_s)
                attempts.append(play(driver, flow, deadline, stop_on_failure=stops, attempt=attempt))
            except CommandError as obstacle:
                notes.append(f"It was not tried again. {obstacle.message}")
                break
        # Before the session closes, after which short secrets are forgotten.
        reply = reply_to(attempts, driver.secrets, stop_on_failure=stops, notes=notes)
        reply.build = preparation.build
        reply.mended = driver.secrets.mask_json(mender.mended) if mender else None
        options = args.model_dump(include=repeating.OPTIONS)
        request = repeating.request_of(driver, args.source()[0], variables, options)
        if flow.ends_session and reply.passed and not args.keep_session:
            driver.close_session()
    # Only now, with the device free, is the run offered again.
    repeating.keep(call.job.diagnostic_id, request)
    return reply


def _reset(driver: Driver, flow: Flow, args: RunInput, variables: Variables, deadline: Deadline) -> None:
    """Restores the flow's starting point, or raises."""
    name = args.reset_name or flow.headers.reset
    if name in args.includes:
        macro = compile_flow(name, args.includes[name], variables, args.includes)
        error = play(driver, macro, deadline, traced=False).error
        obstacle = error and f"Its reset did not pass: {error.message}"
    elif name:
        obstacle = f"Its @reset, {name}, was not sent in `includes`."
    elif flow.app:
        driver.require("app reset" if args.clear_data else "app force-stop", {"package": flow.app}, deadline)
        return
    else:
        obstacle = "It has no @reset and launches no app, so nothing says how to reset it."
    if obstacle:
        raise CommandError(FlowCode.TASK_FAILED, str(obstacle), "Give it a @reset that passes.")
