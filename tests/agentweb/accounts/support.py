import json
import re
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.people import call
from tests.support.server import contents_of, eventually

ACCESS_ENDED = 4401


def socket_at(server, path, headers):
    return connect(f"ws{server.url[4:]}{path}", additional_headers=headers, proxy=None, max_size=None)


def handshake_status(server, path, headers):
    try:
        with socket_at(server, path, headers) as socket:
            return socket.response.status_code
    except InvalidStatus as refusal:
        return refusal.response.status_code


def close_code_of(socket):
    """Reads until the server closes it."""
    try:
        while True:
            socket.recv(timeout=20)
    except ConnectionClosed as closed:
        return closed.rcvd and closed.rcvd.code


def refusal_on(socket, **message):
    socket.send(json.dumps(message))
    while True:
        received = socket.recv(timeout=20)
        if isinstance(received, str) and (said := json.loads(received))["type"] == "refused":
            return said.get("error", said)["code"]


def path_of(link):
    return urlsplit(link).path


def device_id(server, serial):
    wall = server.request("GET", "/").text
    return re.search(rf'id="(?:solo|device)-(\d+)"[^>]* data-serial="[^"]*{re.escape(serial)}', wall)[1]


def audited(server, count=1, **filters):
    """The oldest is first. A worker's entries come a moment late."""

    def entries():
        listed = call(server, "audit list", limit=500, **filters)["entries"]
        return len(listed) >= count and listed[::-1]

    return eventually(entries)


def stored_anywhere(server, secret):
    return [path for path, content in contents_of(server.home).items() if secret.encode() in content]
