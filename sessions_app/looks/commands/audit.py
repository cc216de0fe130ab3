"""`ui audit` and `expect accessible`."""

from agentweb.core.errors import Code, CommandError
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from devices.fleet.phone import Observation
from devices.screen.motion import NO_EFFECT_S
from sessions_app.looks.audit.findings import (
    Audited,
    Listed,
    key_of,
    listed,
    not_checked,
    read_accepted,
    tally,
)
from sessions_app.looks.audit.rules import RULES, Audit, Finding
from sessions_app.looks.caller_files import CallersPath, CheckWithFiles, ToWrite, WithFiles, joined
from sessions_app.looks.codes import LooksCode
from sessions_app.looks.profiles import read_density
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.absence import cannot_tell, too_early
from sessions_app.ui.commands.checks import WaitInput
from sessions_app.ui.pictures import picture_of
from sessions_app.ui.reactions import await_change
from sessions_app.ui.settling import QUIET_S, START_S, wait_until_still
from traces.store import files

_MAX_ACCEPTED_BYTES = 1 << 20


@command("ui audit", "/ui/audit", where=Where.LANE)
def audit_screen(call: SessionCall, args: SessionInput) -> Audited:
    """List the screen's accessibility faults. For a saved dump, use `ui parse --audit`."""
    seen, audit, findings = _audit(call, START_S)
    return Audited(
        count=len(findings), findings=_listed(call, seen, findings), not_checked=not_checked(audit)
    )


def _audit(call: SessionCall, timeout_s: float) -> tuple[Observation, Audit, list[Finding]]:
    density = read_density(call)
    await_change(call, QUIET_S)
    seen, _ = wait_until_still(call, timeout_s)
    screen = seen.screen
    if screen.unreliable or screen.is_empty:
        raise cannot_tell(screen, screen.doubt or "its tree is empty")
    audit = Audit(screen, density, picture_of(call, screen))
    findings = audit.findings()
    if any(found.rule == "low-contrast" for found in findings):
        # The tree of a screen that is fading in holds still already.
        call.pause(NO_EFFECT_S)
        audit = Audit(screen, density, picture_of(call, screen))
        findings = audit.findings()
    return seen, audit, findings


def _listed(call: SessionCall, seen: Observation, findings: list[Finding]) -> list[Listed]:
    # A person's look in the dashboard must not start a generation of the agent's refs.
    has_refs = findings and not call.caller.in_browser
    return listed(seen.screen, findings, call.generations.refs_for(seen) if has_refs else None)


class AccessibleInput(WaitInput, WithFiles):
    accepted: CallersPath | None = None
    """A text file of findings that do not fail the check."""
    update: bool = False
    """Add this screen's findings to that file."""


class Accessible(CheckWithFiles):
    findings: list[Listed] = []
    """Those that fail the check: the first 100."""
    accepted: int = 0
    """How many others the file accepts."""
    advice: int = 0
    """How many others are only advice. `ui audit` lists them."""


@command(
    "expect accessible", "/expect/accessible", where=Where.LANE, is_check=True, client={"has_baselines": True}
)
def expect_accessible(call: SessionCall, args: AccessibleInput) -> Accessible:
    """Check that the screen has no small target, unnamed control or low contrast, but for accepted ones."""
    known = _accepted(call, args)
    seen, audit, findings = _audit(call, args.patience_s())
    mask = call.secrets.mask
    keys = {found: mask(key_of(seen.screen, found)) for found in findings if RULES[found.rule].fails}
    new = [found for found, key in keys.items() if key not in known]
    reply = Accessible(verdict=Verdict.PASSED, elapsed_ms=0, detail="")
    reply.accepted, reply.advice = len(keys) - len(new), len(findings) - len(keys)
    others = f" ({reply.accepted} accepted, {reply.advice} as advice)" * (len(findings) > len(new))
    if new and not args.update:
        reply.findings = _listed(call, seen, new)
        lines = [
            f"{tally(len(new), len(reply.findings))}{others}:",
            *(each.line() for each in reply.findings),
        ]
        remediation = "Fix them in the app. To let known ones pass, add --accepted FILE --update once."
        reply.refuse(CommandError(Code.EXPECTATION_FAILED, "\n  ".join(lines), remediation))
    elif seen.unrest:
        reply.refuse(too_early(seen.unrest.value))
    elif lacks := not_checked(audit):
        message = f"The audit is incomplete. Not checked: {'; '.join(lacks)}."
        if seen.screen.windows and seen.screen.windows.secure:
            remediation = "A secure window gives no picture: use a build without FLAG_SECURE."
            reply.refuse(CommandError(Code.CAPTURE_BLOCKED, message, remediation))
        else:
            remediation = "Run `agentweb wait idle`, and try again."
            reply.refuse(CommandError(Code.SCREEN_UNREADABLE, message, remediation))
    elif args.update and args.accepted and (new or joined(args.accepted) not in args.sent()):
        added = "".join(f"{key}\n" for key in dict.fromkeys(keys[found] for found in new))
        reply.to_write = ToWrite(path=joined(args.accepted), file=files.put(added.encode(), "txt"))
        reply.detail = f"{tally(len(new), len(new)).lower()} newly accepted{others}"
    else:
        reply.detail = f"no finding fails the screen{others}"
    reply.elapsed_ms = call.elapsed_ms()
    return reply


def _accepted(call: SessionCall, args: AccessibleInput) -> set[str]:
    if args.accepted is None:
        if args.update:
            raise CommandError(Code.INVALID_REQUEST, "--update has no file to write.", "Add --accepted FILE.")
        return set()
    if (path := joined(args.accepted)) not in args.sent():
        if args.update:
            return set()
        message = f"There is no file of accepted findings {path}."
        raise CommandError(LooksCode.BASELINE_MISSING, message, "Check the path, or write it with --update.")
    with args.opened(call.caller, path) as file:
        content = file.read(_MAX_ACCEPTED_BYTES + 1)
    try:
        if len(content) > _MAX_ACCEPTED_BYTES:
            raise ValueError(f"it is over {_MAX_ACCEPTED_BYTES >> 20} MiB")
        return read_accepted(content)
    except ValueError as why:
        message = f"The file of accepted findings {path} cannot be read: {why}."
        raise CommandError(LooksCode.BASELINE_DAMAGED, message, "Correct it, or check the path.") from None
