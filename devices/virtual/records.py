"""What the phone received, for tests to assert on."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from .ui.geometry import Rect
from .ui.views import View

T = TypeVar("T")
KEPT = 10_000

InputKind = Literal["tap", "swipe", "drag", "pinch", "wheel", "key", "text"]
Effect = Literal["click", "long_click", "scroll", "edit", "none"]


@dataclass(frozen=True)
class Element:
    """A view as it was when the input arrived."""

    resource_id: str
    text: str
    description: str
    class_name: str
    bounds: Rect
    enabled: bool
    texts: tuple[str, ...]  # its own text and description, and those of its descendants
    parent_texts: tuple[str, ...]  # the same for its parent, which tells identical buttons in rows apart

    @classmethod
    def of(cls, view: View, parent: View | None = None) -> "Element":
        return cls(
            view.resource_id,
            view.text,
            view.description,
            view.class_name,
            view.bounds,
            view.enabled,
            view.labels(),
            parent.labels() if parent else (),
        )


@dataclass(frozen=True)
class Input:
    kind: InputKind
    x: int | None = None
    y: int | None = None
    end_x: int | None = None
    end_y: int | None = None
    hold_ms: int = 0  # from finger down to finger up
    second_finger: tuple[int, int, int, int] | None = None  # x, y, end_x, end_y of a pinch
    key_code: int | None = None
    meta: int = 0
    text: str | None = None
    window: str | None = None  # its title, as `dumpsys window` prints it
    window_kind: str | None = None
    package: str | None = None
    element: Element | None = None  # the view that consumed it
    effect: Effect = "none"
    at: float = field(default_factory=time.monotonic)


@dataclass
class Request:
    kind: Literal["shell", "rpc", "scrcpy"]
    name: str  # the RPC method, the control message, or the whole command line
    params: tuple[object, ...] = ()
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None


class Journal(Generic[T]):
    """The latest entries, safe to use from any thread."""

    def __init__(self) -> None:
        self._entries: deque[T] = deque(maxlen=KEPT)
        self._lock = threading.Lock()

    def add(self, entry: T) -> None:
        with self._lock:
            self._entries.append(entry)

    def entries(self) -> list[T]:
        with self._lock:
            return list(self._entries)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


class Records:
    def __init__(self) -> None:
        self.inputs: Journal[Input] = Journal()
        self.requests: Journal[Request] = Journal()
        self.unknown_commands: Journal[str] = Journal()

    @contextmanager
    def serving(self, request: Request) -> Iterator[None]:
        self.requests.add(request)
        try:
            yield
        finally:
            request.ended = time.monotonic()

    def clear(self) -> None:
        self.inputs.clear()
        self.requests.clear()
        self.unknown_commands.clear()
