"""`trace replay`."""

from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from agentweb.core.calls import Call, Job, Route, RoutedInput
from agentweb.core.errors import Code, CommandError, code_named
from agentweb.core.schema import Flags, Model, Output, Problem, Typed, when_present
from agentweb.core.table import Where, command
from agentweb.core.verdicts import ExitCode
from agentweb.core.wording import one_line
from sessions_app.runs.codes import ReplayCode
from sessions_app.runs.replaying import Player, needs_files, reason_to_skip, texts_for
from sessions_app.session.codes import SessionCode
from sessions_app.session.locating import session_route
from sessions_app.session.submitting import Outcome
from sessions_app.ui.actions import Milliseconds
from traces.history.codes import ArchiveCode
from traces.history.commands.archives import SourceInput, story_from
from traces.history.comparison import changed_lines
from traces.history.markdown import step_line
from traces.models import Step
from traces.recording.story import (
    Story,
    error_of,
    has_failed,
    last_screen_of,
    outcome_of,
    screen_lines,
    screen_of,
)


class ReplayInput(SourceInput, RoutedInput):
    until_failure: bool = False
    """Stop after the first step that failed when it was recorded."""
    expect_failure: bool = False
    """Succeed if the recorded failure comes again, and fail if there is none."""
    session_id: Annotated[str | None, Flags("--session", "-s")] = None
    """Really run the steps, in this session. Without it, they are only listed."""
    secrets: Annotated[list[str], Field(max_length=1000), Flags("--secret"), Typed()] = []
    """STEP=TEXT: what a step typed, where that was masked."""
    timeout_ms: Milliseconds = 1_800_000
    """How long the whole run may take."""

    def patience_s(self) -> float:
        return self.timeout_ms / 1000 if self.session_id else 0.0

    def given_texts(self) -> dict[int, str]:
        pairs = [entry.partition("=") for entry in self.secrets]
        if not all(place.isdecimal() and len(place) < 10 and sign for place, sign, _ in pairs):
            raise CommandError(
                Code.INVALID_REQUEST,
                "A secret is not given as STEP=TEXT.",
                "A dry run lists the steps' numbers.",
            )
        return {int(place): text for place, _, text in pairs}

    async def locate(self, job: Job) -> Route:
        """A dry run needs no device, and so no worker."""
        return await session_route(job, self.session_id) if self.session_id else Route()


class Ending(Model):
    outcome: str
    error_code: str | None
    message: str
    screen: list[str]


class Divergence(Model):
    step: int
    command: str
    recorded: Ending
    now: Ending
    screen_diff: list[str]
    """`-` only as recorded, `+` only now."""

    def lines(self) -> list[str]:
        endings = (("recorded", self.recorded), ("now", self.now))
        told = [
            one_line(f"{when}: {end.error_code or end.outcome}: {end.message}", 1000) for when, end in endings
        ]
        return [*told, *(["Screen (- recorded, + now):", *self.screen_diff] if self.screen_diff else [])]


class Replayed(Output):
    status: Literal["done", "error"] = "done"
    path: str | None
    mode: Literal["dry-run", "run"]
    until_failure: bool
    stopped_at_failure: bool
    step_count: int
    steps: list[dict[str, Any]]
    """Each has step, sequence, command, method, path, request, status_code, diagnostic_id and error as they
    were recorded. A run adds result: same, diverged, skipped or not-run."""
    divergence: Divergence | None = when_present("The first step that did not end as it was recorded.")

    _lines: list[str] = PrivateAttr(default_factory=list)

    def lines(self) -> list[str]:
        return self._lines

    def text(self) -> str:
        details = [*self._lines, *(self.divergence.lines() if self.divergence else [])] if self.error else []
        return "".join(f"{line}\n" for line in details) + super().text()

    def fail(self, fault: CommandError) -> None:
        self.status, self.error = "error", Problem.of(fault)

    def http_status(self) -> int:
        return 200


