"""The other end of a webhook, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def receiving(server):
    """Sets the server's webhook to it. It answers with each of `statuses` in turn, and then 204."""
    got = SimpleNamespace(statuses=[], messages=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            got.messages.append(
                SimpleNamespace(path=self.path, headers=self.headers, body=body, **json.loads(body or "{}"))
            )
            self.send_response(got.statuses.pop(0) if got.statuses else 204)
            self.send_header("location", "/elsewhere")
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        got.address = f"http://127.0.0.1:{listener.server_port}/hooks/private-part?team=qa"
        got.secret = server.call("webhook set", address=got.address)["secret"]
        try:
            yield got
        finally:
            server.call("webhook remove")
            listener.shutdown()
