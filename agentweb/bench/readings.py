"""One timed command's outcome, before it is judged."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agentweb.bench.results import Failure, Sample
from agentweb.bench.trees import Tree

_FAILURES: dict[str, Failure] = {
    "ERR_SCREEN_UNREADABLE": "empty_tree",
    "ERR_DEADLINE": "timeout",
    "ERR_TIMEOUT": "timeout",
    "ERR_STALE_REF": "stale_generation",
    "ERR_AUTOMATION_FAILED": "worker_failure",
    "ERR_OUTCOME_UNKNOWN": "worker_failure",
    "ERR_WORKER_LOST": "worker_failure",
    "ERR_SERVER_UNREACHABLE": "worker_failure",
    "ERR_SNAPSHOT_FAILED": "worker_failure",
    "ERR_INTERNAL": "worker_failure",
}


def ms_since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 3)


@dataclass
class Reading:
    sample: Sample
    reply: dict[str, Any] = field(default_factory=dict)
    tree: Tree | None = None
    # The lines that a settled action reports as new, in place of a tree.
    news: list[str] | None = None

    @classmethod
    def since(cls, began: float, step: str, response_bytes: int = 0) -> "Reading":
        wall_ms = ms_since(began)
        return cls(Sample(wall_ms=wall_ms, steps_ms={step: wall_ms}, response_bytes=response_bytes))

    @classmethod
    def of_fault(cls, began: float, step: str, fault: Exception) -> "Reading":
        reading = cls.since(began, step)
        reading.sample.fail("timeout" if isinstance(fault, TimeoutError) else "worker_failure", repr(fault))
        return reading

    def read(self, answer: bytes) -> None:
        """Parses a reply. android-emu-agent's CLI exits 0 on some errors, so only the body counts."""
        if answer.startswith(b"<?xml"):
            self.tree = Tree.of_dump(answer.decode(errors="replace"))
            return
        try:
            self.reply = json.loads(answer)
        except ValueError:
            self.sample.fail(
                "worker_failure", f"The answer is not JSON: {answer[-300:].decode(errors='replace')}"
            )
            return
        if error := self.reply.get("error") or self.reply.get("detail"):
            code = error.get("code", "") if isinstance(error, dict) else ""
            self.sample.fail(
                _FAILURES.get(code, "refused"), f"{code}: {error['message']}" if code else str(error)
            )
        elif self.reply.get("settled") is False:
            self.sample.fail("timeout", self.reply.get("warning") or "The screen did not settle.")
        elif "elements" in (listing := self.reply.get("diff") or self.reply):
            self.tree = Tree.of_snapshot(listing["elements"])
        elif "updated" in listing:
            self.news = [*listing["added"], *(change["now"] for change in listing["updated"])]

    def then(self, later: "Reading") -> "Reading":
        """Joins two readings into one sample, which has the later one's reply."""
        first, total = self.sample, later.sample
        server_times = [ms for ms in (first.server_ms, total.server_ms) if ms is not None]
        total.wall_ms = round(total.wall_ms + first.wall_ms, 3)
        total.server_ms = round(sum(server_times), 3) if server_times else None
        total.steps_ms = first.steps_ms | total.steps_ms
        total.response_bytes += first.response_bytes
        return later


def in_sequence(first: Reading, *later: Callable[[], Reading]) -> Reading:
    """Runs several commands as one sample, and stops at the first that fails."""
    for step in later:
        if not first.sample.failure:
            first = first.then(step())
    return first
