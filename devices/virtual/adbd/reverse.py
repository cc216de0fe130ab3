"""`adb reverse`: ports of the phone that lead to the host, for as long as its connection lasts."""

import re
from dataclasses import dataclass

from ..system.network import Network
from .transport import Connection, Stream

_FORWARD = re.compile(r"forward:(norebind:)?tcp:([1-9]\d{0,4});(.+)")


@dataclass(frozen=True)
class _Listener:
    connection: Connection
    target: str

    def __call__(self) -> Stream | None:
        return self.connection.open_to_host(self.target)


def serve_reverse(network: Network, request: str, stream: Stream) -> None:
    listeners, connection = network.listeners, stream.connection

    def remove_all() -> None:
        for port, listener in list(listeners.items()):
            if isinstance(listener, _Listener) and listener.connection is connection:
                listeners.pop(port, None)

    answer = b"OKAY"
    if request == "list-forward":
        own = [(port, each) for port, each in listeners.items() if isinstance(each, _Listener)]
        answer = _counted("".join(f"host tcp:{port} {each.target}\n" for port, each in own))
    elif request == "killforward-all":
        remove_all()
    elif request.startswith("killforward:"):
        name = request.removeprefix("killforward:")
        if not name[4:].isdecimal() or listeners.pop(int(name[4:]), None) is None:
            answer = b"FAIL" + _counted(f"listener '{name}' not found")
    elif not (asked := _FORWARD.fullmatch(request)):
        answer = b"FAIL" + _counted(f"bad forward: {request.removeprefix('forward:')}")
    elif asked[1] and int(asked[2]) in listeners:
        answer = b"FAIL" + _counted("cannot rebind existing socket")
    else:
        listeners[int(asked[2])] = _Listener(connection, asked[3])
        connection.on_end = remove_all
    stream.send(answer)


def _counted(text: str) -> bytes:
    return b"%04x%s" % (len(text.encode()), text.encode())
