"""What a feed needs of a way to capture the screen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from devices.mirror.display import Geometry

# The longer side of a picture. A dashboard seldom shows more.
MAX_SIDE = 1024


@dataclass(frozen=True)
class Frame:
    # "jpeg", or a WebCodecs name such as "avc1.42c020".
    codec: str
    data: bytes
    geometry: Geometry
    # It can be shown without the frames before it.
    is_key: bool = True


Publish = Callable[[Frame], None]


class Source(Protocol):
    def run(self) -> None:
        """Publishes frames until it is stopped, or raises CommandError."""

    def stop(self) -> None: ...

    def request_key_frame(self) -> None:
        """For a viewer who has no picture, though the screen has not changed."""
