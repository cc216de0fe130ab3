"""The notification shade, and what is in it."""

from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Model, Positional, Typed, quoted, when_present
from agentweb.core.table import Where, command
from devices.adb.codes import DeviceCode, what_it_said
from devices.control import gestures
from devices.parsers.notifications import NOTIFICATION_QUERY, Notification, parse_notifications
from devices.screen import Target, selector_from_filters
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput
from sessions_app.ui import conditions
from sessions_app.ui.commands.checks import WaitInput, declare_check
from sessions_app.ui.conditions import Finding
from sessions_app.ui.settling import START_S
from sessions_app.ui.targeting import reach

# Before Android 11 the status bar's own window grows into the shade.
_SHADE_WINDOWS = ("NotificationShade", "StatusBar")
_SHADE_MOVES_S = 3.0
_REACH_MS = 3000
_SHOWN_CHARS = 300
_REDACTED = "the device hides the text of its notifications"


class Surface(OnDevice):
    surface: str
    state: str
    output: str
    opened: str | None = when_present("After a tap on a notification: what is then in front.")

    def lines(self) -> list[str]:
        if self.opened:
            return [f"✓ Done: tapped the notification, and {self.opened} is in front"]
        return [f"✓ Done: {self.surface.replace('_', ' ')} {self.state}"]


def _move_shade(call: SessionCall, verb: str, surface: str, state: str) -> Surface:
    result = call.send_shell(f"cmd statusbar {verb}")
    call.phone.expect_motion()
    problem = f"the device said {what_it_said(result.output)}"
    for _ in () if result.status or result.output.strip() else call.polls(_SHADE_MOVES_S):
        windows = call.phone.windows(call.deadline)
        focus = windows.focus_title
        # The lock screen is drawn in the shade's window, so the focus tells nothing there.
        if focus in _SHADE_WINDOWS and windows.locked:
            problem = "the device is locked"
            break
        if focus is not None and (focus in _SHADE_WINDOWS) == (state == "open"):
            return Surface(serial=call.phone.serial, surface=surface, state=state, output="")
        problem = f"{quoted(focus) if focus else 'no window'} has the focus"
    raise CommandError(
        DeviceCode.SYSTEM_COMMAND_FAILED,
        f"The shade is not known to be {state}: {problem}.",
        "Wake and unlock the device. It needs Android 7 or newer.",
    )


def _posted(call: SessionCall, package: str | None) -> list[Notification]:
    printed = call.shell(NOTIFICATION_QUERY).output
    found = parse_notifications(printed)
    if found is None:
        message = f"The notification manager said {what_it_said(printed)}."
        raise CommandError(Code.ADB_COMMAND, message, "Wait until the device has booted, then try again.")
    return [each for each in found if package in (None, "", each.package)]


class FilterInput(TargetInput):
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """Only this app's notifications."""


class Posted(Model):
    package: str
    title: str
    text: str
    """All of it, as when it is expanded."""
    actions: list[str]

    def line(self) -> str:
        actions = f" [{', '.join(map(quoted, self.actions))}]" * bool(self.actions)
        return (
            f"{self.package} {quoted(self.title[:_SHOWN_CHARS])} {quoted(self.text[:_SHOWN_CHARS])}{actions}"
        )


def _described(call: SessionCall, found: Notification) -> Posted:
    mask = call.secrets.mask
    text, actions = mask(found.long_text or found.text), list(map(mask, found.actions))
    return Posted(package=found.package, title=mask(found.title), text=text, actions=actions)


class Notifications(OnDevice):
    notifications: list[Posted]

    def lines(self) -> list[str]:
        return [each.line() for each in self.notifications] or ["No notifications."]


# Kept out of the history, since those of a person's own phone are not the test's.
@command("system notifications list", "/system/notifications/list", where=Where.WORKER, in_history=False)
def list_notifications(call: SessionCall, args: FilterInput) -> Notifications:
    """List the notifications, without opening the shade."""
    found = _posted(call, args.package)
    return Notifications(
        serial=call.phone.serial,
        notifications=[_described(call, each) for each in found],
        warning=f"{_REDACTED.capitalize()}." if any(each.is_redacted for each in found) else None,
    )


