"""`network stub` and `network unstub`."""

import base64
import json
from typing import Annotated, Any

from pydantic import Field, PrivateAttr

from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import Upload
from agentweb.core.schema import Done, Flags, Positional, Typed
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, printable
from sessions_app.network.capture import Stub
from sessions_app.network.commands.capturing import SWITCH, running_capture
from sessions_app.network.patterns import Pattern
from sessions_app.session import setting_changes
from sessions_app.session.calls import SessionCall, SessionInput
from traces.network.masking import mask_message, mask_text
from traces.network.messages import Message
from traces.store.uploads import open_upload

MOST_STUBS, LARGEST_BODY = 200, 4 << 20

UrlPattern = Annotated[str, Field(min_length=1, max_length=2000), Positional()]
Method = Annotated[str | None, Field(pattern=r"^[A-Za-z-]{1,20}$"), Flags("--method", "-X")]
Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,200}:[^\r\n\x00]*$", max_length=8000)]


class StubInput(SessionInput):
    url: UrlPattern
    """A path such as /api/orders, a host, or both. * stands for any text."""
    method: Method = None
    """Only requests with this method."""
    status: Annotated[int | None, Field(ge=200, le=599)] = None
    """Answer with this status. With a body and no status, 200."""
    body: Annotated[str | None, Typed()] = None
    """Answer with this text."""
    body_file: Annotated[str | None, Upload()] = None
    """Answer with this file, of at most 4 MiB."""
    headers: Annotated[list[Header] | None, Field(max_length=50), Flags("--header", "-H"), Typed()] = None
    """A header of the answer, as 'Name: value'. It may be repeated."""
    delay_ms: Annotated[int, Field(ge=0, le=600_000)] = 0
    """Wait this long first. Alone, it delays the real server's answer."""
    drop: bool = False
    """Close the connection without an answer."""
    times: Annotated[int | None, Field(ge=1, lt=2**31)] = None
    """Only for this many requests. Without it, for all."""


class Stubbed(Done):
    stub_id: str
    description: str

    _kept: dict[str, Any] = PrivateAttr(default_factory=dict)

    def lines(self) -> list[str]:
        return [f"✓ {self.stub_id}: {self.description}"]

    def request_as_kept(self) -> dict[str, Any]:
        return self._kept


def _invalid(message: str, remediation: str) -> CommandError:
    return CommandError(Code.INVALID_REQUEST, message, remediation)


def _body_of(call: SessionCall, args: StubInput) -> bytes | None:
    if args.body is not None and args.body_file:
        raise _invalid("The stub has two bodies.", "Give --body or --body-file.")
    body = None if args.body is None else args.body.encode(errors="replace")
    if args.body_file:
        with open_upload(call.caller, args.body_file) as uploaded:
            body = uploaded.file.read(LARGEST_BODY + 1)
    if body and len(body) > LARGEST_BODY:
        raise CommandError(
            Code.TOO_LARGE, f"The body is over {LARGEST_BODY >> 20} MiB.", "Use a smaller one."
        )
    return body


def _media_type(body: bytes) -> str:
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        return "text/plain; charset=utf-8"
    return "application/json"


@command("network stub", "/network/stub", where=Where.WORKER, changes_device=True)
def stub(call: SessionCall, args: StubInput) -> Stubbed:
    """Answer matching requests in the server's place, delay them or drop them. The newest stub wins."""
    pattern, body = Pattern.parse(args.url, args.method), _body_of(call, args)
    headers = [
        (name, value.strip()) for name, _, value in (each.partition(":") for each in args.headers or ())
    ]
    status = args.status or (200 if body is not None or headers else None)
    if args.drop and status:
        raise _invalid("A dropped connection has no status, headers or body.", "Leave out --drop, or those.")
    if not (status or args.drop or args.delay_ms):
        raise _invalid("The stub would do nothing.", "Give --status, --body, --delay-ms or --drop.")
    capture, masker = running_capture(call), call.secrets.past
    if len(capture.stubs) >= MOST_STUBS:
        raise CommandError(Code.TOO_LARGE, f"There are {MOST_STUBS} stubs already.", "Run `network unstub`.")

    given = Message(headers=headers, body=args.body or "")
    if body and not given.header("content-type"):
        headers.append(("Content-Type", _media_type(body)))
    answer = {"status": status, "headers": headers, "body": base64.b64encode(body or b"").decode()}
    answer |= {"drop": args.drop, "delay_ms": args.delay_ms}
    description = (
        f"{printable(mask_text(str(pattern), masker))} -> {status or ('drop' if args.drop else 'the server')}"
    )
    description += f" after {args.delay_ms} ms" * bool(args.delay_ms)
    description += f", {counted(args.times, 'time')}" if args.times else ""
    if call.flow_step:
        # Putting this back at the flow's end drops its stubs, even if the capture began before it.
        setting_changes.remember(call, SWITCH, [capture.route.address])
    key = f"stub{next(capture.stub_numbers)}"
    capture.stubs.append(
        Stub(key, pattern, answer, description, args.times, ends_with_flow=bool(call.flow_step))
    )

    reply, kept = Stubbed(stub_id=key, description=description), mask_message(given, masker)
    reply._kept = {"url": mask_text(args.url, masker)} | ({} if args.body is None else {"body": kept.body})
    reply._kept |= {"headers": [": ".join(each) for each in kept.headers]} if args.headers else {}
    if blind := [host for host, apps in list(capture.refusals.items()) if apps and host == pattern.url.host]:
        reply.warn(f"An app has refused the CA for {blind[0]}, and its requests cannot be stubbed.")
    return reply


class UnstubInput(SessionInput):
    stub_id: Annotated[str | None, Field(max_length=40), Positional()] = None
    """The stub, such as stub1. Without it, all."""


class Unstubbed(Done):
    removed: list[str]

    def lines(self) -> list[str]:
        return [f"✓ Removed {', '.join(self.removed) or 'nothing: there were no stubs'}"]


@command("network unstub", "/network/unstub", where=Where.WORKER, changes_device=True)
def unstub(call: SessionCall, args: UnstubInput) -> Unstubbed:
    """Remove a stub, or all of them."""
    capture = running_capture(call)
    removed = [each.key for each in capture.stubs if args.stub_id in (None, each.key)]
    if args.stub_id and not removed:
        raise CommandError(
            Code.NOT_FOUND, f"There is no stub {args.stub_id!r}.", "`agentweb network list` shows the stubs."
        )
    capture.stubs = [each for each in capture.stubs if each.key not in removed]
    return Unstubbed(removed=removed)
