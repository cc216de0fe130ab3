"""The screenshot that decides whether an element is visible, where the tree cannot."""

from PIL import Image

from agentweb.core.errors import Code, CommandError
from devices.control.screenshots import take_screenshot
from devices.screen import Rect, Screen
from sessions_app.session.calls import SessionCall


def pictured(call: SessionCall, screen: Screen) -> Screen:
    """`screen`, able to take a screenshot if a question needs one. It is for use within this turn only."""
    return screen.with_picture(lambda: picture_of(call, screen))


def picture_of(call: SessionCall, screen: Screen) -> Image.Image | None:
    """None if capture is blocked, or if the screen is no longer `screen`."""
    if screen.windows and screen.windows.secure:
        return None
    try:
        image = take_screenshot(call.phone, call.deadline).image
    except CommandError as fault:
        if fault.code is not Code.CAPTURE_BLOCKED:
            raise
        return None
    # A screenshot takes long enough for the screen to change, and then says nothing about this tree.
    return image if _layout(call.observe().screen) == _layout(screen) else None


def _layout(screen: Screen) -> list[Rect]:
    """The places of the views, leaving out texts, whose size changes as a clock or a counter ticks."""
    return [node.bounds for layer in screen.content for node in layer.nodes if node.children or node.tappable]
