"""Dumps of awkward shapes, at any size."""

from collections.abc import Callable, Iterable
from random import Random

Box = tuple[int, int, int, int]

_WIDTH, _HEIGHT = 1080, 2400
_WHOLE = 0, 0, _WIDTH, _HEIGHT
_DEPTH = 900
_WINDOWS = 98


def _view(kind: str, box: Box, inside: Iterable[str] = (), text: str = "", flags: str = "") -> str:
    bounds = "[{},{}][{},{}]".format(*box)
    start = f'<node class="android.widget.{kind}" package="app" text="{text}" bounds="{bounds}" {flags}>'
    return f"{start}{''.join(inside)}</node>"


def _button(box: Box, text: str, inside: Iterable[str] = ()) -> str:
    return _view("Button", box, inside, text, 'clickable="true"')


def _list(rows: Iterable[str]) -> str:
    return _view("RecyclerView", _WHOLE, rows, flags='scrollable="true"')


def _cell(number: int, count: int) -> Box:
    """Of a grid that fills the display, with no two cells overlapping."""
    columns = round((count * _WIDTH / _HEIGHT) ** 0.5) or 1
    width, height = _WIDTH // columns, _HEIGHT // -(-count // columns)
    left, top = number % columns * width, number // columns * height
    return left, top, left + width, top + height


def _scattered(count: int, width: int, height: int) -> Iterable[Box]:
    chance = Random(0)
    for _ in range(count):
        left, top = chance.randrange(_WIDTH - width), chance.randrange(_HEIGHT - height)
        yield left, top, left + width, top + height


def _grid(nodes: int) -> list[str]:
    return [_button(_cell(at, nodes), f"Item {at}") for at in range(nodes)]


def _rows(nodes: int, words: str = "Item {}") -> list[str]:
    def row(at: int) -> str:
        box = _cell(at, nodes // 3)
        parts = _view("TextView", box, text=words.format(at)), _button(box, "Buy")
        return _view("LinearLayout", box, parts)

    return [_list(map(row, range(nodes // 3)))]


def _deep(nodes: int, kind: str, flags: str = "") -> list[str]:
    """The chains get deeper, and the buttons at their ends more, as the dump grows."""
    depth = _DEPTH * nodes // 49_000
    inner = _grid(nodes - depth)
    for _ in range(depth):
        inner = [_view(kind, _WHOLE, inner, flags=flags)]
    return inner


def _chains(nodes: int) -> list[str]:
    depth = round(_DEPTH * (nodes / 49_000) ** 0.5)
    chains = []
    for at in range(nodes // depth):
        box, chain = _cell(at, nodes // depth), ""
        for level in range(depth):
            chain = _button(box, f"Item {at * depth + level}", [chain])
        chains.append(chain)
    return chains


def _pages(nodes: int) -> list[str]:
    def page(number: int) -> str:
        rows = (_button(_cell(at, 19), f"Item {19 * number + at}") for at in range(19))
        return _view("FrameLayout", _WHOLE, rows)

    return list(map(page, range(nodes // 20)))


def _windows(nodes: int) -> list[str]:
    each = nodes // _WINDOWS
    frames = enumerate(_scattered(_WINDOWS, 700, 1500))
    return [
        _view(
            "FrameLayout",
            frame,
            (_button(_cell(at, each), f"Item {number * each + at}") for at in range(each)),
        )
        for number, frame in frames
    ]


def _overlapping(nodes: int, width: int, height: int) -> list[str]:
    return [_button(box, f"Item {at}") for at, box in enumerate(_scattered(nodes, width, height))]


PLAIN = "a grid"
_IN_ONE_WINDOW: dict[str, Callable[[int], list[str]]] = {
    PLAIN: _grid,
    "a list": _rows,
    "identical rows": lambda nodes: _rows(nodes, "Item 7"),
    "one pile": lambda nodes: [_button((90, 90, 900, 300), f"Item {at}") for at in range(nodes)],
    "a pile of identical buttons": lambda nodes: [_button((90, 90, 900, 300), "Item 7")] * nodes,
    "overlapping buttons": lambda nodes: _overlapping(nodes, 300, 120),
    "overlapping icons": lambda nodes: _overlapping(nodes, 24, 24),
    "deep layouts": lambda nodes: _deep(nodes, "FrameLayout"),
    "deep scrollers": lambda nodes: _deep(nodes, "ScrollView", 'scrollable="true"'),
    "deep controls": lambda nodes: _deep(nodes, "FrameLayout", 'clickable="true"'),
    "chains of buttons": _chains,
    "stacked pages": _pages,
    "long texts": lambda nodes: [
        _button(_cell(at, 20), f"Item {at} {'lorem ipsum ' * (nodes // 2)}") for at in range(20)
    ],
}
_MANY_WINDOWS = "many windows"
SHAPES = [*_IN_ONE_WINDOW, _MANY_WINDOWS]


def dump_of(shape: str, nodes: int, clock: str) -> str:
    """Each has texts like `Item 7`, and a clock by which two dumps can be made to differ."""
    shown = _view("TextView", (0, 0, 200, 60), text=clock)
    if shape == _MANY_WINDOWS:
        windows = [_view("FrameLayout", _WHOLE, [shown]), *_windows(nodes)]
    else:
        windows = [_view("FrameLayout", _WHOLE, [shown, *_IN_ONE_WINDOW[shape](nodes)])]
    return f'<hierarchy rotation="0">{"".join(windows)}</hierarchy>'
