"""Masks text that comes from no one device, such as a comment, with the secrets of every worker."""

import json
import os
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from agentweb.core.broker import queue_of
from agentweb.core.sealing import key_id, seal, unseal_bytes
from devices.models import Worker
from traces.masking import tasks
from traces.masking.finder import Span
from traces.masking.masker import Masker

# Within the time for which Redis's client waits.
_ANSWER_S = 4
_CHARACTERS_A_QUESTION = 500_000

Result = TypeVar("Result")


class EveryWorker:
    """With `lookalikes_since`, it masks what looks like a secret, whether it is one or not."""

    def __init__(self, lookalikes_since: float | None = None) -> None:
        self._lookalikes_since = lookalikes_since
        workers = Worker.objects.filter(is_alive=True, key_id=key_id()) if settings.TEAM else []
        # A worker that fails to answer is taken out.
        self.answering = {worker.name for worker in workers}
        self.silent: set[str] = set()

    def mask(self, work: Callable[[Masker], Result]) -> Result:
        """`work` must change nothing. It is run again until the workers have seen each text that it masks."""
        found: dict[str, list[Span]] = {}
        new: dict[str, list[Span]] = {}
        masker = Masker(lambda text: found[text] if text in found else new.setdefault(text, []))
        while True:
            new.clear()
            result = work(masker)
            texts, size = [], 0
            for number, text in enumerate(new, start=1):
                texts.append(text)
                size += len(text)
                if size > _CHARACTERS_A_QUESTION or number == len(new):
                    found |= zip(texts, map(sorted, self._ask(texts)), strict=True)
                    texts, size = [], 0
            if not any(found[text] for text in new):
                return result

    def _ask(self, texts: list[str]) -> list[list[Span]]:
        if not settings.TEAM:
            return tasks.find_here(texts, self._lookalikes_since)
        question = seal({"texts": texts, "lookalikes_since": self._lookalikes_since})
        address, waiting = f"agentweb:masking:{os.urandom(12).hex()}", set(self.answering)
        for worker in waiting:
            tasks.find.apply_async((question, worker, address), queue=queue_of(worker))
        spans: list[list[Span]] = [[] for _ in texts]
        # Not at the top, since a server that works alone starts without Redis's library.
        from agentweb.core import shared_redis

        while waiting and (popped := shared_redis.client().blpop([address], _ANSWER_S)):
            worker, answer = json.loads(unseal_bytes(popped[1]))  # type: ignore[arg-type]
            waiting.discard(worker)
            for known, more in zip(spans, answer, strict=True):
                known += map(tuple, more)
        self.answering -= waiting
        self.silent |= waiting
        return spans
