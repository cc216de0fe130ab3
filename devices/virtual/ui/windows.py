"""Windows, and the frame: everything on the display at one moment."""

import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TypeVar, cast

from .geometry import Rect, Size
from .views import Action, View

T = TypeVar("T")


class WindowKind(StrEnum):
    """From back to front."""

    APPLICATION = "application"
    DIALOG = "dialog"
    POPUP = "popup"
    OVERLAY = "overlay"
    ANR = "anr"
    KEYBOARD = "keyboard"
    STATUS_BAR = "status-bar"
    NAVIGATION_BAR = "navigation-bar"

    @property
    def belongs_to_activity(self) -> bool:
        return self in (WindowKind.APPLICATION, WindowKind.DIALOG, WindowKind.POPUP)

    @property
    def is_modal(self) -> bool:
        return self in (WindowKind.APPLICATION, WindowKind.DIALOG, WindowKind.ANR)


def identity(name: str) -> str:
    """Stands in for the Java identity hashes that Android prints."""
    return f"{zlib.crc32(name.encode(errors='replace')) & 0xFFFFFFF:x}"


def short_component(package: str, activity: str) -> str:
    inside = activity.startswith(package + ".")
    return f"{package}/{activity.removeprefix(package) if inside else activity}"


@dataclass(eq=False)
class Window:
    kind: WindowKind
    title: str
    root: View
    activity: str = ""  # the class of the activity that owns it
    task_id: int = 1
    modal: bool = False  # takes the keys, and every touch that no higher window took
    touchable: bool = True
    secure: bool = False
    accessible: bool = True  # listed in dumps
    on_outside_touch: Action | None = None
    instance: int = 0  # tells apart the activities of one class

    @property
    def package(self) -> str:
        return self.root.package

    @property
    def bounds(self) -> Rect:
        return self.root.bounds

    @property
    def token(self) -> str:
        return identity(f"{self.kind} {self.title} {self.bounds} {self.instance}")


@dataclass(eq=False)
class Frame:
    size: Size
    rotation: int
    windows: list[Window]  # back to front
    focus: Window | None
    listed: list[Window]  # in the order of a dump
    photo: Path | None = None
    needs_sketch: bool = False  # its views came from a dump, and have no look of their own
    starting: Window | None = None  # of the activity that is in front, but has not drawn yet
    stopped: list[Window] = field(default_factory=list)  # those of activities behind the lock screen
    _derived: dict[Hashable, object] = field(default_factory=dict)

    @property
    def bounds(self) -> Rect:
        return Rect(0, 0, *self.size)

    @property
    def keyboard(self) -> Window | None:
        return next((window for window in self.windows if window.kind is WindowKind.KEYBOARD), None)

    @property
    def app(self) -> Window | None:
        """The front window that belongs to an activity."""
        return next((window for window in reversed(self.stopped + self.windows) if window.activity), None)

    def cached(self, key: Hashable, derive: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = derive()
        return cast(T, self._derived[key])
