"""`ui screenshot` and `ui ground`."""

import io
import json
from contextlib import suppress
from typing import Annotated, Any

from PIL import Image

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Flags, when_present
from agentweb.core.table import Where, command
from devices.control.screenshots import Picture, png_of, take_screenshot
from devices.fleet.phone import unreadable
from devices.screen import Target, out_of_reach, parse_target, visibility
from sessions_app.session.calls import SessionCall, SessionInput, SessionOrDeviceInput
from sessions_app.ui.annotation import draw_refs
from sessions_app.ui.pictures import pictured
from sessions_app.ui.settling import steady_look
from sessions_app.ui.targeting import resolve_on
from traces.failures.bundles import capture_scene
from traces.store import files


class Stored(Done):
    """A reply with a file. The CLI gives such a command `--pull` and `--output`."""

    file: str = ""
    """Its name, for `artifact get`."""
    path: str | None = when_present("Where it is on the server's disk. Only the local owner is told.")

    def store(self, call: SessionCall, content: bytes, extension: str) -> None:
        self.file = files.put(content, extension)
        self.path = files.path_for(call.caller, self.file)

    def lines(self) -> list[str]:
        return [f"✓ Done -> {self.path or self.file}"]


class Screenshot(Stored):
    serial: str
    width: int
    height: int
    virtual: bool
    """It shows agentweb's virtual phone, not Android."""

    def headline(self) -> str:
        return f"{self.width}x{self.height} picture"


def _picture_to_store(call: SessionCall) -> Picture:
    """Only on a device that has had a secret does this cost a look at the tree."""
    secrets = call.secrets
    if not secrets.may_show:
        picture = take_screenshot(call.phone, call.deadline)
        if secrets and call.phone.automation.status.answers:
            with suppress(CommandError):
                call.phone.observe(call.deadline)
        if not secrets.may_show:
            return picture
    with call.phone.held():
        scene = capture_scene(call.phone, call.deadline)
    if scene.picture is None:
        raise scene.fault or unreadable("no tree says where the picture shows a secret")
    return Picture(scene.picture, Image.open(io.BytesIO(scene.picture)))


class ScreenshotInput(SessionOrDeviceInput):
    crop: str | None = None
    """Keep only this element: a ref or a selector."""


def _cropped(call: SessionCall, target: Target) -> Picture:
    screen = pictured(call, steady_look(call).screen)
    if (node := resolve_on(call, screen, target, "read").node) is None:
        raise CommandError(Code.INVALID_SELECTOR, "A point has no picture.", "Give --crop an element.")
    if (found := visibility(screen, node)).seen is False:
        raise out_of_reach(node, found)
    whole = _picture_to_store(call).image
    left, top, right, bottom = (round(edge * whole.width / screen.width) for edge in found.area)
    image = whole.crop((left, top, right, bottom))
    return Picture(png_of(image), image)


@command("ui screenshot", "/ui/screenshot", where=Where.LANE)
def screenshot(call: SessionCall, args: ScreenshotInput) -> Screenshot:
    """Take a picture of the screen. The CLI saves it as a PNG."""
    if args.crop and not call.has_session:
        raise CommandError(Code.TARGET_REQUIRED, "--crop needs a session.", "Name one with --session.")
    picture = _cropped(call, parse_target(args.crop)) if args.crop else _picture_to_store(call)
    width, height = picture.image.size
    reply = Screenshot(
        serial=call.phone.serial, width=width, height=height, virtual=call.phone.device.is_virtual
    )
    if picture.is_black:
        reply.warning = "The picture is all black. The display may be off, or the app may block capture."
    reply.store(call, picture.png, "png")
    call.keep_artifact(reply.file)
    return reply


class GroundInput(SessionInput):
    refs: Annotated[list[str] | None, Flags("--ref")] = None
    """Refs of the latest snapshot. Without any, all that nothing hides."""
    screenshot: bool = True
    """Take a picture, and draw the refs on it."""


class Grounding(Stored):
    """`file` and `path` are this reply as a JSON file."""

    session_id: str
    generation: int
    vision_required: bool = False
    coordinate_space: str = "screen_pixels"
    screenshot_path: str | None = None
    screenshot_file: str | None = None
    """The picture with the refs drawn on it, for `artifact get`."""
    selected_refs: list[str]
    elements: list[dict[str, Any]]

    def lines(self) -> list[str]:
        picture = self.screenshot_path or self.screenshot_file
        return super().lines() + ([f"Picture: {picture}"] if picture else [])

    def headline(self) -> str:
        return f"{len(self.elements)} refs of generation {self.generation}"


@command("ui ground", "/ui/ground", where=Where.LANE)
def ground(call: SessionCall, args: GroundInput) -> Grounding:
    """Give the latest snapshot's geometry, and a picture with its refs drawn on it."""
    listing = call.generations.latest()
    if listing is None:
        raise CommandError(Code.SNAPSHOT_REQUIRED, "There is no snapshot yet.", "Run `agentweb ui snapshot`.")
    by_ref = {element.ref: element for element in listing.elements}
    refs = [f"^{ref.removeprefix('^')}" for ref in args.refs or ()]
    refs = refs or [ref for ref, element in by_ref.items() if not element.obstacle]
    if unknown := [ref[:40] for ref in refs if ref not in by_ref]:
        raise CommandError(
            Code.VISUAL_REF_NOT_FOUND,
            f"{unknown[0]!r} is not in the latest snapshot, generation {listing.generation}.",
            "Use a ref from it, or leave out --ref.",
            refs=unknown[:20],
        )
    chosen = [by_ref[ref] for ref in refs]
    reply = Grounding(
        session_id=call.session.id,
        generation=listing.generation,
        selected_refs=refs,
        elements=[
            {**e.as_json(), "center": dict(zip("xy", e.node.bounds.center, strict=True))} for e in chosen
        ],
    )
    if hidden := [f"{e.ref} is {e.obstacle}" for e in chosen if args.refs and e.obstacle]:
        reply.warn(f"A touch would not reach these, so they are not drawn: {', '.join(hidden[:20])}.")
    if args.screenshot:
        picture = _picture_to_store(call)
        if call.observe().screen.signature != listing.screen.signature:
            reply.warn(
                "The screen has changed since the snapshot, so the refs may be drawn in the wrong place."
            )
        places = {e.ref: e.node.bounds for e in chosen if not e.obstacle}
        drawn = draw_refs(picture.image, places, listing.screen.width)
        reply.screenshot_file = files.put(drawn, "png")
        reply.screenshot_path = files.path_for(call.caller, reply.screenshot_file)
    content = reply.model_dump(mode="json", exclude={"file", "path", "diagnostic_id"})
    reply.store(call, json.dumps(call.secrets.mask_json(content), indent=2).encode(), "json")
    return reply
