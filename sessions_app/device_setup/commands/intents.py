"""Links and intents."""

import re
from typing import Annotated

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Flags, Positional, quoted, when_present
from agentweb.core.table import Where, command
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.control import packages
from devices.parsers.activities import parse_start
from sessions_app.device_setup.activities import (
    CLEAR_TOP,
    confirm_in_front,
    is_chooser,
    require_unlocked,
    start_activity,
)
from sessions_app.device_setup.app_names import package_named
from sessions_app.device_setup.codes import SetupCode
from sessions_app.device_setup.extras import ExtrasInput
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.actions import Acted, ActionInput, finish, look_if_settling
from sessions_app.ui.settling import look_before_leaving

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s\0]+")
_MAX_URI = 8000
_ACTION = re.compile(r"\w[\w.:/-]{0,254}")
_BROADCAST_DONE = re.compile(r'^Broadcast completed: result=(-?\d{1,10})(?:, data="(.*)")?', re.M | re.S)
_COMPONENT = re.compile(r"[\w.]{1,255}/\.?[\w$][\w$.]{0,254}")


class IntentFields(SessionInput):
    action: Annotated[str | None, Flags("--action", "-a")] = None
    """Such as android.intent.action.VIEW."""
    data_uri: Annotated[str | None, Flags("--data")] = None
    """The intent's link."""
    component: Annotated[str | None, Flags("--component", "-n")] = None
    """The activity, as package/.Class."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """Let only this app handle it."""

    def words(self) -> list[str]:
        """As `am` and `pm` take an intent."""
        if self.data_uri is not None:
            _check_uri(self.data_uri)
        if self.package is not None:
            packages.check_package_name(self.package)
        if self.action is not None and not _ACTION.fullmatch(self.action):
            raise _invalid_intent(f"{self.action[:80]!r} is not an action.")
        if self.component is not None and not _COMPONENT.fullmatch(self.component):
            raise _invalid_intent(f"{self.component[:80]!r} is not a component.")
        options = {"-a": self.action, "-d": self.data_uri, "-n": self.component}
        words = [word for option, value in options.items() if value for word in (option, value)]
        if not words and not self.package:
            raise _invalid_intent("The intent is empty.")
        # A bare package adds the launcher's category, which is right only when there is nothing else.
        return [*words, *["-p"] * bool(words), self.package] if self.package else words

    def echo(self) -> dict[str, str | None]:
        return self.model_dump(include={"action", "data_uri", "component", "package"})


def _invalid_intent(message: str) -> CommandError:
    return CommandError(
        SetupCode.INVALID_INTENT,
        message,
        "Give one or more of --action android.intent.action.VIEW, --data URI, --component PACKAGE/.Class "
        "and --package.",
    )


def _check_uri(uri: str) -> None:
    if len(uri) > _MAX_URI or not _URI.fullmatch(uri):
        raise CommandError(
            SetupCode.INVALID_URI,
            f"{uri[:80]!r} is not a link, or is over {_MAX_URI} characters.",
            "Give one such as https://example.com/a or myapp://cart, with %20 for a space.",
        )


class StartInput(ActionInput):
    wait_debugger: bool = False
    """Hold the app at its start until a debugger attaches."""


class Opened(Acted):
    wait_debugger: bool
    opened: str | None = when_present("The activity that took it.")


def _open(call: SessionCall, args: StartInput, words: list[str], what: str, reply: Opened) -> None:
    # Known before the start, so that a crash during it is reported.
    expected = packages.resolve_activity(call, words)[0]
    call.session.packages.update([expected.partition("/")[0]] if expected else [])
    before = look_if_settling(call, args)
    look_before_leaving(call)
    remediation = "`agentweb app resolve-intent` shows what handles it. The activity must be exported."
    started = start_activity(call, words, what, remediation, wait_debugger=args.wait_debugger)
    reply.opened = started.component or expected
    reply.did = f"opened {what}" + (f" in {reply.opened}" if reply.opened else "")
    if reply.opened is None or is_chooser(reply.opened):
        require_unlocked(call, what)
    if reply.opened is None:
        reply.warn("The device does not say which app took it.")
    elif is_chooser(reply.opened):
        reply.warn("Several apps can take it, so Android is asking which. Name one with --package.")
    else:
        package = reply.opened.partition("/")[0]
        call.session.packages.add(package)
        reply.warn(confirm_in_front(call, package, what, wait_debugger=args.wait_debugger))
    finish(call, args, reply, before)


class DeeplinkInput(StartInput):
    uri: Annotated[str, Positional()]
    """The link, such as myapp://cart."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """Let only this app handle it: its package, or the name under its icon."""


