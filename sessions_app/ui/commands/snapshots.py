"""`ui snapshot`, `ui find` and `ui get`: reading the screen's tree."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any

from pydantic import PrivateAttr
from pydantic_core import to_json

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Model, Output, Positional, RestOnly, SetBy, when_present
from agentweb.core.table import JSON_OR_TEXT, Where, command
from devices.fleet.phone import Observation
from devices.ocr import engine
from devices.screen import (
    Element,
    Listing,
    Node,
    Selector,
    Target,
    Visibility,
    diff,
    find_all,
    node_at,
    parse_target,
    quote,
    suggest_selectors,
    visibility,
)
from devices.screen.painted import is_canvas
from sessions_app.models import Shown
from sessions_app.session.calls import SessionCall, SessionInput
from sessions_app.ui.absence import cannot_tell, look_for, note_on_miss
from sessions_app.ui.pictures import pictured
from sessions_app.ui.reactions import look_at, look_at_screen
from sessions_app.ui.settling import steady_look
from sessions_app.ui.targeting import resolve_on

# Between two activities the tree is briefly empty.
_EMPTY_RETRY_S = 1.0
_LARGE_JSON_BYTES = 20 * 1024
_MAX_MATCHES = 50
# Its first use loads it, and devices take turns at it.
_OCR_S = 45.0


def look(call: SessionCall) -> Observation:
    for _ in call.polls(_EMPTY_RETRY_S):
        seen = steady_look(call)
        if not seen.screen.is_empty or call.painted_text.is_asked_for:
            break
    return seen


class SnapshotInput(SessionInput):
    mode: Annotated[str, SetBy(full="full", raw="raw")] = "compact"
    """compact lists what can be read or acted on, full lists every node, raw is the device's XML."""
    full: Annotated[bool, RestOnly()] = False
    """The same as mode full."""
    diff: bool = False
    """Show only what changed since the last snapshot."""
    scope: str | None = None
    """Show only this element and what is inside it."""
    bounds: bool = False
    """Add each element's bounds to the text."""
    ocr: bool = False
    """Add the words that only pixels show. It needs the `ocr` extra."""
    interactive: Annotated[bool, RestOnly()] = False
    """Keep in `elements` only what takes a touch or scrolls."""
    depth: Annotated[int | None, RestOnly()] = None
    """Keep in `elements` only what is inside at most this many others."""

    def patience_s(self) -> float:
        return _OCR_S if self.ocr else 0.0

    def keeps(self, element: Element) -> bool:
        depth, around = 0, element.parent
        while around and self.depth is not None:
            depth, around = depth + 1, around.parent
        takes_input = element.node.tappable or element.node.scrollable
        return depth <= (self.depth or 0) and (takes_input or not self.interactive)


class DeviceFacts(Model):
    serial: str
    sdk: int | None
    model: str
    is_rooted: bool
    is_emulator: bool
    is_virtual: bool


class SnapshotReply(Output):
    schema_version: int = 2
    session_id: str
    generation: int
    timestamp_ms: int
    device: DeviceFacts
    context: dict[str, Any]
    """The app and window in front, the keyboard, rotation and system dialogs. Null is unknown."""
    elements: list[dict[str, Any]] = []
    """Each has ref, role, label, resource_id, class, bounds, content_desc, text and state."""
    diff: dict[str, Any] | None = when_present("With `diff`: the changes, in place of the elements.")
    incomplete: str | None = when_present("Why this tree does not show everything, if it is cut or empty.")
    warnings: list[str] | None = when_present("Notes on the snapshot as a whole.")

    # Rendered only if the caller asked for text.
    _render: Callable[[], str] = PrivateAttr()
    _xml: str | None = PrivateAttr(default=None)

    def lines(self) -> list[str]:
        return [self._render().rstrip("\n")]

    def document(self) -> tuple[str, bytes] | None:
        return None if self._xml is None else ("application/xml", self._xml.encode(errors="replace"))

    def headline(self) -> str:
        return "raw tree" if self._xml else f"generation {self.generation} of {self.context['package']}"


