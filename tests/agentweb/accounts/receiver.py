"""The other end of a webhook, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def listening():
    """It answers with each of `statuses` in turn, and then 204. While `speaks` is cleared, it waits."""
    got = SimpleNamespace(statuses=[], messages=[], location="/elsewhere", speaks=threading.Event())
    got.speaks.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            got.messages.append(
                SimpleNamespace(path=self.path, headers=self.headers, body=body, **json.loads(body or "{}"))
            )
            got.speaks.wait()
            self.send_response(got.statuses.pop(0) if got.statuses else 204)
            self.send_header("location", got.location)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 64

    with Listener(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        got.address = f"http://127.0.0.1:{listener.server_port}/hooks/private-part?team=qa"
        try:
            yield got
        finally:
            got.speaks.set()
            listener.shutdown()


@contextmanager
def receiving(server):
    """Sets the server's webhook to it."""
    with listening() as got:
        got.secret = server.call("webhook set", address=got.address)["secret"]
        try:
            yield got
        finally:
            server.call("webhook remove")
