import io
from collections.abc import Callable
from typing import Any

# Takes a position and a length, and gives at least one byte from there.
Fetch = Callable[[int, int], bytes]

_FIRST_FETCH, _LARGEST_FETCH = 64 << 10, 4 << 20


class RangeReader(io.RawIOBase):
    """A seekable file that lies elsewhere. The longer it is read in order, the more it fetches at once."""

    def __init__(self, size: int, fetch: Fetch, head: bytes = b"") -> None:
        self._size = size
        self._fetch = fetch
        self._position = 0
        self._held, self._held_from = head, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Invalid argument")
        self._position = position
        return position

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._take(_LARGEST_FETCH), b""))

    def readinto(self, buffer: Any) -> int:
        taken = self._take(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)

    def _take(self, wanted: int) -> bytes:
        if self._position >= self._size:
            return b""
        offset = self._position - self._held_from
        if not 0 <= offset < len(self._held):
            ahead = 4 * offset if offset == len(self._held) else 0
            length = min(max(wanted, ahead, _FIRST_FETCH), _LARGEST_FETCH, self._size - self._position)
            self._held, self._held_from, offset = self._fetch(self._position, length), self._position, 0
        taken = self._held[offset : offset + wanted]
        self._position += len(taken)
        return taken
