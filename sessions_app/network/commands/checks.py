"""`expect request`. A request that was not seen is absent only if it could have been seen."""

import time
from typing import Annotated, Any

from pydantic import Field, PrivateAttr

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Problem, Typed
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from agentweb.core.wording import counted, one_line
from devices.control.switches import switch_named
from devices.proxy.codes import ProxyCode
from sessions_app.network.capture import SOME_APP, Capture
from sessions_app.network.commands.capturing import SWITCH, capture_of, not_capturing
from sessions_app.network.commands.stubs import Method, UrlPattern
from sessions_app.network.patterns import Pattern, body_has
from sessions_app.network.traffic import MOST_RECENT, Seen
from sessions_app.session.calls import SessionCall
from sessions_app.ui.commands.checks import Actual, Expected, WaitInput
from sessions_app.ui.conditions import Finding
from traces.masking import Masker
from traces.network.masking import mask_text

# A count holds only once no further request has come for this long, since the input or the last match.
_QUIET_S = 1.0
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class RequestInput(WaitInput):
    url: UrlPattern
    """A path such as /api/orders, a host, or both. * stands for any text."""
    method: Method = None
    """Its method."""
    status: Annotated[int | None, Field(ge=100, le=599)] = None
    """Its response's status."""
    body: Annotated[str | None, Field(min_length=1, max_length=64_000), Typed()] = None
    """Text that its body contains, or a JSON object whose fields it has."""
    count: Annotated[int | None, Field(ge=0, le=MOST_RECENT)] = None
    """Exactly this many, which may be 0. Without it, at least one."""
    since_start: Annotated[bool, Flags("--all")] = False
    """Look at all since `network start`, and not only at those since the last input."""

    def patience_s(self) -> float:
        return super().patience_s() + (0 if self.count is None else _QUIET_S)


class RequestExpected(Expected):
    _kept: dict[str, Any] = PrivateAttr(default_factory=dict)

    def request_as_kept(self) -> dict[str, Any]:
        return self._kept


class _Search:
    """One look at the capture's recent requests."""

    def __init__(
        self, capture: Capture, args: RequestInput, pattern: Pattern, cause: str, masker: Masker
    ) -> None:
        self._args, self._masker = args, masker
        recent = [seen for seen in capture.traffic.recent() if seen.method != "CONNECT"]
        self.in_scope = [seen for seen in recent if args.since_start or seen.cause == cause]
        self.ever_addressed = [seen for seen in recent if pattern.matches(seen.method, seen.url)]
        self.addressed = [seen for seen in self.ever_addressed if args.since_start or seen.cause == cause]
        verdicts = [(seen, self._fits(seen)) for seen in self.addressed]
        self.found = [seen for seen, fits in verdicts if fits]
        self.unsure = [seen for seen, fits in verdicts if fits is None]

    def _fits(self, seen: Seen) -> bool | None:
        """None while it is pending, and where the part of its body that would tell is not kept."""
        status, body, sent = self._args.status, self._args.body, seen.sent
        if status and seen.status != status:
            return None if seen.elapsed_ms is None else False
        if body and not (sent and body_has(sent.body, body)):
            return None if sent is None or sent.is_cut else False
        return True

    def describe(self, seen: Seen, *, with_body: bool = False) -> str:
        outcome = seen.status or seen.error or "pending"
        words = f"{seen.key} {seen.method} {seen.address} -> {outcome}{' (stub)' * seen.stubbed}"
        line = one_line(mask_text(words, self._masker), 300)
        if not (with_body and self._args.body and seen.sent):
            return line
        return f"{line} with the body {one_line(mask_text(seen.sent.body, self._masker), 300) or 'empty'}"

    def account_of_miss(self, wanted: str) -> str:
        since = "since the capture began" if self._args.since_start else "since the last input"
        if self.found:
            last = self.describe(self.found[-1])
            return f"{counted(len(self.found), 'request')} matched {since}, the last {last}"
        if self.addressed:
            return f"the nearest is {self.describe(self.addressed[-1], with_body=True)}"
        missing = f"no {wanted} was sent {since}"
        if self.ever_addressed:
            return f"{missing}. {self.describe(self.ever_addressed[-1])} came earlier, and counts with --all"
        return (
            f"{missing}, only {'; '.join(map(self.describe, self.in_scope[-3:]))}"
            if self.in_scope
            else missing
        )


