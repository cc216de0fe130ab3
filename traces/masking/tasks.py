"""A worker says where its devices' secrets are in some texts. The secrets themselves never leave it."""

import json
import threading

from agentweb.core.broker import app
from agentweb.core.sealing import seal_bytes, unseal
from traces.masking.by_device import all_secrets
from traces.masking.finder import Span
from traces.masking.lookalikes import lookalikes

_REPLY_S = 5.0


def find_here(texts: list[str], lookalikes_since: float | None) -> list[list[Span]]:
    if lookalikes_since is None:
        finders = [secrets.past.spans for secrets in all_secrets()]
        return [[span for find in finders for span in find(text)] for text in texts]
    values = [value for secrets in all_secrets() for value in secrets.worth_guessing(lookalikes_since)]
    return [lookalikes(text, values) for text in texts]


@app.task(name="agentweb.masking.find")
def find(sealed_question: str, worker: str, reply_to: str) -> None:
    def answer() -> None:
        found = json.dumps([worker, find_here(**unseal(sealed_question))])
        from agentweb.core import shared_redis

        shared_redis.push_reply(reply_to, seal_bytes(found.encode()), _REPLY_S)

    # A task must return at once, since the worker's commands come through the same queue.
    threading.Thread(target=answer, name="masking", daemon=True).start()
