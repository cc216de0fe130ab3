"""The child process: one QuickJS context, which answers a line of JSON with another.

It is run as a file, and imports nothing of agentweb. QuickJS has no files and no sockets, so a script
reaches nothing but `_http`.
"""

import json
import os
import re
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

_HTTP_TIMEOUT_S = 300
_MAX_BODY_BYTES = 8 << 20
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"\[?(.+?)\]?(?::(\d+))?")


class _ForbiddenError(Exception):
    pass


def is_allowed(hosts: Sequence[str], scheme: str, host: str, port: int) -> bool:
    """An entry is a name or `*.domain`, with a port unless that is the scheme's own."""
    for name, own_port in (found.groups() for each in hosts if (found := _HOST.fullmatch(each.lower()))):
        is_named = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if is_named and port == int(own_port or _DEFAULT_PORTS[scheme]):
            return True
    return False


def _fetch(hosts: Sequence[str] | None, asked: dict[str, Any]) -> dict[str, Any]:
    import requests

    class Guarded(requests.adapters.HTTPAdapter):
        """Judges the very address that is about to be connected to, also after a redirect."""

        def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
            pool: Any = super().get_connection_with_tls_context(*arguments, **options)
            if hosts is not None and not is_allowed(hosts, pool.scheme, pool.host, pool.port):
                raise _ForbiddenError(f"{pool.host}:{pool.port}")
            return pool

    with requests.Session() as session:
        # Otherwise requests would add the passwords of the server's ~/.netrc.
        session.trust_env = False
        for scheme in _DEFAULT_PORTS:
            session.mount(f"{scheme}://", Guarded())
        response = session.request(
            asked["method"],
            asked["url"],
            headers=asked["headers"],
            data=None if asked["body"] is None else asked["body"].encode(),
            files={name: (None, value) for name, value in asked["form"].items()},
            timeout=_HTTP_TIMEOUT_S,
            stream=True,
            verify=os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE") or True,
        )
        body = response.raw.read(_MAX_BODY_BYTES + 1, decode_content=True)
    if len(body) > _MAX_BODY_BYTES:
        raise ValueError(f"the answer is over {_MAX_BODY_BYTES >> 20} MiB")
    has_charset = "charset=" in response.headers.get("content-type", "").lower()
    return {
        "ok": 200 <= response.status_code < 300,
        "status": response.status_code,
        "body": body.decode((has_charset and response.encoding) or "utf-8", "replace"),
        "headers": dict(response.headers),
    }


def _http(hosts: Sequence[str] | None, asked: str) -> str:
    try:
        return json.dumps(_fetch(hosts, json.loads(asked)))
    except _ForbiddenError as address:
        suggestion = "Ask an admin to add it to AGENTWEB_SCRIPT_HOSTS."
        return json.dumps(
            {"error": f"Scripts on this server may not reach {address}.", "suggestion": suggestion}
        )
    except Exception as fault:
        # The innermost cause is the plain one, and does not quote the address with its query.
        cause: BaseException = fault
        while cause.__context__:
            cause = cause.__context__
        suggestion = "Check the address. The request is made from the machine that has the device."
        return json.dumps({"error": f"The request failed: {cause}", "suggestion": suggestion})


def _serve(setup: dict[str, Any]) -> None:
    sys.path[:] = filter(None, setup["path"])
    import quickjs

    context = quickjs.Context()
    context.set_memory_limit(setup["memory_mb"] << 20)
    context.add_callable("send", partial(_http, setup["hosts"]))
    folder = Path(__file__).parent
    context.eval((folder / "faker.js").read_text("utf-8"))
    answer_to = context.eval((folder / "globals.js").read_text("utf-8"))
    out_of_memory = {
        "error": f"The script needs over {setup['memory_mb']} MB of memory.",
        "suggestion": "Keep less in `output`, and look for a loop that does not end.",
    }
    for line in sys.stdin:
        limits = json.loads(line)
        # Either signal ends the process, even in the middle of a regular expression or with the server gone.
        signal.setitimer(signal.ITIMER_PROF, limits["cpu_s"])
        signal.setitimer(signal.ITIMER_REAL, limits["wall_s"])
        try:
            answer = json.loads(answer_to(line))
        except quickjs.JSException:
            answer = out_of_memory
        if answer.get("error") == "InternalError: out of memory":
            answer |= out_of_memory
        print(json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace").decode(), flush=True)


if __name__ == "__main__":
    _serve(json.loads(sys.argv[1]))