@command(
    "ui snapshot",
    "/ui/snapshot",
    where=Where.LANE,
    client={"default_format": "json"},
    media_types=(*JSON_OR_TEXT, "application/xml"),
)
def snapshot(call: SessionCall, args: SnapshotInput) -> SnapshotReply:
    """Read the screen, and give each element a ref."""
    mode = _mode_of(args)
    scope_target = parse_target(args.scope) if args.scope is not None else None
    if args.ocr:
        call.painted_text.is_asked_for = True
    # A diff's "no change" invites the caller to send its input again.
    seen = look_at_screen(call, lambda: look(call)) if args.diff else look(call)
    if not args.ocr and is_canvas(seen.screen) and engine.is_installed():
        call.painted_text.expect_canvas()
        seen = call.observe()
    device = call.phone.device
    reply = SnapshotReply(
        session_id=call.session.id,
        generation=call.generations.current,
        timestamp_ms=int(time.time() * 1000),
        device=DeviceFacts(**{name: getattr(device, name) for name in DeviceFacts.model_fields}),
        context=seen.screen.context_json(),
        incomplete=seen.screen.doubt,
        warnings=[seen.screen.doubt] if seen.screen.doubt else [],
    )
    if is_canvas(seen.screen) and not engine.is_installed():
        reply.warn(f"This window draws its own content. OCR can read its words. {engine.HOW_TO_INSTALL}")
    if mode == "raw":
        reply._xml = seen.dump
        return reply
    scope = _element(call, seen, scope_target, reply) if scope_target else None
    known = call.generations.last_shown() if args.diff else None
    shown = Shown.DIFF if known else Shown.PART if scope else Shown.WHOLE
    listing = call.generations.add(seen, "full" if mode == "full" else "compact", shown=shown)
    reply.generation = call.generations.current
    if known:
        changes = diff(known, listing)
        reply.diff, reply._render = changes.as_json(), changes.text
        return reply
    reply._render = lambda: listing.text(bounds=args.bounds, scope=scope)
    if call.job.as_text and not (scope or args.bounds):
        call.session.printed.note(listing, call.caller)
    if not call.job.as_text:
        kept = filter(args.keeps, listing.elements)
        reply.elements = [element.as_json() for element in kept if listing.is_in_scope(element, scope)]
        if len(to_json(reply.elements)) > _LARGE_JSON_BYTES:
            reply.warnings = [*(reply.warnings or []), "This is over 20 KiB. The text format is far smaller."]
    return reply


def _mode_of(args: SnapshotInput) -> str:
    mode = "full" if args.full and args.mode == "compact" else args.mode
    if mode not in ("compact", "full", "raw"):
        raise CommandError(Code.INVALID_MODE, f"There is no mode {mode[:40]!r}.", "Use compact, full or raw.")
    if (mode == "raw") + args.diff + (args.scope is not None) > 1:
        raise CommandError(Code.INVALID_MODE, "raw, diff and scope do not go together.", "Use one of them.")
    return mode


def _element(call: SessionCall, seen: Observation, target: Target, reply: Output) -> Node:
    resolved = resolve_on(call, seen.screen, target, "read")
    reply.warning = resolved.warning
    node = resolved.node or (resolved.point and node_at(seen.screen, *resolved.point))
    if not node:
        raise CommandError(Code.NOT_FOUND, f"No element is at {resolved.matched}.", "Take a snapshot.")
    return node