def _blind_spot(
    call: SessionCall, capture: Capture, pattern: Pattern, search: _Search
) -> tuple[str, str] | None:
    """Why a request may have gone unseen, and what to do about it."""
    if not capture.is_on or switch_named(SWITCH).read(call) != [capture.route.address]:
        return "the device no longer uses the proxy", "Run `agentweb network start`, and repeat the action."
    if search.addressed:
        return None
    usage = capture.route.usage(call.deadline)
    app = call.session.launched or call.phone.windows(call.deadline).package or "the app"
    for host, refusers in list(capture.refusals.items()):
        if pattern.may_be_on(host) and not refusers.isdisjoint([app, SOME_APP]):
            who = app if app in refusers else "an app"
            return (
                f"{who} refused the CA for {one_line(host, 100)}, so its requests there are unseen",
                "Use a debug build that trusts `agentweb network ca`, and that pins no certificate in code.",
            )
    if search.ever_addressed:
        return None
    ignoring = "An app that ignores the system's proxy, as Flutter's does, must be told to use it."
    if any(not each.is_loopback or pattern.url.host in _LOOPBACK for each in usage.direct.get(app, ())):
        return f"{app} has connections that go past the proxy", f"Restart it, if they are old. {ignoring}"
    if app not in capture.route.users:
        return f"{app} has not been seen to use the proxy at all", ignoring
    return None


def _unseen(why: str, remediation: str) -> Finding:
    return Finding(
        None, why, CommandError(ProxyCode.TRAFFIC_UNSEEN, f"It cannot be told: {why}.", remediation)
    )


def _judge(call: SessionCall, capture: Capture, args: RequestInput, pattern: Pattern) -> Finding:
    masker, cause, count = call.secrets.past, capture.last_input, args.count
    input_at = time.time() - (time.monotonic() - call.phone.last_input_at)
    for _ in call.polls(args.patience_s()):
        is_current = capture.catch_up()
        search = _Search(capture, args, pattern, cause, masker)
        found = search.found
        capture.traffic.note_told(found)
        if found and count is None:
            return Finding(True, search.describe(found[-1]))
        if count is not None and len(found) > count:
            return Finding(False, search.account_of_miss(""))
        is_quiet = time.time() - max([input_at, *(seen.started_at for seen in found)]) >= _QUIET_S
        if (len(found) == count and is_quiet and not search.unsure) or not capture.is_on:
            break
    forgotten = capture.traffic.forgotten_cause
    if not is_current or forgotten == cause or (args.since_start and forgotten is not None):
        return _unseen(
            "there were too many requests to look at", "Check sooner after the action, or use `network list`."
        )
    if search.unsure:
        seen = search.unsure[-1]
        why = (
            "has not ended"
            if seen.elapsed_ms is None
            else "has a body that is not text, or is not kept whole"
        )
        return _unseen(
            f"{search.describe(seen)} {why}", f"Look at it with `agentweb network show {seen.key}`."
        )
    if blind := _blind_spot(call, capture, pattern, search):
        return _unseen(*blind)
    wanted = one_line(mask_text(str(pattern), masker), 200)
    if len(found) != count:
        return Finding(False, search.account_of_miss(wanted))
    if not is_quiet:
        return _unseen("more may still come", "Wait longer with --timeout-ms.")
    return Finding(
        True,
        f"no such {wanted} was sent" if search.addressed and not found else search.account_of_miss(wanted),
    )


@command("expect request", "/expect/request", where=Where.LANE, is_check=True)
def expect_request(call: SessionCall, args: RequestInput) -> RequestExpected:
    """Check that the app has sent a request since the last input. It needs `network start`."""
    pattern = Pattern.parse(args.url, args.method)
    if not (capture := capture_of(call)):
        raise not_capturing()
    finding = _judge(call, capture, args, pattern)
    hint = "See what was sent with `agentweb network list`, or wait longer with --timeout-ms."
    fault = finding.fault or CommandError(Code.EXPECTATION_FAILED, f"Not so: {finding.detail}", hint)
    error, elapsed_ms = None if finding.holds else Problem.of(fault), call.elapsed_ms()
    masker = call.secrets.past
    kept = {name: mask_text(text, masker) for name in ("url", "body") if (text := getattr(args, name))}
    reply = RequestExpected(
        status="error" if error else "done",
        verdict=Verdict.of(finding.holds),
        passed=not error,
        elapsed_ms=elapsed_ms,
        detail=finding.detail,
        assertion="request",
        session_id=call.session.id,
        expected=args.model_dump(exclude={"session_id"}, exclude_defaults=True) | kept,
        actual=Actual(status="timeout" if error else "done", elapsed_ms=elapsed_ms, error=error),
        error=error,
    )
    reply._kept = kept
    return reply
