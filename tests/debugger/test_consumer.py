"""The panel's websocket, without a browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from kombu.exceptions import OperationalError

from sessions_app.debugging import consumer, panel


def test_a_question_is_refused_while_redis_is_away(monkeypatch):
    async def publish(*_):
        raise OperationalError("Connection refused")

    monkeypatch.setattr(consumer.dispatch, "publish", publish)
    monkeypatch.setattr(consumer, "seal", str)
    socket = consumer.DebuggerConsumer()
    socket.channel_name = "page"
    device = SimpleNamespace(serial="one", worker=SimpleNamespace(name="lab"))
    socket._session = SimpleNamespace(id="s-00000000", device=device)

    # Playwright may have left its loop running on this thread.
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(asyncio.run, socket._ask_worker(panel.Threads(about="threads"))).result()

    assert answer["error"]["code"] == "ERR_SERVICE_UNAVAILABLE"
