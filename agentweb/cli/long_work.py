"""Shows how far a long command has come, on standard error."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agentweb.client.endpoint import Endpoint
from agentweb.client.progress import Progress
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError

_EVERY_S = 0.4

Work = dict[str, Any]


@contextmanager
def followed(fields: Fields, show: Callable[[Work], None]) -> Iterator[None]:
    """Gives the request a work id, and polls its progress until the block ends. The server must be up."""
    fields["work_id"] = f"w-{os.urandom(8).hex()}"
    question, ended = json.dumps({"work_id": fields["work_id"]}).encode(), threading.Event()
    endpoint = Endpoint()

    def follow() -> None:
        while not ended.wait(_EVERY_S):
            with suppress(CommandError, ValueError, LookupError):
                work = endpoint.borrow().request("POST", "/work/list", question, 2).json()["work"][0]
                if work["state"] == "running":
                    show(work)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join(3)
        endpoint.close()


@contextmanager
def with_a_bar(fields: Fields) -> Iterator[None]:
    def show(work: Work) -> None:
        bar.show(f"{work['stage']}, {work['elapsed_seconds']:.0f} s. Ctrl-C cancels.", work["fraction"])

    with Progress("", None) as bar, followed(fields, show):
        yield
