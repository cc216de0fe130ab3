"""Waits for a route, and takes a picture between two equal trees."""

import io
import time
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from agentweb.core.errors import Code, CommandError
from devices.control.screenshots import Picture, png_of
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import Observation, unreadable
from devices.screen import Target
from traces.evidence.codes import EvidenceCode
from traces.evidence.route import RouteMatch, match_route
from traces.failures.bundles import capture_scene
from traces.masking import secrets_of

# A tree has its final shape while the window is still fading or sliding in.
_TRANSITION_S = 0.5
_PASSING_FAULTS = (Code.AUTOMATION_FAILED, Code.SCREEN_UNREADABLE, EvidenceCode.SCREEN_UNSTEADY)


@dataclass(frozen=True)
class Shot:
    png: bytes
    tree: Observation
    match: RouteMatch


def shoot(
    call: DeviceCall, route: Target, package: str, timeout_s: float, require_alive: Callable[[], object]
) -> Shot:
    """The first steady screen that shows the route or, once the time is up, whatever is there."""
    give_up_at = time.monotonic() + timeout_s
    has_shown = False
    while True:
        is_last = time.monotonic() >= give_up_at
        try:
            if match_route(call.observe().screen, route, package).shown:
                call.pause(0 if has_shown else _TRANSITION_S)
                has_shown = True
            else:
                has_shown = False
                require_alive()
            if has_shown or is_last:
                shot = _take(call, route, package)
                if shot.match.shown or is_last:
                    return shot
        except CommandError as fault:
            if is_last or fault.code not in _PASSING_FAULTS:
                raise
        call.pause(0.1)


def _take(call: DeviceCall, route: Target, package: str) -> Shot:
    scene = capture_scene(call.phone, call.deadline)
    if scene.fault:
        raise scene.fault
    if scene.tree is None or scene.picture is None:
        raise unreadable(" ".join(scene.missing.values()))
    picture = Image.open(io.BytesIO(scene.picture))
    if Picture(scene.picture, picture).is_black:
        raise CommandError(
            Code.CAPTURE_BLOCKED,
            "The picture is all black, so the display is off or a window blocks capture.",
            "Wake and unlock the device, or use a build without FLAG_SECURE.",
        )
    match = match_route(scene.tree.screen, route, package)
    if match.shown:
        # The picture is the evidence, so it must not show that something opaque lies over the route.
        match = match_route(scene.tree.screen.with_picture(lambda: picture), route, package)
    if scene.mismatch and match.shown is not None:
        raise CommandError(
            EvidenceCode.SCREEN_UNSTEADY,
            "The tree kept changing while the picture was taken, so the two may show different screens.",
            "Wait longer with --timeout-ms, or stop what changes, such as a timer or a carousel.",
        )
    return Shot(scene.picture, scene.tree, match)


def as_stored(call: DeviceCall, tree: Observation) -> Observation:
    secrets = secrets_of(call.phone.device.pk)
    return Observation.of(secrets.mask_dump(tree.dump), secrets.mask_window_text(tree.window_text))


def stamped(png: bytes) -> bytes:
    """The picture of a failed capture says so in its pixels, wherever it is pasted later."""
    from PIL import ImageDraw, ImageFont

    image = Image.open(io.BytesIO(png)).convert("RGB")
    height = max(min(image.size) // 10, 12)
    drawing = ImageDraw.Draw(image)
    drawing.rectangle((0, 0, image.width, height), fill="#b81f34")
    drawing.rectangle((0, 0, image.width - 1, image.height - 1), outline="#b81f34", width=height // 10)
    font = ImageFont.load_default(height * 0.55)
    drawing.text((image.width / 2, height / 2), "NOT EVIDENCE", "white", font, anchor="mm")
    return png_of(image)
