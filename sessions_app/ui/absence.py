"""Looking for an element that may be out of sight, and saying why a look cannot tell."""

from collections.abc import Iterator

from agentweb.core.errors import Code, CommandError
from devices.fleet.phone import unreadable
from devices.ocr import engine
from devices.screen import Presence, Screen, Target, presence
from devices.screen.checks import OPAQUE_WEBVIEW
from devices.screen.doubts import Unreliable
from devices.screen.obstacles import Obstacle, obstacles_on
from devices.screen.painted import ONLY_PRESENCE, is_canvas
from sessions_app.session.calls import SessionCall

_SNAPSHOTS_RECALLED = 3


def look_for(call: SessionCall, screen: Screen, target: Target) -> Presence:
    return presence(screen, target, call.generations, _seen_earlier(call))


def _seen_earlier(call: SessionCall) -> Iterator[Screen]:
    yield from (recent.screen for recent in reversed(list(call.phone.recent_screens)))
    generations = call.generations
    for number in range(generations.current, generations.current - _SNAPSHOTS_RECALLED, -1):
        if listing := generations.get(number):
            yield listing.screen


def cannot_tell(screen: Screen, reason: str, obstacle: Obstacle | None = None) -> CommandError:
    """With the step that would clear the view, if something is in the way."""
    if cause := screen.unreliable or obstacle:
        return because_of(cause, reason)
    if is_canvas(screen) or reason in (OPAQUE_WEBVIEW, ONLY_PRESENCE):
        return does_not_tell(reason, _ways_to_see(screen))
    if screen.is_empty:
        return unreadable(reason)
    return does_not_tell(reason, "Look with `agentweb ui screenshot`, and close whatever is in the way.")


def does_not_tell(why: str, remediation: str, **context: str) -> CommandError:
    return CommandError(Code.SCREEN_UNREADABLE, f"The screen does not tell: {why}.", remediation, **context)


def _ways_to_see(screen: Screen) -> str:
    ways = ["Look with `agentweb ui screenshot`, or read the picture's words with `ui snapshot --ocr`."]
    if not engine.is_installed():
        ways.append(engine.HOW_TO_INSTALL)
    if screen.opaque_webviews:
        ways.append("A WebView's page is read if the app calls `setWebContentsDebuggingEnabled(true)`.")
    return " ".join(ways)


def because_of(cause: Unreliable | Obstacle, reason: str) -> CommandError:
    return does_not_tell(reason, cause.remediation, reason=cause.reason)


def too_early(why: str) -> CommandError:
    return CommandError(
        Code.SCREEN_UNREADABLE, f"Too early to tell: {why}.", "Wait longer with --timeout-ms."
    )


def note_on_miss(screen: Screen) -> str:
    return "".join(f"; {obstacle.why}" for obstacle in obstacles_on(screen))
