"""`task test`: many flows, on every free device at once."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.commands import flows
from agentweb.cli.commands.flow_files import Includes, left_out_of, reset_path
from agentweb.cli.commands.flows import Loaded, Reply
from agentweb.cli.commands.suite_options import shard_of, variants_of
from agentweb.cli.commands.workspaces import Choice, Series, choose
from agentweb.cli.local import local, option
from agentweb.client import sending, transfer
from agentweb.client.endpoint import Endpoint, to_current_server
from agentweb.client.table import Fields, spec_of
from agentweb.core.errors import Code, CommandError
from agentweb.core.verdicts import ExitCode
from agentweb.core.wording import counted
from sessions_app.flows import reports

# A device that answers with one of these before the first step is given no more flows.
_UNUSABLE = (
    Code.DEVICE_BUSY,
    Code.DEVICE_OFFLINE,
    Code.AUTOMATION_BUSY,
    Code.AUTOMATION_FAILED,
    Code.CONTROL_TAKEN,
    Code.WORKER_LOST,
)
_OUT_OF_ORDER = {"status": "skipped", "skipped": "An earlier flow of its flowsOrder did not pass."}
_UNUSABLE_NAMES = frozenset(code.wire_name for code in _UNUSABLE)


@local(
    "task test",
    option("--device -d", "list", "Use only this device. It may be repeated.", "serials"),
    *flows.RUNNING,
    option("--tag", "list", "Run only the flows with this @tag. It may be repeated.", "tags"),
    option("--fail-fast", "set", "Start no more flows once one has not passed."),
    option("--junit", "str", "Write a JUnit report to this file."),
    option("--apk", "list", "Install this build, and prove that it is what ran. Repeat it for splits."),
    option("--report", "str", "Write index.html, summary.md and junit.xml to this folder."),
    option("--report-url", "str", "Where that folder will be published, for the links in summary.md."),
    option("--shard", "str", "Run one part of the flows, such as 2/4."),
    option(
        "--matrix",
        "list",
        "SETTING=A,B: run each flow with each value of a `device set`. It may be repeated.",
    ),
    takes=flows.FLOWS,
)
def test(fields: Fields) -> int:
    """Run flows across the free devices."""
    timeout_ms = flows.timeout_ms_of(fields, "task test")
    if not 0 <= fields.get("retries", 0) <= 3:
        raise UsageError("--retries takes 0 to 3.", "task test")
    flows.variables_of(fields)
    variants, (shard, shards) = variants_of(fields.get("matrix", [])), shard_of(fields.get("shard", "1/1"))
    if "report_url" in fields and "report" not in fields:
        raise UsageError("--report-url needs --report.", "task test")
    began, reporter = time.monotonic(), None
    if fields.keys() & {"junit", "report"}:
        from agentweb.cli.commands.suite_reports import Reporter

        reporter = Reporter(fields)
    suite = _Suite(fields, reporter.fetch if reporter else lambda reply: None)
    choice, parts = _chosen(fields)
    build = {"apk": [transfer.upload(path) for path in fields["apk"]]} if "apk" in fields else {}
    for series in choice.series[shard - 1 :: shards]:
        suite.add(series, choice, timeout_ms, variants, build)
    suite.run()
    replies = [case.reply for case in suite.cases]
    outcomes = Counter(map(reports.outcome_of, replies))
    exit_code = _exit_code(outcomes, replies)
    summary: Reply = {
        "status": "failed" if exit_code else "done",
        "passed": not exit_code,
        "counts": outcomes,
    }
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    total = counted(len(replies), "run" if "matrix" in fields else "flow")
    text = f"{'✗' if exit_code else '✓'} {total}: {counts or 'this shard has none'}"
    if parts:
        text = reports.printable(
            f"Not run by themselves, since other flows use them: {', '.join(parts)}\n{text}"
        )
    text = "".join(reports.printable(f"{line}\n") for line in choice.lines()) + text
    summary |= {"left_out": choice.left_out, "warnings": choice.warnings}
    if builds := dict.fromkeys(reports.build_line(reply["build"]) for reply in replies if reply.get("build")):
        text = "".join(reports.printable(f"Build: {build}\n") for build in builds) + text
    title = " ".join(fields["path"]) + f", shard {shard} of {shards}" * (shards > 1)
    seconds = time.monotonic() - began
    try:
        if url := _publish(title, replies, seconds):
            summary["url"], text = url, reports.printable(f"Suite: {url}\n") + text
    except CommandError as error:
        warning = f"The dashboard does not have this suite. {error.message}"
        summary["warnings"] = [*choice.warnings, warning]
        text = reports.printable(f"Warning: {warning}\n") + text
    try:
        if reporter:
            reporter.write(title, replies, seconds)
        if reporter and reporter.folder:
            summary["report"] = str(reporter.folder.path / "index.html")
            text = reports.printable(f"Report: {summary['report']}\n") + text
    finally:
        printing.write_result(fields, summary | {"flows": replies, "parts": parts}, text)
    return exit_code


def _publish(title: str, replies: list[Reply], seconds: float) -> str | None:
    """Gives the dashboard the verdicts, and returns their page. No server is started just for this."""
    endpoint = Endpoint()
    if not replies or not (server := endpoint.connect() if endpoint.url else to_current_server()):
        return None
    cases = [
        {"outcome": reports.outcome_of(reply), "message": _reason(reply)[:2000]}
        | {
            name: reports.printable(reply[name])
            for name in ("source_name", "variant", "run_id")
            if name in reply
        }
        for reply in replies
    ]
    suite = {"title": reports.printable(title)[:500], "elapsed_ms": seconds * 1000, "cases": cases}
    told = sending.send(spec_of("task suite add"), suite, over=server).json()
    if "error" in told:
        raise CommandError(Code.SERVICE_UNAVAILABLE, told["error"]["message"], told["error"]["remediation"])
    return str(told["url"])


def _reason(reply: Reply) -> str:
    error = reply.get("error", {})
    hint = "" if "run_id" in reply else error.get("remediation", "")
    return reports.printable(reply.get("skipped") or f"{error.get('message', '')} {hint}".strip())


def _exit_code(outcomes: Counter[str], replies: list[Reply]) -> ExitCode:
    if outcomes["failed"] or outcomes["invalid"]:
        return ExitCode.FAILED
    if any(reply.get("error", {}).get("code") == "ERR_TASK_TIMEOUT" for reply in replies):
        return ExitCode.TIMED_OUT
    return ExitCode.UNDETERMINED if outcomes["undetermined"] else ExitCode.DONE


def _chosen(fields: Fields) -> tuple[Choice, list[str]]:
    """Returns the flows to run, and those left out because another flow includes them or resets with them."""
    paths, tags = flows.paths_in(fields["path"]), set(fields.get("tags", ()))
    parts: set[str] = set()
    compiled = {}
    for path in paths:
        includes = Includes()
        with suppress(CommandError):
            flow = compiled[path] = flows.load(path, fields, validating=True, includes=includes).flow
            used = [*includes, *([str(reset_path(path, flow.headers.reset))] if flow.headers.reset else [])]
            parts |= {os.path.realpath(name) for name in used} - {os.path.realpath(path)}
    choice = choose(fields["path"], paths, compiled, tags)
    for path, is_named in paths.items():
        is_untagged = (
            tags and path in compiled and _folded(tags).isdisjoint(_folded(compiled[path].headers.tags))
        )
        is_open = path not in choice.variables and path not in choice.left_out
        if is_open and not is_untagged and (is_named or os.path.realpath(path) not in parts):
            choice.series.append(Series([path]))
    chosen = {path for series in choice.series for path in series.paths}
    used = [path for path in paths if path not in chosen and os.path.realpath(path) in parts]
    choice.left_out = {path: why for path, why in choice.left_out.items() if path not in used}
    strays = left_out_of(fields["path"]).items()
    choice.left_out |= {path: why for path, why in strays if os.path.realpath(path) not in parts}
    if not chosen:
        message = " ".join(["No flow is left to run.", *choice.lines()])
        raise CommandError(Code.FILE_NOT_FOUND, message, "Check the paths, and any --tag.")
    return choice, used


def _folded(tags: Iterable[str]) -> set[str]:
    return {tag.strip().casefold() for listed in tags for tag in listed.split(",")}


@dataclass
class _Case:
    """A flow in one variant."""

    path: str
    variant: str = ""
    reply: Reply = field(default_factory=dict)


_Work = tuple[_Case, Loaded, Fields]


@dataclass
class _Queue:
    """A series in one variant."""

    stops_at_failure: bool
    work: deque[_Work] = field(default_factory=deque)


class _Suite:
    def __init__(self, fields: Fields, on_reply: Callable[[Reply], None]) -> None:
        self._fields, self._on_reply = fields, on_reply
        self.cases: list[_Case] = []
        self._waiting: deque[_Queue] = deque()
        self._in_progress = 0
        self._is_stopped = False
        self._changed = threading.Condition()
        hint = (
            "Wait, attach a device, or run `agentweb virtual run`. A session that you started holds one too."
        )
        self._why_not_run = CommandError(Code.DEVICE_OFFLINE, "No device is free.", hint).as_reply()

    def add(
        self,
        series: Series,
        choice: Choice,
        timeout_ms: int | None,
        variants: list[dict[str, str]],
        build: Fields,
    ) -> None:
        queues = [_Queue(series.stops_at_failure) for _ in variants]
        is_broken = False
        for path in series.paths:
            env = [f"{name}={value}" for name, value in choice.variables.get(path, {}).items()]
            try:
                loaded = flows.load(path, self._fields | {"env": env + self._fields.get("env", [])})
                request = flows.request_for(loaded, self._fields, timeout_ms) | build
            except CommandError as error:
                self.cases.append(_Case(path))
                self._report(self.cases[-1], error.as_reply() | {"invalid": True})
                is_broken = series.stops_at_failure
                continue
            for settings, queue in zip(variants, queues, strict=True):
                self.cases.append(_Case(path, reports.variant_name(settings)))
                work = self.cases[-1], loaded, request | ({"settings": settings} if settings else {})
                if is_broken:
                    self._pass_over([work], _OUT_OF_ORDER)
                else:
                    queue.work.append(work)
        self._waiting += (queue for queue in queues if queue.work)

    def _pass_over(self, unrun: Iterable[_Work], ending: Reply) -> None:
        for case, loaded, _ in unrun:
            self._report(case, {"label": loaded.flow.label} | ending)

    def run(self) -> None:
        try:
            serials = self._free_devices() if self._waiting and not self._is_stopped else []
        except CommandError as error:
            serials, self._why_not_run = [], error.as_reply()
        threads = [threading.Thread(target=self._work, args=[serial], daemon=True) for serial in serials]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        skipped = {"status": "skipped", "skipped": "An earlier flow did not pass, and --fail-fast was given."}
        ending = skipped if self._is_stopped else self._why_not_run
        for queue in self._waiting:
            self._pass_over(queue.work, ending)

    def _free_devices(self) -> list[str]:
        listed = sending.send(spec_of("device list"), {}).json()
        if "error" in listed:
            self._why_not_run = listed
            return []
        if named := self._fields.get("serials") or list(filter(None, [os.environ.get("ANDROID_SERIAL")])):
            return list(dict.fromkeys(named))
        # A verdict must not come from the demo phone because the real ones were busy.
        real = [device for device in listed["devices"] if not device["virtual"]]
        return [device["address"] for device in real or listed["devices"] if device["free"]]

    def _work(self, serial: str) -> None:
        is_usable = True
        while is_usable and (taken := self._take()):
            try:
                is_usable = self._run_queue(serial, taken)
            finally:
                with self._changed:
                    self._in_progress -= 1
                    self._changed.notify_all()

    def _take(self) -> _Queue | None:
        """Takes the next flow. It waits while others run, since an unusable device hands its flow back."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._in_progress)
            if self._is_stopped or not self._waiting:
                return None
            self._in_progress += 1
            return self._waiting.popleft()

    def _run_queue(self, serial: str, queue: _Queue) -> bool:
        """Hands back what is left of it, if the device is unusable or the suite has stopped."""
        is_usable = True
        while queue.work and not self._is_stopped and (is_usable := self._run_on(serial, *queue.work[0])):
            case, _, _ = queue.work.popleft()
            if queue.stops_at_failure and reports.outcome_of(case.reply) not in ("passed", "flaky"):
                with self._changed:
                    self._pass_over(queue.work, _OUT_OF_ORDER)
                return True
        with self._changed:
            self._waiting.extendleft([queue] if queue.work else [])
        return is_usable

    def _run_on(self, serial: str, case: _Case, loaded: Loaded, request: Fields) -> bool:
        try:
            reply, _ = flows.send(loaded, request | {"serial": serial, "only_if_free": True})
        except CommandError as error:
            reply = error.as_reply()
        self._on_reply(reply)
        refusal = {} if "run_id" in reply else reply["error"]
        with self._changed:
            if refusal and (refusal["code"] in _UNUSABLE_NAMES or refusal["context"].get("installing")):
                self._why_not_run = reply
                return False
            self._report(case, {"label": loaded.flow.label} | reply)
        return True

    def _report(self, case: _Case, reply: Reply) -> None:
        variant = {"variant": case.variant} if case.variant else {}
        reply = case.reply = reply | {"source_name": case.path} | variant
        outcome = reports.outcome_of(reply)
        self._is_stopped |= bool(self._fields.get("fail_fast")) and outcome not in ("passed", "flaky")
        if self._fields.get("json"):
            return
        where = f" on {reply['serial']} ({reply['elapsed_ms']:.0f} ms)" if "serial" in reply else ""
        where = f" [{case.variant}]{where}" if case.variant else where
        told = [] if outcome == "skipped" else reports.run_lines(reply)
        if outcome == "passed":
            told = [line for line in told if line.startswith("Warning: ")]
        details = "".join(f"  {line}\n" for each in told for line in each.split("\n"))
        printing.write(reports.printable(f"{outcome}: {case.path}{where}\n") + details)
