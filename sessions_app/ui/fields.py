"""Text fields: giving one the focus, filling it, and reading back what it took."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.adb.internals import wire_selector
from devices.adb.keycodes import KEY_CODES, META_STATES
from devices.control import gestures
from devices.control.gestures import Position
from devices.fleet.phone import Observation
from devices.screen import Node, Screen, aim, compare_typed, field_of, opened_field, relocate
from sessions_app.session.calls import SessionCall
from sessions_app.ui.absence import because_of, note_on_miss
from sessions_app.ui.actions import AimedInput, reach_target
from sessions_app.ui.pictures import pictured
from sessions_app.ui.targeting import Reached

_FOCUS_S = 2.0
# The time that an activity takes to start does not count, up to this much in all.
_OPENING_S = 8.0
_READ_BACK_S = 1.5
# An app that rewrites the text is given this long to finish.
_REWRITE_S = 0.15


@dataclass(frozen=True)
class Focused:
    node: Node
    screen: Screen
    before: Observation
    reached: Reached | None
    touches: list[Position]
    # Whether the target only led to this field.
    is_opened: bool = False

    @property
    def name(self) -> str:
        """Without its content, which may have been typed."""
        label = self.node.hint or self.node.desc or self.node.resource_id.rpartition("/")[2]
        name = f"field {quoted(label[:80])}" if label else "the field"
        return f"{name}, which the tap opened" if self.is_opened else name


@dataclass(frozen=True)
class ReadBack:
    result: Literal["exact", "changed", "unverifiable"]
    value: str = ""
    why: str = ""


def focus(call: SessionCall, args: AimedInput, target: str | None) -> Focused:
    """Returns with the lane held and the focus confirmed, so text cannot land in another field."""
    return _already_focused(call, args) if target is None else _confirm(call, _tap(call, args, target))


def fill(
    call: SessionCall, args: AimedInput, target: str, text: str, before_text: Callable[[Node], None]
) -> Focused:
    """Focuses the target and replaces its text."""
    field, is_taken = _tap(call, args, target), None
    if _device_can_confirm(call, field):
        before_text(field.node)
        is_taken = _set_text(call, field.node, text)
    if is_taken is None:
        field = _confirm(call, field)
        before_text(field.node)
        is_taken = _set_text(call, field.node, text)
    if not is_taken:
        raise _refused()
    return field


def _tap(call: SessionCall, args: AimedInput, target: str) -> Focused:
    """The field that should now have the focus, or else the control that should open one."""
    reached = reach_target(call, args, target, "edit")
    screen = reached.seen.screen
    # Without a node the target is a point, and the field is the one that is there.
    touched = reached.node or next(
        (n for n in screen.nodes if n.editable and n.bounds.holds(*reached.point)), None
    )
    if touched is None:
        raise _no_field(f"There is no text field at {reached.describe()}.")
    wanted = field_of(touched)
    if wanted and screen.focused_field is wanted:
        return Focused(wanted, screen, reached.seen, reached, [])
    gestures.tap(call, reached.point)
    return Focused(wanted or touched, screen, reached.seen, reached, [reached.point])


def _device_can_confirm(call: SessionCall, tapped: Focused) -> bool:
    """Whether a look can be saved, since `setText` finds the field by its id only if it has the focus."""
    node, windows = tapped.node, tapped.screen.windows
    if not (tapped.touches and windows and windows.focus_line) or call.input_is_unfinished:
        return False
    ids = [each.resource_id for each in tapped.screen.nodes if each.editable]
    # A field that stands alone, or shows a query, may be a search bar that opens another page.
    is_blank_in_form = node.editable and not node.value and len(ids) > 1
    if not is_blank_in_form or node.source or not node.resource_id or ids.count(node.resource_id) > 1:
        return False
    # A field keeps its focus under a dialog, and while another activity starts.
    now = call.phone.windows(call.deadline)
    return now.focus_line == windows.focus_line and not now.starting


def _confirm(call: SessionCall, tapped: Focused) -> Focused:
    if not tapped.touches:
        return tapped
    screen, node = tapped.screen, tapped.node
    calm_since = time.monotonic()
    for _ in call.polls(_OPENING_S):
        now = call.observe().screen
        field = now.focused_field
        may_be_it = node.editable and not now.unreliable
        if field and may_be_it and relocate(screen, node, now, after_input=True) is field:
            return replace(tapped, node=field, screen=now)
        if opened := opened_field(screen, node, now):
            return replace(tapped, node=opened, screen=now, is_opened=True)
        if now.unreliable:
            calm_since = time.monotonic()
        elif time.monotonic() - calm_since > _FOCUS_S:
            break
    outcome = "did not take the focus" if node.editable else "opened no field that could be meant"
    instead = f" {field.describe()} has the focus." if field else ""
    raise CommandError(
        Code.ACTION_FAILED,
        f"{node.describe()} was tapped and {outcome}, so no text was sent.{instead}",
        "Take a snapshot to see what the tap did, and name the field from it.",
    )


def _already_focused(call: SessionCall, args: AimedInput) -> Focused:
    for _ in call.polls(args.timeout_ms / 1000):
        seen = call.observe()
        refusal = _no_field(f"No text field has the focus{note_on_miss(seen.screen)}.")
        if cause := seen.screen.unreliable:
            refusal = because_of(cause, cause.why)
        if field := seen.screen.focused_field:
            try:
                aim(seen.screen, field)
            except CommandError as blocked:
                # Keys go to the focused window, so only another window keeps them from the field.
                if blocked.context.get("reason") in ("dialog", "starting", "asleep") and not args.force:
                    refusal = blocked
                    continue
            return Focused(field, seen.screen, seen, None, [])
    raise refusal


def append(call: SessionCall, focused: Focused, text: str) -> bool:
    """False if nothing was changed, since the dump hides what the field holds or it has no such action."""
    field = focused.node
    if field.password:
        is_readable = field.reports_hint and not field.value
    elif field.may_hold_hint:
        pixels = pictured(call, focused.screen).pixels
        is_readable = pixels is not None and pixels.is_empty_field(field.bounds)
    else:
        # An emoji is dumped as two dots.
        is_readable = not (field.may_show_hint or ".." in field.value or "\ufffd" in field.value)
    return is_readable and bool(_set_text(call, field, field.value + text))


def _set_text(call: SessionCall, field: Node, text: str) -> bool | None:
    """Whether the field took it. None if the device found no such field with the focus."""
    if field.source:
        return call.send_text_to_page(text)
    identity = {"resourceId": field.resource_id} if field.resource_id else {}
    # With `instance`, the server sets the text without first tapping the middle of the field,
    # where the keyboard may be by now.
    selector = wire_selector(focused=True, className=field.class_name, instance=0, **identity)
    is_taken: bool | None = call.send("setText", selector, text)
    return is_taken


def paste_at_end(call: SessionCall, field: Node) -> None:
    if field.value or field.may_hold_hint:
        gestures.press(call, KEY_CODES["move_end"], META_STATES["ctrl"])
    # The server's own `pasteClipboard` needs a hidden method that Android 16 has removed.
    gestures.press(call, KEY_CODES["v"], META_STATES["ctrl"])


def read_back(call: SessionCall, field: Focused, wanted: str, *, is_pasted: bool = False) -> ReadBack:
    """Never types again: an app that reformats its input would get the text twice."""
    node: Node | None = None
    value, since = field.node.value, time.monotonic()
    for _ in call.polls(_READ_BACK_S):
        node = relocate(field.screen, field.node, call.observe().screen, after_input=True)
        if node is None:
            continue
        if node.value != value:
            value, since = node.value, time.monotonic()
        result = compare_typed(wanted, node)
        moved = value != field.node.value
        # What passed for the field's hint may have been its content, to which a paste has added.
        was_content = is_pasted and node.value == field.node.text + wanted and not field.node.value
        if result == "exact" or was_content:
            return ReadBack("exact")
        if moved and (result == "unverifiable" or time.monotonic() - since >= _REWRITE_S):
            break
        if result == "unverifiable" and value and len(value) == _utf16_length(wanted):
            break
    if node is None:
        return ReadBack("unverifiable", why="the field left the screen before it could be read")
    return _judge(field.node.value, wanted, node)


def _judge(earlier: str, wanted: str, node: Node) -> ReadBack:
    if compare_typed(wanted, node) == "unverifiable":
        if node.password:
            return ReadBack("unverifiable", why="this is a password field")
        if node.text == wanted:
            return ReadBack("unverifiable", why="it is the same as the field's hint")
        return ReadBack("unverifiable", why="a dump does not show it as it is (emoji become dots)")
    if node.value == earlier and not _could_come_from(wanted, earlier):
        raise _refused()
    return ReadBack("changed", node.value)


def _could_come_from(wanted: str, value: str) -> bool:
    """Whether a field that reformats `wanted` would show `value`, as when it is set to the same again."""
    return _letters(wanted) == _letters(value) != ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _no_field(message: str) -> CommandError:
    remediation = "Name a textfield from a snapshot, or tap the field and use `action type`."
    return CommandError(Code.BLOCKED_INPUT, message, remediation, reason="not_editable")


def _refused() -> CommandError:
    return CommandError(
        Code.ACTION_FAILED,
        "The field did not take the text: it holds what it held before.",
        "It may be read-only, full, or closed to these characters. Look with `agentweb ui get`.",
    )
