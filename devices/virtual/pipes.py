"""Byte pipes between threads."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Protocol


class Hangup(Exception):
    """The other end has gone."""


class Sink(Protocol):
    def write(self, data: bytes) -> None: ...

    def flush(self) -> None:
        """Deliver what was written, or raise Hangup if nobody reads any more."""


class Pipe:
    def __init__(self) -> None:
        self._chunks: deque[bytes] = deque()
        self._changed = threading.Condition()
        self._closed = False

    @classmethod
    def holding(cls, data: bytes) -> "Pipe":
        pipe = cls()
        pipe.write(data)
        pipe.close()
        return pipe

    def write(self, data: bytes) -> None:
        with self._changed:
            self.flush()
            if data:
                self._chunks.append(data)
                self._changed.notify()

    def flush(self) -> None:
        if self._closed:
            raise Hangup

    def close(self) -> None:
        """What is already written can still be read."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def read(self, timeout: float | None = None) -> bytes:
        """The next chunk, or nothing at the end."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._chunks or self._closed, timeout):
                raise TimeoutError
            return self._chunks.popleft() if self._chunks else b""

    def read_exactly(self, count: int, timeout: float | None = None) -> bytes:
        data = bytearray()
        while len(data) < count:
            data += self._read_more(timeout)
        self._unread(bytes(data[count:]))
        return bytes(data[:count])

    def read_until(self, end: bytes, timeout: float | None = None) -> bytes:
        data = b""
        while end not in data:
            data += self._read_more(timeout)
        wanted, _, rest = data.partition(end)
        self._unread(rest)
        return wanted

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def _read_more(self, timeout: float | None) -> bytes:
        if chunk := self.read(timeout):
            return chunk
        raise Hangup

    def _unread(self, data: bytes) -> None:
        if data:
            with self._changed:
                self._chunks.appendleft(data)
