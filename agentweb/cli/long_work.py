"""Shows how far a long command has come, on a terminal's standard error."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agentweb.cli.arguments import Fields
from agentweb.cli.connection import Connection, NoAnswerError
from agentweb.cli.progress import Progress
from agentweb.core.errors import CommandError

_EVERY_S = 0.4


@contextmanager
def followed(fields: Fields, connect: Callable[[], Connection]) -> Iterator[None]:
    """Names the work in its request, and asks after it until the block ends."""
    key = fields["work_id"] = f"w-{os.urandom(4).hex()}"
    ended = threading.Event()

    def follow(progress: Progress) -> None:
        body = json.dumps({"work_id": key}).encode()
        while not ended.wait(_EVERY_S):
            with suppress(CommandError, NoAnswerError, ValueError, LookupError):
                work = json.loads(connect().request("POST", "/work/list", body, "application/json", 2).body)[
                    "work"
                ][0]
                if work["state"] == "running":
                    progress.show(
                        f"{work['stage']}, {work['elapsed_seconds']:.0f} s. Ctrl-C cancels.", work["fraction"]
                    )

    with Progress("", None) as progress:
        follower = threading.Thread(target=follow, args=[progress], daemon=True)
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join(3)