class LinkOpened(Opened):
    uri: str


@command("app deeplink", "/app/deeplink", where=Where.LANE, changes_device=True)
def deeplink(call: SessionCall, args: DeeplinkInput) -> LinkOpened:
    """Open a link, and confirm that an app took it."""
    package = args.package
    if package and not packages.is_package_name(package):
        package = package_named(call, package)
    intent = IntentFields(action="android.intent.action.VIEW", data_uri=args.uri, package=package)
    reply = LinkOpened(did="", uri=args.uri, wait_debugger=args.wait_debugger)
    _open(call, args, [CLEAR_TOP, *intent.words()], quoted(args.uri[:200]), reply)
    return reply


class IntentInput(StartInput, IntentFields, ExtrasInput):
    pass


class IntentOpened(Opened):
    action: str | None
    data_uri: str | None
    component: str | None
    package: str | None


@command("app intent", "/app/intent", where=Where.LANE, changes_device=True)
def intent(call: SessionCall, args: IntentInput) -> IntentOpened:
    """Start an activity by an intent, and confirm that it came up."""
    reply = IntentOpened.model_validate({"did": "", "wait_debugger": args.wait_debugger, **args.echo()})
    # A task that is only brought to the front never sees the extras.
    words = [*[CLEAR_TOP] * bool(args.extras), *args.extra_words(), *args.words()]
    _open(call, args, words, quoted(shell_line(*args.words())[:200]), reply)
    return reply


class BroadcastInput(ActionInput, IntentFields, ExtrasInput):
    action: Annotated[str, Positional()]
    """Such as com.example.app.SYNC."""
    component: Annotated[str | None, Flags("--component", "-n")] = None
    """The receiver, as package/.Class."""


class Broadcast(Acted):
    result_code: int
    """What a receiver set. It is also 0 if none took it."""
    result_data: str | None = when_present("What a receiver set.")


@command("app broadcast", "/app/broadcast", where=Where.LANE, changes_device=True)
def broadcast(call: SessionCall, args: BroadcastInput) -> Broadcast:
    """Send a broadcast, and wait for its receivers. Android does not say whether it had any."""
    line = shell_line("am", "broadcast", *args.extra_words(), *args.words())
    if package := args.package or (args.component or "").partition("/")[0]:
        packages.require_installed(call, package)
        call.session.packages.add(package)
    before = look_if_settling(call, args)
    printed = call.send_shell(line).output
    if not (done := _BROADCAST_DONE.search(printed)):
        said = what_it_said(parse_start(printed).error or printed)
        raise CommandError(
            Code.ACTION_FAILED,
            f"The broadcast was not sent. The device said {said}.",
            "Only the system may send a protected broadcast, such as BOOT_COMPLETED.",
        )
    result = f", with the result {done[1]}" if done[1] != "0" else ""
    result += f" {quoted(done[2][:200])}" if done[2] else ""
    reply = Broadcast(did=f"sent {args.action}{result}", result_code=int(done[1]), result_data=done[2])
    if not package:
        reply.warn("From Android 8, a receiver in a manifest gets it only with --package.")
    return finish(call, args, reply, before)


class Resolved(Done):
    session_id: str
    action: str | None
    data_uri: str | None
    component: str | None
    package: str | None
    resolved: bool
    resolved_component: str | None
    output: str

    def lines(self) -> list[str]:
        return [self.resolved_component or "No activity found"]


@command("app resolve-intent", "/app/resolve_intent", where=Where.WORKER)
def resolve_intent(call: SessionCall, args: IntentFields) -> Resolved:
    """Show which activity an intent would start."""
    component, printed = packages.resolve_activity(call, args.words())
    if component is None and "No activity found" not in printed:
        message = f"The package manager said {what_it_said(printed)}."
        raise CommandError(Code.ADB_COMMAND, message, "It needs Android 7 or newer, fully booted.")
    several = component and is_chooser(component)
    found = {"resolved": component is not None, "resolved_component": component, "output": printed}
    warning = "Several apps can take it, so Android would ask which." if several else None
    return Resolved.model_validate(
        {"session_id": call.session.id, "warning": warning, **found, **args.echo()}
    )
