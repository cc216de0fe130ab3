"""`scroll`, `swipe` and `gesture` of an .ad flow."""

from sessions_app.flows import values
from sessions_app.flows.ad_commands import ask, command
from sessions_app.flows.ad_words import Arguments, selector
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.model import Request

Position = tuple[int, int]

# A flow names where content is revealed, and a swipe where the finger goes.
_FINGER = {"up": "down", "down": "up", "left": "right", "right": "left"}
_USUAL_SHARE, _LARGEST_SHARE = 0.6, 0.8
_FLING_MS = 100
_FLING_PX = 180
_offset = values.number(-100_000, 100_000)
_scale = values.number(0.1, 10)
_rest = values.number(0, 30_000, whole=True)


@command(
    "action", "scroll up|down|left|right [AMOUNT] [--until SELECTOR] | top | bottom", {"--until": selector}
)
def _scroll(args: Arguments) -> list[Request]:
    way = args.take("direction", values.one_of("a direction", *values.DIRECTIONS, "top", "bottom"))
    towards = {"top": "up", "bottom": "down"}.get(way, way)
    amount = args.maybe(values.number(0.001, 1000)) if way == towards else None
    share = amount and min(amount, _LARGEST_SHARE)
    if "--until" in args.flags:
        return ask("action scroll-to", ref=args.flags["--until"], towards=towards, distance=share)
    if way != towards:
        return ask("action scroll-end", towards=towards)
    return ask("action scroll", direction=_FINGER[way], distance=share or _USUAL_SHARE)


def _stroke(start: Position, end: Position, duration_ms: int) -> list[Request]:
    if min(end) < 0:
        raise MistakeError(f"The stroke would end off the display, at {end[0]},{end[1]}.", "Shorten it.")
    points = ["coords:{},{}".format(*point) for point in (start, end)]
    return ask("action swipe", start=points[0], end=points[1], duration_ms=duration_ms)


@command(
    "action",
    "swipe X1 Y1 X2 Y2 [MS] [--count N] [--pause-ms N] [--pattern P]",
    {
        "--count": values.number(1, 200, whole=True),
        "--pause-ms": _rest,
        "--pattern": values.one_of("a pattern", "one-way", "ping-pong"),
    },
)
def _swipe(args: Arguments) -> list[Request]:
    start, end = args.point(), args.point()
    duration_ms = args.maybe(values.duration, _FLING_MS)
    requests: list[Request] = []
    for _ in range(args.flags.get("--count", 1)):
        if requests and args.flags.get("--pause-ms"):
            requests += ask("wait time", duration_ms=args.flags["--pause-ms"])
        requests += _stroke(start, end, duration_ms)
        if args.flags.get("--pattern") == "ping-pong":
            start, end = end, start
    return requests


def _degrees(text: str) -> float:
    degrees = float(values.number(-3600, 3600)(text))
    if abs(degrees) > 90:
        reason = "On Android each finger moves in a straight line, so a gesture turns by 90 degrees at most."
        raise MistakeError(reason, "Turn in several gestures.")
    return degrees


def _fingers(text: str) -> int:
    count = int(values.number(1, 100, whole=True)(text))
    if count > 2:
        raise MistakeError("On Android a gesture has two fingers at most.", "Use --pointer-count 1 or 2.")
    return count


def _two_fingers(at: Position | None, **motion: float | None) -> list[Request]:
    return ask("action transform", ref=at and "coords:{},{}".format(*at), **motion)


@command("action", "gesture pan|fling|pinch|rotate|transform|drag …", {"--pointer-count": _fingers})
def _gesture(args: Arguments) -> list[Request]:
    kind = args.take(
        "gesture", values.one_of("a gesture", "pan", "fling", "pinch", "rotate", "transform", "drag")
    )
    if args.flags and kind != "pan":
        raise args.misuse("Only a pan takes --pointer-count.")
    if kind == "drag":
        start, end = args.target(leaving=1), args.target(leaving=0)
        hold_ms, duration_ms, rest_ms = args.maybe(_rest), args.maybe(values.duration), args.maybe(_rest)
        return ask(
            "action drag", start=start, end=end, duration_ms=duration_ms, hold_ms=hold_ms, rest_ms=rest_ms
        )
    if kind == "fling":
        way, (x, y) = args.take("direction", values.direction), args.point()
        far = args.maybe(values.number(1, 100_000, whole=True), _FLING_PX)
        end_x, end_y = (
            x + far * ((way == "right") - (way == "left")),
            y + far * ((way == "down") - (way == "up")),
        )
        return _stroke((x, y), (end_x, end_y), _FLING_MS)
    if kind in ("pinch", "rotate"):
        motion = (
            {"scale": args.take("scale", _scale)}
            if kind == "pinch"
            else {"degrees": args.take("angle", _degrees)}
        )
        return _two_fingers(args.point() if args.rest else None, **motion)
    at, by_x, by_y = args.point(), round(args.take("dx", _offset)), round(args.take("dy", _offset))
    turn = (
        {"scale": args.take("scale", _scale), "degrees": args.take("angle", _degrees)}
        if kind != "pan"
        else {}
    )
    duration_ms = args.maybe(values.duration, 500)
    if kind == "pan" and args.flags.get("--pointer-count", 1) == 1:
        return _stroke(at, (at[0] + by_x, at[1] + by_y), duration_ms)
    return _two_fingers(at, by_x=by_x, by_y=by_y, duration_ms=duration_ms, **turn)
