"""`expect screenshot`."""

import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated

from pydantic import Field, field_validator

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Positional, when_present
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from devices.control.screenshots import png_of
from devices.screen.motion import NO_EFFECT_S
from sessions_app.looks.baselines.changes import describe
from sessions_app.looks.baselines.comparison import Comparison, compare
from sessions_app.looks.baselines.pixels import Metric, difference_picture
from sessions_app.looks.baselines.shots import Shot, read_shot
from sessions_app.looks.caller_files import CallersPath, CheckWithFiles, ToWrite, WithFiles, joined
from sessions_app.looks.codes import LooksCode
from sessions_app.looks.profiles import read_profile
from sessions_app.looks.shooting import Framing, Taken, steady_shots
from sessions_app.session.calls import SessionCall
from sessions_app.ui.commands.checks import WaitInput
from sessions_app.ui.conditions import element_target
from traces.store import files

_OTHER_PROFILES_NAMED = 3


class ScreenshotInput(WaitInput, WithFiles):
    name: Annotated[CallersPath, Positional()]
    """The baseline is NAME/PROFILE.png in the folder. A name that ends in .png is one file for any device."""
    update: bool = False
    """Write the baseline, if it is missing or differs."""
    baselines: CallersPath = "baselines"
    """The folder of the baselines. In a flow, it is beside the flow's file."""
    crop: str | None = None
    """Compare only this element."""
    mask: Annotated[list[str] | None, Field(max_length=50)] = None
    """Paint over every element that this selector matches. It may be repeated."""
    tolerance: Annotated[float, Field(ge=0, lt=100)] = 0
    """The percentage of pixels that may differ."""
    metric: Metric = "perceptual"
    """perceptual ignores anti-aliasing. rgb is Maestro's: it counts colours that are over 10% apart."""
    bars: bool = False
    """Compare the status bar and the navigation bar too."""

    @field_validator("name")
    @classmethod
    def _stays_in_the_folder(cls, name: str) -> str:
        if not name.lower().endswith(".png") and {"", ".", ".."} & {*name.split("/")}:
            raise ValueError("it must be a name such as cart or checkout/empty")
        return name

    def path_for(self, profile: str) -> str:
        is_a_file = self.name.lower().endswith(".png")
        return joined(self.baselines, self.name, *[f"{profile}.png"] * (not is_a_file))


class Compared(CheckWithFiles):
    name: str
    profile: str | None = when_present("The device's size, density, API, theme, font scale and locale.")
    baseline_path: str | None = when_present("Where the caller keeps the baseline for that profile.")
    changes: list[str] | None = when_present("What differs, element by element.")
    differing_pixels: int | None = when_present("How many differ, if the sizes are equal.")
    actual_file: str | None = when_present("The picture that was taken. It can serve as a baseline.")
    baseline_file: str | None = when_present("The baseline, if it differs.")
    diff_file: str | None = when_present("A picture with the differing pixels in red.")
    accept: str | None = when_present("The command that makes this picture the baseline.")


@dataclass(frozen=True)
class _Baseline:
    profile: str
    path: str
    shot: Shot | None = None
    # Why there is no shot.
    fault: CommandError | None = None


@dataclass(frozen=True)
class _Attempt:
    taken: Taken
    baseline: _Baseline
    # None without a baseline of the same size.
    comparison: Comparison | None
    matches: bool


@command(
    "expect screenshot", "/expect/screenshot", where=Where.LANE, is_check=True, client={"has_baselines": True}
)
def expect_screenshot(call: SessionCall, args: ScreenshotInput) -> Compared:
    """Check that the screen looks like its baseline, and say what changed if it does not."""
    args.sent()
    reply = Compared(name=args.name, verdict=Verdict.PASSED, elapsed_ms=0, detail="")
    try:
        for attempt in _attempts(call, args):
            if attempt.matches or args.update or attempt.baseline.fault:
                break
    except CommandError as fault:
        if fault.code is not Code.EXPECTATION_FAILED:
            raise
        reply.refuse(fault)
    else:
        _conclude(reply, args, attempt)
    reply.elapsed_ms = call.elapsed_ms()
    return reply


