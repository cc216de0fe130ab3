"""What stands in front of an app. Android leaves the views beneath it out of a dump."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from agentweb.core.errors import Code, CommandError

from .hit_testing import ANSWER_IT
from .node import Kind, Layer, Node
from .screen import Screen

_PERMISSION_PROMPTS = ("permissioncontroller", "packageinstaller")


@dataclass(frozen=True)
class Obstacle:
    layer: Layer
    # The `reason` of a refusal.
    reason: str
    why: str
    remediation: str
    # Whether it would hide this node of an earlier screen.
    hides: Callable[[Node], bool]
    # Whether it may hide what has never been seen. A dialog that the app opened is what its user looks at.
    may_hide_anything: bool


def obstacles_on(screen: Screen) -> list[Obstacle]:
    return list(filter(None, (_dialog(screen), _keyboard(screen))))


def hiding(screen: Screen, last_seen: Callable[[], list[Node]]) -> Obstacle | None:
    """The obstacle beneath which something may still be, given where it was last seen."""
    last_seen = cache(last_seen)
    for obstacle in obstacles_on(screen):
        if any(map(obstacle.hides, last_seen())) if last_seen() else obstacle.may_hide_anything:
            return obstacle
    return None


def hiding_element(screen: Screen, was: Node) -> Obstacle | None:
    """For the element of a ref, which is gone with its window whatever is in front now."""
    own = was.layer.window
    is_showing = own is None or any(
        layer.window and layer.window.token == own.token for layer in screen.layers
    )
    return hiding(screen, lambda: [was]) if is_showing else None


def explain_miss(screen: Screen, miss: CommandError, was: Node | None = None) -> CommandError:
    """`was` is the element of a ref, as its snapshot had it."""
    if was and (cover := hiding_element(screen, was)):
        facts = {"reason": cover.reason, "element": was.describe(), "covered_by": cover.layer.describe()}
        message = f"Cannot reach {was.describe()}: {cover.why}."
        return CommandError(Code.BLOCKED_INPUT, message, cover.remediation, **facts)
    if not (obstacles := obstacles_on(screen)):
        return miss
    obstacle = hiding(screen, list) or obstacles[0]
    first, _, nearest = miss.message.partition(" Nearest:")
    message = f"{first} Note that {obstacle.why}.{' Nearest:' if nearest else ''}{nearest}"
    remediation = obstacle.remediation if obstacle.may_hide_anything and not was else miss.remediation
    return CommandError(miss.code, message, remediation, **miss.context, obstacle=obstacle.reason)


def require_clear(screen: Screen, x: int, y: int) -> None:
    """Raises BLOCKED_INPUT if the system would take a touch meant for the app, perhaps on "Allow"."""
    dialog = _dialog(screen)
    if cause := screen.unreliable or (dialog if dialog and dialog.may_hide_anything else None):
        remediation = f"{cause.remediation} `--force` touches there anyway."
        message = f"Cannot touch {x},{y}: {cause.why}."
        raise CommandError(Code.BLOCKED_INPUT, message, remediation, reason=cause.reason)


def _dialog(screen: Screen) -> Obstacle | None:
    """Any window that takes all touches counts, such as the notification shade."""
    front = next((layer for layer in screen.content if layer.modal_reach or _asks_permission(layer)), None)
    if front is None:
        return None
    reach = front.modal_reach or screen.bounds
    beneath = [
        layer
        for layer in screen.content[screen.content.index(front) + 1 :]
        if layer.window and layer.window.component and any(box.overlaps(reach) for box in layer.region)
    ]
    is_foreign = front.is_dialog and bool(beneath) and beneath[0].package != front.package
    interrupts = front.is_error_dialog or _asks_permission(front) or is_foreign
    if not (interrupts or beneath):
        return None
    tokens = {layer.window.token for layer in beneath if layer.window}

    def hides(node: Node) -> bool:
        if interrupts:
            return node.layer.package != front.package
        return node.layer.window is not None and node.layer.window.token in tokens

    return Obstacle(front, "dialog", f"{front.describe()} is in front", ANSWER_IT, hides, interrupts)


def _asks_permission(layer: Layer) -> bool:
    """The same packages have whole pages too, such as an app's permissions in Settings."""
    return layer.package.endswith(_PERMISSION_PROMPTS) and (
        "GrantPermissions" in layer.title
        or any(node.short_id == "permission_message" for node in layer.nodes)
    )


def _keyboard(screen: Screen) -> Obstacle | None:
    keyboard = screen.keyboard
    if keyboard is None or not keyboard.region:
        return None
    top = min(box.top for box in keyboard.region)
    below = screen.layers[screen.layers.index(keyboard) + 1 :]
    front = next((layer for layer in below if layer.kind is Kind.CONTENT and layer.nodes), None)
    runs_on = front is not None and _content_bottom(front) > top
    why = "the keyboard hides the lower part of the page" if runs_on else "the keyboard is showing"
    remediation = "Hide it with `action keyboard dismiss`, and try again."
    return Obstacle(
        keyboard, "keyboard", why, remediation, lambda node: runs_on and node.bounds.top >= top, runs_on
    )


def _content_bottom(layer: Layer) -> int:
    """An app that makes room for the keyboard keeps its window's size, and shrinks the view of this id."""
    content = next((node for node in layer.nodes if node.resource_id == "android:id/content"), layer.root)
    return content.bounds.bottom
