"""Database work for async code, on threads that keep their connections."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

Result = TypeVar("Result")
Args = TypeVarTuple("Args")

# Django's own `sync_to_async` makes a thread per request, and each one reconnects: about 4 ms.
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="database")


async def in_thread(work: Callable[[*Args], Result], *args: *Args) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *args)