def _attempts(call: SessionCall, args: ScreenshotInput) -> Iterator[_Attempt]:
    """The app may still be on its way to the expected screen, so each steady picture is tried in turn."""
    crop = element_target(call, args.crop, None) if args.crop else None
    framing = Framing(crop, [element_target(call, mask, None) for mask in args.mask or ()], args.bars)

    @cache
    def baseline_for(*_: object) -> _Baseline:
        return _load(call, args, str(read_profile(call, taken.seen)))

    # Nothing says when a new baseline's screen is ready, so it must hold still for longer.
    for taken in steady_shots(call, framing, args.patience_s(), NO_EFFECT_S if args.update else 0):
        screen = taken.seen.screen
        baseline, found = baseline_for(screen.package, screen.bounds), None
        if baseline.shot and baseline.shot.bounds == taken.shot.bounds:
            found = compare(baseline.shot, taken.shot, taken.bars, screen.bounds, args.metric, args.tolerance)
            if not found.compared:
                message = "The masks cover the whole picture, so nothing was compared."
                raise CommandError(Code.INVALID_REQUEST, message, "Mask less, or crop to something larger.")
        # A new baseline is exact, or changes within the tolerance would add up unseen.
        allowed = 0 if args.update else args.tolerance
        yield _Attempt(taken, baseline, found, found is not None and found.percent <= allowed)


def _load(call: SessionCall, args: ScreenshotInput, profile: str) -> _Baseline:
    path = args.path_for(profile)
    if path not in args.sent():
        return _Baseline(profile, path, fault=_missing(args, path))
    try:
        with args.opened(call.caller, path) as file:
            return _Baseline(profile, path, read_shot(file))
    except ValueError as why:
        remediation = "Restore it from version control, or write it anew with --update."
        message = f"The baseline {path} is damaged: {why}."
        return _Baseline(profile, path, fault=CommandError(LooksCode.BASELINE_DAMAGED, message, remediation))


def _missing(args: ScreenshotInput, path: str) -> CommandError:
    beside = [] if args.path_for("") == path else [posixpath.split(each) for each in args.sent()]
    others = sorted(name.removesuffix(".png") for folder, name in beside if folder == posixpath.dirname(path))
    more = f" and {len(others) - _OTHER_PROFILES_NAMED} more" * (len(others) > _OTHER_PROFILES_NAMED)
    note = f" Other profiles have one: {', '.join(others[:_OTHER_PROFILES_NAMED])}{more}." * bool(others)
    remediation = "If the screen is right, run this again with --update, and commit the file."
    return CommandError(LooksCode.BASELINE_MISSING, f"There is no baseline {path}.{note}", remediation)


def _conclude(reply: Compared, args: ScreenshotInput, attempt: _Attempt) -> None:
    baseline, shot, found = attempt.baseline, attempt.taken.shot, attempt.comparison
    reply.profile, reply.baseline_path = baseline.profile, baseline.path
    reply.differing_pixels = found.differing if found else None
    actual = reply.actual_file = files.put(shot.as_png(), "png")
    if attempt.matches:
        within = f", but for {_share(found)}" if found and found.differing else ""
        reply.detail = f"the screen looks like {baseline.path}{within}"
        return
    if baseline.shot:
        reply.changes = describe(baseline.shot, shot, found.changed if found else None)
    if args.update:
        reply.to_write = ToWrite(path=baseline.path, file=actual)
        what = "is new" if baseline.fault else "was updated"
        reply.detail = "\n  ".join([f"the baseline {what}, so nothing was checked", *(reply.changes or ())])
        return
    reply.accept = f"agentweb baseline accept {actual} {shlex.quote(baseline.path)}"
    if baseline.shot is None:
        assert baseline.fault
        reply.refuse(baseline.fault)
        return
    reply.baseline_file = files.put(baseline.shot.as_png(), "png")
    if found:
        difference = difference_picture(shot.image, found.changed, found.ignored)
        reply.diff_file = files.put(png_of(difference), "png")
        headline = f"The screen differs from {baseline.path} in {_share(found)}"
    else:
        now, was = ("x".join(map(str, each.image.size)) for each in (shot, baseline.shot))
        headline = f"The sizes differ: the picture is {now} px, and {baseline.path} is {was}"
    message = "\n  ".join([headline + (":" if reply.changes else "."), *(reply.changes or ())])
    remediation = f"If that is intended, run this again with --update, or run `{reply.accept}`."
    reply.refuse(CommandError(Code.EXPECTATION_FAILED, message, remediation))


def _share(found: Comparison) -> str:
    return f"{found.differing:,} pixels ({max(found.percent, 0.01):.2f}%)"
