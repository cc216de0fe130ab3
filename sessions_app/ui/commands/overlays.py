"""React Native's development overlays, which cover the app with its own warnings."""

import re

from agentweb.core.errors import Code, CommandError
from devices.control import gestures
from devices.fleet.phone import unreadable
from devices.screen import Node, Screen, aim
from sessions_app.session.calls import SessionCall
from sessions_app.ui.actions import Acted, ActionInput, action, finish
from sessions_app.ui.commands.snapshots import look
from sessions_app.ui.settling import wait_until_still

_MOST_OVERLAYS = 10
_VANISH_S = 2.0
_LOG_COUNTER = re.compile(r"Log \d+ of \d+")
# A collapsed notification says its count, or "!" for one, and then its message.
_NOTIFICATION = re.compile(r"(!|\d+), .*(Open debugger to view warnings|Warning:|Error:).*|!, .+", re.S)


def _closer(screen: Screen) -> Node | None:
    nodes = [node for layer in screen.content for node in layer.nodes if node.visible]
    is_inspector = any(_LOG_COUNTER.fullmatch(node.text) for node in nodes)
    for node in nodes:
        if node.short_id == "rn_redbox_dismiss_button" or (
            is_inspector and "Dismiss" in (node.text, node.desc)
        ):
            return node
    banner = next((node for node in nodes if _NOTIFICATION.fullmatch(node.desc)), None)
    buttons = [inner for inner in banner.subtree()[1:] if inner.tappable] if banner else []
    if banner and not buttons:
        message = f"{banner.describe()} is showing, and the tree has no button that closes it."
        raise CommandError(Code.NOT_FOUND, message, "Find its cross in `ui screenshot`, and tap coords:X,Y.")
    return max(buttons, key=lambda button: button.bounds.right, default=None)


@action("action dismiss-overlay", "/actions/dismiss_overlay")
def dismiss_overlay(call: SessionCall, args: ActionInput) -> Acted:
    """Close React Native's development warnings and errors, if any are showing."""
    before = seen = look(call)
    closed = 0
    while closer := _closer(seen.screen):
        earlier = seen.screen
        gestures.tap(call, aim(earlier, closer)[:2])
        seen = wait_until_still(call, _VANISH_S, before=earlier)[0]
        closed += 1
        if closed > _MOST_OVERLAYS or seen.screen.signature == earlier.signature:
            message = f"React Native's overlay is still showing after {closed} taps on {closer.describe()}."
            raise CommandError(Code.ACTION_FAILED, message, "Read it in a snapshot: the error may be fatal.")
    if seen.screen.doubt:
        raise unreadable(seen.screen.doubt)
    did = (
        f"closed {closed} of React Native's overlays" if closed else "no overlay of React Native was showing"
    )
    return finish(call, args, Acted(did=did), before)
