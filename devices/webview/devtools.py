"""Chromium's DevTools protocol, over adb streams. No port is forwarded."""

import http.client
import itertools
import json
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from agentweb.core.calls import Deadline
from devices.adb.link import AdbLink, ServiceRefusedError, hang_up

Json = dict[str, Any]

_LARGEST_MESSAGE = 64 * 1024 * 1024
# At the debug level the library logs each frame, and so all that is typed.
_LOGGER = logging.getLogger(f"{__name__}.frames")
_LOGGER.setLevel(logging.CRITICAL)


class DevToolsError(Exception):
    """The endpoint has gone, or has refused. A page that navigates while it is read causes one."""


def get_json(link: AdbLink, socket_name: str, path: str, deadline: Deadline) -> Any:
    try:
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = link.open(f"localabstract:{socket_name}", deadline)
            connection.request("GET", path)
            return json.loads(connection.getresponse().read(_LARGEST_MESSAGE))
    except TimeoutError:
        raise
    except (ServiceRefusedError, OSError, http.client.HTTPException, ValueError) as fault:
        raise DevToolsError(f"{path}: {fault}") from None


class Connection:
    """To one page. Its frames from other processes each have a `session`, and the page's own is ""."""

    def __init__(
        self,
        link: AdbLink,
        socket_name: str,
        page_id: str,
        on_event: Callable[[Json], None],
        deadline: Deadline,
    ) -> None:
        try:
            self._stream = link.open(f"localabstract:{socket_name}", deadline)
            self._stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._websocket = connect(
                f"ws://localhost/devtools/page/{page_id}",
                sock=self._stream,
                compression=None,
                open_timeout=deadline.remaining_s(),
                ping_interval=None,
                max_size=_LARGEST_MESSAGE,
                logger=_LOGGER,
            ).__enter__()
        except TimeoutError:
            raise
        except (ServiceRefusedError, OSError, WebSocketException) as fault:
            raise DevToolsError(str(fault)) from None
        self._stream.settimeout(None)
        self.is_open = True
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._waiting: dict[int, Future[Json]] = {}
        threading.Thread(target=self._read, name="devtools", daemon=True).start()

    def call(self, session: str, method: str, deadline: Deadline, **params: object) -> Json:
        [answer] = self._answers(session, method, [params], deadline)
        if "error" in answer:
            raise DevToolsError(f"{method}: {answer['error'].get('message')}")
        result: Json = answer["result"]
        return result

    def call_each(self, session: str, method: str, each: Iterable[Json], deadline: Deadline) -> list[Json]:
        """All are sent before the first answer is awaited. One that is refused gives an empty result."""
        return [answer.get("result", {}) for answer in self._answers(session, method, each, deadline)]

    def close(self) -> None:
        self.is_open = False
        hang_up(self._stream)

    def _answers(self, session: str, method: str, each: Iterable[Json], deadline: Deadline) -> list[Json]:
        asked = []
        for params in each:
            number = next(self._ids)
            asked.append(self._waiting.setdefault(number, Future()))
            message = {"id": number, "method": method, "params": params}
            try:
                self._websocket.send(json.dumps(message | {"sessionId": session} if session else message))
            except (WebSocketException, OSError):
                raise DevToolsError("the page has closed") from None
        return [answer.result(deadline.remaining_s() if self.is_open else 0) for answer in asked]

    def _read(self) -> None:
        with suppress(WebSocketException, OSError, ValueError):
            for message in map(json.loads, self._websocket):
                if answer := self._waiting.pop(message.get("id"), None):
                    answer.set_result(message)
                elif "method" in message:
                    self._on_event(message)
        self.close()
        for answer in list(self._waiting.values()):
            answer.set_result({"error": {"message": "the page has closed"}})
