"""`reliability profile`: six readings of an app in one reply."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import PrivateAttr

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Output
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, one_line
from devices.adb.codes import DeviceCode
from devices.control.packages import require_installed
from devices.reliability.codes import ReliabilityCode
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.reliability.commands import postmortem, vitals
from sessions_app.reliability.wording import UNAVAILABLE, frames_line, memory_line
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice

Reading = TypeVar("Reading", bound=Output)

_OF_ONE_SECTION = (ReliabilityCode.UNAVAILABLE, DeviceCode.PROCESS_NOT_FOUND, Code.ADB_COMMAND)


class ProfileInput(AppInput):
    since: postmortem.Since = None
    """Where the events start: a number of entries, a time, or an age such as 5m."""
    include_raw: Annotated[bool, Flags("--raw")] = False
    """Add what the device printed to each section."""


class Profile(OnDevice):
    package: str
    since: str | None
    include_raw: bool
    sections: dict[str, dict[str, Any]] = {}
    """process, memory, graphics, background, exit_info and events. Each is `done`, or `unavailable`."""
    output: str = ""

    _lines: list[str] = PrivateAttr(default_factory=list)

    def add(
        self,
        name: str,
        read: Callable[[], Reading],
        fields: Callable[[Reading], dict[str, Any]],
        line: Callable[[Reading], str],
    ) -> None:
        try:
            reading = read()
        except CommandError as fault:
            if fault.code not in _OF_ONE_SECTION:
                raise
            self.sections[name] = {"status": UNAVAILABLE, "error": fault.as_json()}
            self._lines.append(f"{name}: {UNAVAILABLE} ({fault.message})")
            return
        raw: str = vars(reading)["output"]
        self.sections[name] = {"status": "done", "line_count": len(raw.splitlines()), **fields(reading)}
        self._lines.append(f"{name}: {line(reading)}")
        if self.include_raw:
            self.sections[name]["output"] = raw
            self._lines += (f"  {one_line(each)}" for each in raw.rstrip().split("\n") if raw)

    def lines(self) -> list[str]:
        return [f"PROFILE {self.package}", *self._lines]


def _after_name(reading: Output) -> str:
    return reading.lines()[0].partition(": ")[2]


@command("reliability profile", "/reliability/profile", where=Where.WORKER)
def profile(call: SessionCall, args: ProfileInput) -> Profile:
    """Show an app's process, memory, frames, background limits, exits and events at once."""
    require_installed(call, args.package)
    reply = Profile(
        serial=call.phone.serial, package=args.package, since=args.since, include_raw=args.include_raw
    )
    app = vitals.GfxinfoInput(package=args.package)
    reply.add(
        "process",
        lambda: vitals.process(call, app),
        lambda read: read.model_dump(include={"pid", "oom_score_adj", "state", "threads"}),
        lambda read: f"pid {read.pid}, {_after_name(read)}",
    )
    reply.add(
        "memory",
        lambda: vitals.meminfo(call, vitals.MeminfoInput(package=args.package)),
        lambda read: read.model_dump(include={"summary", "objects"}),
        lambda read: memory_line(read.summary),
    )
    reply.add(
        "graphics",
        lambda: vitals.gfxinfo(call, app),
        lambda read: read.model_dump(include={"summary"}),
        lambda read: frames_line(read.summary),
    )
    reply.add(
        "background",
        lambda: vitals.background(call, args),
        lambda read: read.model_dump(include={"appops", "standby_bucket", "run_in_background", "bucket"}),
        _after_name,
    )
    reply.add(
        "exit_info",
        lambda: postmortem.exit_info(call, args),
        lambda read: {"has_recent_exit": bool(read.exits), **read.model_dump(include={"exits"})},
        lambda read: ", the last at ".join(
            [counted(len(read.exits), "exit"), *map(str.strip, read.lines()[1:2])]
        ),
    )
    reply.add(
        "events",
        lambda: postmortem.events(call, postmortem.EventsInput(package=args.package, since=args.since)),
        lambda read: read.model_dump(include={"line_count", "total_lines", "pattern"}),
        lambda read: (
            f"{read.line_count} of {read.total_lines} are this app's deaths, failures, pauses or resumes"
        ),
    )
    reply.output = "\n".join(reply.lines())
    return reply
