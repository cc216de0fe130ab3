"""One signed POST, with the headers of the Standard Webhooks specification."""

import base64
import hmac
import http.client
import secrets
import socket
import threading
import time
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from agentweb import __version__
from agentweb.core.errors import Code, CommandError

TIMEOUT_S = 10.0
_SECRET_PREFIX = "whsec_"


class Posted(NamedTuple):
    is_delivered: bool
    result: str


def new_signing_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def checked_address(given: str) -> str:
    address = given.strip()
    with suppress(ValueError):
        parts = urlsplit(address)
        is_plain = all("!" <= character <= "~" for character in address) and "@" not in parts.netloc
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            parts.hostname.encode("idna")
            return address
    raise CommandError(
        Code.INVALID_REQUEST,
        "The address is not an http or https URL in ASCII, without spaces or a user's name.",
        "Give one such as https://ci.example.com/hooks/agentweb.",
    )


def post(address: str, secret: str, message_id: str, body: bytes) -> Posted:
    """It follows no redirect, and reads nothing of the answer but its status."""
    started = time.monotonic()
    try:
        posted = _judged(_status_from(address, _headers(secret, message_id, body), body))
    except (OSError, http.client.HTTPException) as fault:
        # Not the text of an HTTP fault, which quotes what the other side sent.
        posted = Posted(False, (getattr(fault, "strerror", None) or "No HTTP answer")[:200])
    # An answer that was cut off can look whole.
    is_late = time.monotonic() - started >= TIMEOUT_S
    return Posted(False, f"No answer within {TIMEOUT_S:.0f} s") if is_late else posted


def _judged(status: int) -> Posted:
    result = f"HTTP {status}" + ", a redirect, which is not followed" * (300 <= status < 400)
    return Posted(200 <= status < 300, result)


def _headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": f"agentweb/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _status_from(address: str, headers: dict[str, str], body: bytes) -> int:
    parts = urlsplit(address)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(kind(parts.netloc, timeout=TIMEOUT_S)) as connection:
        # The socket's timeout is for each read, so an answer that trickles would never reach it.
        cutting = threading.Timer(TIMEOUT_S, _cut, [connection])
        cutting.daemon = True
        cutting.start()
        try:
            connection.request(
                "POST", (parts.path or "/") + f"?{parts.query}" * bool(parts.query), body, headers
            )
            return connection.getresponse().status
        finally:
            cutting.cancel()


def _cut(connection: http.client.HTTPConnection) -> None:
    with suppress(OSError, AttributeError):
        connection.sock.shutdown(socket.SHUT_RDWR)