@command("trace replay", "/trace/replay", where=Where.WORKER, changes_device=True)
def replay(call: Call, args: ReplayInput) -> Replayed:
    """List a trace's steps or, with --session, run them again and stop at the first that ends otherwise."""
    with story_from(call.caller, args) as story:
        steps = [step for step in story.steps if step.route]
        failed_at = next((at for at, step in enumerate(steps) if has_failed(step)), None)
        is_cut = args.until_failure and failed_at is not None
        steps = steps[: (failed_at or 0) + 1] if is_cut else steps
        reply = Replayed(
            path=args.path,
            mode="run" if args.session_id else "dry-run",
            until_failure=args.until_failure,
            stopped_at_failure=is_cut,
            step_count=len(steps),
            steps=[_as_recorded(story, step) for step in steps],
        )
        if args.session_id:
            _run(call, args, story, steps, reply)
        else:
            reply._lines = [step_line(story.trace, step) for step in steps]
            reply._lines.append(
                f"Dry run: none of these {len(steps)} steps was run. Pass --session to run them."
            )
        return reply


def _as_recorded(story: Story, step: Step) -> dict[str, Any]:
    return {
        "step": story.place_of(step),
        "sequence": story.place_of(step) + 1,
        "command": step.command,
        "method": step.method,
        "path": step.route,
        "request": step.request,
        "status_code": step.http_status,
        "diagnostic_id": step.diagnostic_id,
        "error": error_of(step, story.read),
    }


def _run(call: Call, args: ReplayInput, story: Story, steps: list[Step], reply: Replayed) -> None:
    # What the tool could not do then says nothing about the app, and is not worth doing now.
    skipped = {step.number: reason_to_skip(step) or _never_happened(story, step) for step in steps}
    unchecked = [step for step in steps if not skipped[step.number] and needs_files(step)]
    skipped |= {step.number: "it needs files that a trace does not hold" for step in unchecked}
    wanted = [step for step in steps if not skipped[step.number]]
    if not (wanted or unchecked):
        raise CommandError(
            ArchiveCode.TRACE_INVALID, "The trace has no step to run.", "Record actions or checks."
        )
    given = args.given_texts()
    player = Player(call.job, story, texts_for(story, wanted, given), set(given.values()))
    # A crash shows in whichever reply comes next, so it is compared over the whole run.
    crashes_recorded = sum(step.crashed for step in story.steps)
    crashes_now = 0
    failed_again: list[tuple[Step, Outcome]] = []
    for step, entry in zip(steps, reply.steps, strict=True):
        if reply.error:
            entry["result"] = "not-run"
            continue
        if why := skipped[step.number]:
            entry |= {"result": "skipped", "why": why}
            continue
        now = player.play(step)
        crashes_now += bool(now.reply.get("crashes"))
        is_same = (now.exit_code == 0) == (step.exit_code == 0) and now.error_code in ("", step.error_code)
        if is_same and crashes_now <= crashes_recorded:
            entry["result"] = "same"
            failed_again += [(step, now)] * bool(now.exit_code or now.reply.get("crashes"))
            reply._lines.append(f"same: {step_line(story.trace, step)}")
        else:
            entry["result"] = "diverged"
            _diverge(reply, story, step, now, player)
    left_out = [story.place_of(s) for s in steps if skipped[s.number] not in (None, "it changes nothing")]
    if left_out:
        reply.warning = f"These steps were not run again: {_listed(left_out)}."
    if reply.error:
        return
    if not crashes_now and any(step.crashed for step in (steps if reply.stopped_at_failure else story.steps)):
        message = "The app crashed when this was recorded, and no step of the replay saw a crash."
        reply.fail(CommandError(ReplayCode.REPLAY_DIVERGED, message, "It may be fixed, or flaky."))
    elif unchecked and not failed_again:
        reply.fail(_incomplete(story, unchecked))
    else:
        _conclude(reply, story, len(wanted), failed_again, expects_failure=args.expect_failure)


