"""Setting a slider. A dump gives its value at most, and never its range."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Positional, when_present
from devices.control import gestures
from devices.control.gestures import Position
from devices.screen import Node, Screen, aim, relocate
from sessions_app.session.calls import SessionCall
from sessions_app.ui.actions import Acted, TargetedInput, action, finish, name_target, reach_target
from sessions_app.ui.pictures import pictured
from sessions_app.ui.settling import wait_until_still

_NUMBER = r"-?\d{1,9}(?:\.\d{1,6})?"
_SETTLES_S = 1.5
# Halving a track this often gets to a single pixel.
_MOST_TOUCHES = 12


class SlideInput(TargetedInput):
    value: Annotated[str, Field(pattern=rf"^(?:{_NUMBER}|(?:100|\d{{1,2}}(?:\.\d{{1,3}})?)%)$"), Positional()]
    """The value that the slider is to report, such as 7, or a place on its track, such as 70%."""

    def patience_s(self) -> float:
        return super().patience_s() + _MOST_TOUCHES * _SETTLES_S


class Slid(Acted):
    value: str | None = when_present("What the slider now reports, if it reports a value.")


class _Slider:
    def __init__(self, call: SessionCall, screen: Screen, node: Node) -> None:
        self._call, self._screen, self.node = call, screen, node
        self.touches: list[Position] = []

    @property
    def reading(self) -> str | None:
        """A SeekBar has its value as its text, and Flutter puts a percentage in the description."""
        found = re.fullmatch(r"-?\d+(\.\d+)?%?", self.node.text.strip())
        found = found or re.search(r"\d+(\.\d+)?%", self.node.desc)
        return found and found[0]

    def excess(self, wanted: str) -> float:
        """By how much it reports more than `wanted`, to as many decimals as that has."""
        decimals = len(wanted.rstrip("%").partition(".")[2])
        return round(float((self.reading or "nan").rstrip("%")) - float(wanted.rstrip("%")), decimals)

    def touch(self, share: float) -> None:
        """`share` runs from its left or bottom edge. A touch on the track moves the thumb there."""
        is_upright = self.node.bounds.height > self.node.bounds.width
        aimed = aim(
            pictured(self._call, self._screen), self.node, (0.5, 1 - share) if is_upright else (share, 0.5)
        )
        gestures.tap(self._call, (aimed.x, aimed.y))
        self.touches.append((aimed.x, aimed.y))
        now = wait_until_still(self._call, _SETTLES_S, before=self._screen)[0].screen
        if (node := relocate(self._screen, self.node, now, after_input=True)) is None:
            raise _failed(f"{self.node.describe()} left the screen when it was touched.")
        self._screen, self.node = now, node

    def place(self, percent: float) -> None:
        """The track stops short of the edges by the thumb's room, which is a third of the usual thickness."""
        thickness, length = sorted((self.node.bounds.width, self.node.bounds.height))
        margin = min(thickness / 3 / length, 0.1)
        share = percent / 100 if percent in (0, 100) else margin + percent / 100 * (1 - 2 * margin)
        earlier = self.reading
        self.touch(share)
        if earlier is not None and self.reading == earlier:
            # Either it was there already or it ignores touches, and only moving it tells which.
            self.touch(1 if share < 0.5 else 0)
            if self.reading == earlier:
                raise _failed(f"{self.node.describe()} does not follow a touch: it stays at {earlier}.")
            self.touch(share)

    def seek(self, wanted: str) -> None:
        """Halves the track until it reports `wanted`. In a right-to-left layout its values fall."""
        low, high, rises, last = 0.0, 1.0, True, None
        while self.excess(wanted) and len(self.touches) < _MOST_TOUCHES:
            share = (low + high) / 2
            self.touch(share)
            excess = self.excess(wanted)
            if rises and last and (share - last[0]) * (excess - last[1]) < 0:
                low, high, rises = 0.0, 1.0, False
            low, high = (low, share) if (excess > 0) == rises else (share, high)
            last = share, excess
        if self.excess(wanted):
            raise _failed(f"No place on {self.node.describe()} gives {wanted}. It is now at {self.reading}.")


def _failed(message: str) -> CommandError:
    return CommandError(Code.ACTION_FAILED, message, "Give a value within its range, or use `action drag`.")


@action("action slide", "/actions/slide")
def slide(call: SessionCall, args: SlideInput) -> Slid:
    """Set a slider, and read it back."""
    reached = reach_target(call, args, args.ref)
    found = [node for node in (reached.node.subtree() if reached.node else ()) if node.role == "slider"]
    if len(found) != 1:
        message = f"{reached.describe()} is not a slider."
        raise CommandError(
            Code.BLOCKED_INPUT, message, "Add role:slider to the selector.", reason="not_a_slider"
        )
    slider = _Slider(call, reached.seen.screen, found[0])
    if args.value.endswith("%") and not (slider.reading or "").endswith("%"):
        slider.place(float(args.value[:-1]))
    elif slider.reading is None:
        message = f"{slider.node.describe()} does not report its value."
        raise CommandError(Code.SCREEN_UNREADABLE, message, "Give a place on its track, such as 70%.")
    else:
        slider.seek(args.value)
    told = f" ({slider.reading})" if slider.reading else ""
    reply = Slid(
        did=f"set {slider.node.describe()} to {args.value}{told}",
        value=slider.reading,
        points=slider.touches[-1:],
    )
    if slider.reading is None:
        reply.warn("The slider does not report its value, so check its effect.")
    name_target(reply, args.ref, reached)
    return finish(call, args, reply, reached.seen)
