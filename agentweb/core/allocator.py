"""Keeps a huge screen out of Python's own allocator.

That returns memory only in arenas of 1 MB, and each small object that outlives the screen would hold one.
The C library's allocator is slower, but returns each free page.
"""

import ctypes
import os
import sysconfig
import time

_RAW, _SMALL_DOMAINS = 0, (1, 2)
_LASTS_S = 30


class _Allocator(ctypes.Structure):
    """CPython's `PyMemAllocatorEx`."""

    _fields_ = [(name, ctypes.c_void_p) for name in ("ctx", "malloc", "calloc", "realloc", "free")]


_usual: dict[int, _Allocator] = {}
_bypassed_until: float | None = None


def _of(domain: int) -> _Allocator:
    allocator = _Allocator()
    ctypes.pythonapi.PyMem_GetAllocator(domain, ctypes.byref(allocator))
    return allocator


def allow_bypass() -> None:
    """Only for plain pymalloc, which hands a block that is not its own to the C library to free."""
    is_pymalloc = not (os.environ.get("PYTHONMALLOC") or sysconfig.get_config_var("Py_GIL_DISABLED"))
    # Debug hooks and tracemalloc have a context.
    if is_pymalloc and not any(_of(domain).ctx for domain in (_RAW, *_SMALL_DOMAINS)):
        _usual.update({domain: _of(domain) for domain in _SMALL_DOMAINS})


def bypass_for_a_while() -> None:
    global _bypassed_until
    _bypassed_until, raw = time.monotonic() + _LASTS_S, _of(_RAW)
    for domain, usual in _usual.items():
        mixed = _Allocator(None, raw.malloc, raw.calloc, usual.realloc, usual.free)
        ctypes.pythonapi.PyMem_SetAllocator(domain, ctypes.byref(mixed))


def end_bypass_if_due() -> None:
    global _bypassed_until
    if _bypassed_until and time.monotonic() > _bypassed_until:
        _bypassed_until = None
        for domain, usual in _usual.items():
            ctypes.pythonapi.PyMem_SetAllocator(domain, ctypes.byref(usual))