class OpenInput(FilterInput):
    text: Annotated[str | None, Field(min_length=1), Positional(), Typed()] = None
    """Also tap the one notification whose title or text contains this. It needs a session."""


@command("system notifications open", "/system/notifications/open", where=Where.LANE, changes_device=True)
def open_notifications(call: SessionCall, args: OpenInput) -> Surface:
    """Pull down the notification shade, or open one notification."""
    if args.text is None:
        return _move_shade(call, "expand-notifications", "notifications", "open")
    if not call.has_session:
        raise CommandError(Code.TARGET_REQUIRED, "A tap needs a session.", "Run `agentweb session start`.")
    posted = _posted(call, None)
    chosen = _only_one(call, [each for each in posted if each.says(args.text)], args.package)
    call.session.packages.add(chosen.package)
    _move_shade(call, "expand-notifications", "notifications", "open")
    # The title is there however the notification is folded, so the text serves only to tell two apart.
    is_title_enough = chosen.title and sum(each.title == chosen.title for each in posted) == 1
    words = chosen.title if is_title_enough else chosen.text or chosen.title
    try:
        reached = reach(
            call, Target.of(selector_from_filters({"text": words})), _REACH_MS, "tap", force=False
        )
    except CommandError as miss:
        miss.remediation = "The shade is open. Scroll it or expand the group, then use `action tap`."
        raise
    gestures.tap(call, reached.point)
    for _ in call.polls(START_S):
        windows = call.phone.windows(call.deadline)
        if windows.focus_title and windows.focus_title not in _SHADE_WINDOWS:
            opened = windows.component or windows.focus_title
            return Surface(
                serial=call.phone.serial, surface="notifications", state="closed", output="", opened=opened
            )
    raise CommandError(
        Code.ACTION_FAILED,
        "The notification was tapped, but the shade is still open.",
        "It may only have expanded, or have nothing to open. Take a snapshot.",
    )


def _only_one(call: SessionCall, matches: list[Notification], package: str | None) -> Notification:
    matches = [each for each in matches if package in (None, "", each.package)]
    if not matches:
        hint = "`agentweb system notifications list` shows them, and `expect notification` waits for one."
        raise CommandError(Code.NOT_FOUND, "No notification says that.", hint)
    if len(matches) > 1:
        listed = "; ".join(_described(call, each).line() for each in matches[:5])
        message = f"{len(matches)} notifications say that: {listed}."
        raise CommandError(Code.AMBIGUOUS_SELECTOR, message, "Give more of its text, or --package.")
    return matches[0]


@command("system notifications close", "/system/notifications/close", where=Where.LANE, changes_device=True)
def close_notifications(call: SessionCall, args: TargetInput) -> Surface:
    """Close the notification shade, or the quick settings."""
    return _move_shade(call, "collapse", "notifications", "closed")


@command("system quick-settings open", "/system/quick_settings/open", where=Where.LANE, changes_device=True)
def open_quick_settings(call: SessionCall, args: TargetInput) -> Surface:
    """Pull down the quick settings."""
    return _move_shade(call, "expand-settings", "quick_settings", "open")


class NotificationInput(WaitInput):
    text: Annotated[str, Field(min_length=1), Positional(), Typed()]
    """What its title or text must contain. Case matters."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """The app that must have posted it."""


def _look(call: SessionCall, args: NotificationInput) -> Finding:
    posted = _posted(call, args.package)
    if found := next((each for each in posted if each.says(args.text)), None):
        return Finding(True, _described(call, found).line())
    if any(each.is_redacted for each in posted):
        return Finding(None, _REDACTED)
    # Other apps' words stay out of a failure's page.
    own = [
        _described(call, each).line()
        for each in posted
        if each.package == (args.package or call.session.launched)
    ]
    return Finding(False, "no notification says that" + f", only {'; '.join(own[:5])}" * bool(own))


declare_check(
    "notification",
    "a notification is in the shade",
    NotificationInput,
    lambda call, args: conditions.watch(call, args.patience_s(), lambda: _look(call, args)),
)
