"""Caches that are bounded in bytes."""

import threading
import time
import zlib
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, Generic, TypeVar, cast
from weakref import WeakSet

from cachetools import LRUCache, TTLCache

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

MB = 1 << 20
OVERSIZED_LAST_S = 20
# A diff needs the screen before and the screen after.
_MOST_OVERSIZED = 2
_LONGEST_UNPACKED = MB // 4

_all: "WeakSet[Cache[Any, Any]]" = WeakSet()
_registering = threading.Lock()
_memo_clearers: list[Callable[[], None]] = []


class Cache(Generic[Key, Value]):
    """Drops the least recently used values to stay within both limits. Any thread may use it.

    A value over half of `most_bytes` is oversized. It costs the most to make again, so the latest two are
    kept beside the others, but only while they are in use.
    """

    def __init__(
        self, most_bytes: int, most_values: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        least = most_bytes // most_values
        self._usual: LRUCache[Key, tuple[Value, int]] = LRUCache(most_bytes, lambda kept: max(kept[1], least))
        self._oversized: TTLCache[Key, Value] = TTLCache(_MOST_OVERSIZED, OVERSIZED_LAST_S, clock)
        self._lock = threading.Lock()
        with _registering:
            _all.add(self)

    def get(self, key: Key) -> Value | None:
        with self._lock:
            if kept := self._usual.get(key):
                return kept[0]
            if (value := self._oversized.get(key)) is not None:
                self._oversized[key] = value
            return value

    def put(self, key: Key, value: Value, size: int) -> Value:
        """`size` is about how many bytes the key and the value keep alive."""
        with self._lock:
            if 2 * size > self._usual.maxsize:
                self._usual.pop(key, None)
                self._oversized[key] = value
            else:
                self._usual[key] = value, size
        return value

    def clear(self) -> None:
        with self._lock:
            self._usual.clear()
            self._oversized.clear()

    def expire(self) -> int:
        with self._lock:
            return len(list(self._oversized.expire()))


def expire_all() -> int:
    """Drops the oversized values that are no longer used, and counts them."""
    with _registering:
        caches = list(_all)
    if count := sum(cache.expire() for cache in caches):
        # Python returns memory in arenas of 1 MB, each of which one small survivor can hold.
        for clear in _memo_clearers:
            clear()
    return count


def memo(most_values: int) -> Callable[[Function], Function]:
    """For a function that is called too often to weigh its values. Its arguments must be short."""

    def decorate(function: Function) -> Function:
        remembering = lru_cache(most_values)(function)
        _memo_clearers.append(remembering.cache_clear)
        return cast(Function, remembering)

    return decorate


def cached(most_bytes: int, most_values: int, *, bytes_per_character: int) -> Callable[[Function], Function]:
    """For a function of texts, whose result grows with their length."""

    def decorate(function: Function) -> Function:
        cache: Cache[tuple[object, ...], tuple[object]] = Cache(most_bytes, most_values)

        @wraps(function)
        def remembering(*args: object) -> object:
            if (kept := cache.get(args)) is None:
                characters = sum(len(each) for each in args if isinstance(each, str))
                kept = cache.put(args, (function(*args),), bytes_per_character * characters)
            return kept[0]

        return cast(Function, remembering)

    return decorate


class PackedText:
    """A text that must be kept, and is seldom read. A long one is compressed."""

    def __init__(self, text: str) -> None:
        is_long = len(text) > _LONGEST_UNPACKED
        self._kept = zlib.compress(text.encode(errors="surrogatepass"), 1) if is_long else text

    def __sizeof__(self) -> int:
        return self._kept.__sizeof__()

    def __str__(self) -> str:
        kept = self._kept
        return kept if isinstance(kept, str) else zlib.decompress(kept).decode(errors="surrogatepass")