class Match(Model):
    ref: str | None
    """Null for a node that a compact snapshot leaves out."""
    selector: str | None
    """One that matches this element alone."""
    description: str
    bounds: list[int]
    obstacle: str | None = when_present("What is in front of it, if a person may not see it.")

    @classmethod
    def of(cls, listing: Listing, node: Node, shown: Visibility) -> "Match":
        return cls(
            ref=listing.ref_of(node),
            selector=next(iter(suggest_selectors(listing.screen, node)), None),
            description=node.describe(),
            bounds=list(node.bounds),
            obstacle=None if shown.seen else shown.explain(),
        )

    def line(self) -> str:
        obstacle = self.obstacle and f"({self.obstacle})"
        return " ".join(
            filter(None, [self.ref, self.description, obstacle, self.selector and f"<- {self.selector}"])
        )


class QueryInput(SessionInput):
    ref: Annotated[str, Positional()]
    """A selector such as text:Pay, a ref, or coords:X,Y."""


class Found(Done):
    generation: int = 0
    count: int = 0
    matches: list[Match] = []
    """The first 50."""

    def lines(self) -> list[str]:
        shown = f", the first {len(self.matches)} shown" if self.count > len(self.matches) else ""
        return [f"{self.count} found{shown}", *(match.line() for match in self.matches)]


@command("ui find", "/ui/find", where=Where.LANE)
def find(call: SessionCall, args: QueryInput) -> Found:
    """List the elements that match, each with a ref and a selector of its own. It never acts."""
    target = parse_target(args.ref)
    seen = look_at(call, target, lambda: look(call))
    reply = Found()
    screen = pictured(call, seen.screen)
    found: dict[Node, Visibility] = {}
    for alternative in target.alternatives:
        if isinstance(alternative, Selector):
            nodes = find_all(screen, alternative)
        else:
            nodes = [_element(call, seen, parse_target(alternative.source), reply)]
        if found := {n: shown for n in nodes if (shown := visibility(screen, n)).seen is not False}:
            break
    if not found and (absence := look_for(call, screen, target)).found is None:
        raise cannot_tell(seen.screen, absence.reason or "", absence.obstacle)
    if not found and (note := note_on_miss(seen.screen)):
        reply.warn(f"Nothing matches{note}.")
    listing = call.generations.refs_for(seen)
    reply.generation, reply.count = listing.generation, len(found)
    reply.matches = [Match.of(listing, *match) for match in islice(found.items(), _MAX_MATCHES)]
    return reply


class GetInput(QueryInput):
    attribute: str | None = None
    """Print only this attribute's value, such as text, checked or bounds."""


class Got(Done):
    description: str = ""
    attributes: dict[str, Any] = {}
    value: Any = when_present("The attribute that was asked for.")
    selectors: list[str] = []
    """Each matches this element alone. The sturdiest is first."""

    def lines(self) -> list[str]:
        if self.value is not None:
            return [self.value if isinstance(self.value, str) else to_json(self.value).decode()]
        present = {name: value for name, value in self.attributes.items() if value not in ("", None)}
        shown = (
            f"{k}={quote(v, None) if isinstance(v, str) else to_json(v).decode()}" for k, v in present.items()
        )
        return [self.description, " ".join(shown), *(f"<- {selector}" for selector in self.selectors[:3])]

    def headline(self) -> str:
        return self.description


@command("ui get", "/ui/get", where=Where.LANE)
def get(call: SessionCall, args: GetInput) -> Got:
    """Read one element's attributes from the live screen."""
    target = parse_target(args.ref)
    seen = look_at(call, target, lambda: look(call))
    reply = Got()
    node = _element(call, seen, target, reply)
    reply.description, reply.attributes = node.describe(), dict(node.attributes())
    reply.attributes["visibility"] = visibility(pictured(call, seen.screen), node).state.value
    reply.selectors = suggest_selectors(seen.screen, node)
    if args.attribute is not None:
        if args.attribute not in reply.attributes:
            raise CommandError(
                Code.INVALID_REQUEST,
                f"An element has no attribute {args.attribute[:40]!r}.",
                f"Use one of {', '.join(reply.attributes)}.",
            )
        reply.value = reply.attributes[args.attribute]
    return reply
