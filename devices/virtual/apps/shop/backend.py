"""The shop's back end, and the app's calls to it.

The phone reaches the host only through a proxy. Without one the app calls nobody, and every call succeeds.
"""

import http.client
import json
import secrets
import threading
from collections.abc import Callable
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ...system.android import Android

_TIMEOUT_S = 30


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        folder, _, number = self.path.rpartition("/")
        if folder == "/api/products" and number.isdecimal():
            self._answer(200, {"id": int(number), "in_stock": True})
        else:
            self._answer(404, {"error": "not found"})

    def do_POST(self) -> None:
        try:
            sent = dict(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        except (ValueError, TypeError):
            self._answer(400, {"error": "the body is not a JSON object"})
            return
        if self.path == "/api/sign-in":
            token = secrets.token_hex(16)
            self._answer(200, {"user": sent.get("email"), "token": token}, cookie=f"shop={token}; HttpOnly")
        elif self.path == "/api/orders":
            self._answer(201, {"status": "placed", "items": sent.get("items")})
        else:
            self._answer(404, {"error": "not found"})

    def _answer(self, status: int, content: dict[str, Any], cookie: str = "") -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@cache
def origin() -> str:
    """Starts the back end, which keeps nothing and so serves all the phones of this process."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, args=(3600,), name="shop-backend", daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def call_backend(
    android: Android,
    package: str,
    path: str,
    content: dict[str, Any] | None,
    token: str,
    then: Callable[[dict[str, Any] | None], None],
) -> None:
    """On a thread of its own. `then` gets the answer, or None after a failure, unless the app has died."""
    proxy, process = android.network.proxy, android.activities.ensure_process(package)
    assert proxy
    method, url = "GET" if content is None else "POST", origin() + path
    headers = {"User-Agent": "okhttp/4.12.0"} | ({"Authorization": f"Bearer {token}"} if token else {})
    headers |= {} if content is None else {"Content-Type": "application/json"}

    def exchange() -> dict[str, Any]:
        connection = http.client.HTTPConnection(*proxy)
        with android.network.connect(package, proxy) as connection.sock:
            connection.sock.settimeout(_TIMEOUT_S)
            connection.request(method, url, None if content is None else json.dumps(content), headers)
            with connection.getresponse() as response:
                if response.status >= 300:
                    raise http.client.HTTPException(f"HTTP {response.status}")
                return dict(json.loads(response.read() or "{}"))

    def run() -> None:
        try:
            answer = exchange()
        except (OSError, http.client.HTTPException, ValueError, TypeError) as fault:
            answer = None
            android.log.write("W", "Shop", f"{method} {path} failed: {fault}", process.pid)
        with android.changing():
            if android.processes.get(process.pid) is process:
                then(answer)

    threading.Thread(target=run, name="shop-call", daemon=True).start()