def _listed(places: list[int]) -> str:
    return ", ".join(map(str, places[:30]))


def _incomplete(story: Story, unchecked: list[Step]) -> CommandError:
    """Nothing failed, but a check that was left out might have."""
    places = [story.place_of(step) for step in unchecked]
    return CommandError(
        ReplayCode.REPLAY_INCOMPLETE,
        f"No step failed, but these need your files and were not run: {_listed(places)}.",
        "Run them in a flow, which sends its files. `agentweb task record` writes one from a trace.",
        steps=places,
    )


def _conclude(
    reply: Replayed, story: Story, count: int, failed: list[tuple[Step, Outcome]], *, expects_failure: bool
) -> None:
    """For a run in which every step ended as it was recorded."""
    said = f"{count} steps ended as they were recorded"
    if failed:
        places = [story.place_of(step) for step, _ in failed]
        said += f", {len(failed)} of them by failing again (step {_listed(places)})"
        reply.url = failed[0][1].reply.get("url")
    if bool(failed) == expects_failure:
        reply._lines.append(f"✓ {said}")
    elif failed:
        hint = "Pass --expect-failure if reproducing it is the aim."
        reply.fail(CommandError(ReplayCode.FAILED_AGAIN, f"{said}.", hint, steps=places))
    else:
        hint = "Leave out --expect-failure, or replay a trace that failed."
        reply.fail(CommandError(ReplayCode.NOTHING_FAILED, f"{said}, and none of them failed.", hint))


def _never_happened(story: Story, step: Step) -> str | None:
    context = (error_of(step, story.read) or {}).get("context")
    sent_nothing = isinstance(context, dict) and context.get("input_sent") is False
    is_void = step.exit_code == ExitCode.USAGE or (
        step.exit_code == ExitCode.UNDETERMINED and (sent_nothing or not step.changes_device)
    )
    was_held_back = sent_nothing and step.error_code == SessionCode.APP_CRASHED.wire_name
    was_skipped = step.error_code and not step.exit_code
    return "it changes nothing" if is_void or was_held_back or was_skipped else None


def _diverge(reply: Replayed, story: Story, step: Step, now: Outcome, player: Player) -> None:
    error, crashes = now.reply.get("error"), now.reply.get("crashes")
    # For a step that was refused now, the screen that matters is the one on which it began.
    then = screen_lines(
        (error and screen_of(step.tree_files("before"), story.read)) or last_screen_of(step, story.read)
    )
    mask = player.session.recorder.secrets.mask
    today = player.session.screen_lines_now()
    if crashes:
        said = crashes[0]["summary"]
    else:
        said = error["message"] if error else now.reply.get("did") or now.reply.get("detail")
    place = story.place_of(step)
    reply.url = now.reply.get("url")
    reply.divergence = Divergence(
        step=place,
        command=step.command,
        recorded=Ending(
            outcome=outcome_of(step.exit_code, step.crashed),
            error_code=step.error_code or None,
            message=str((error_of(step, story.read) or {}).get("message") or step.headline),
            screen=then,
        ),
        now=Ending(
            outcome=outcome_of(now.exit_code, bool(crashes)),
            error_code=now.error_code or None,
            message=mask(str(said or "")),
            screen=today,
        ),
        screen_diff=changed_lines(then, today) if then and today else [],
    )
    # A session that somebody stopped says nothing about the app.
    if error and (now.exit_code == ExitCode.UNDETERMINED or now.error_code == Code.SESSION_EXPIRED.wire_name):
        fault = CommandError(
            code_named(now.error_code), f"Step {place} could not be run.", error["remediation"]
        )
    else:
        fault = CommandError(
            ReplayCode.REPLAY_DIVERGED,
            f"Step {place}, `{step.command}`, did not end as it was recorded. The rest were not run.",
            f"See {reply.url}" if reply.url else "Start from the screen on which the trace began.",
        )
    reply.fail(fault)
