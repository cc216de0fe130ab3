"""`adb devices -l`."""

import re
from dataclasses import dataclass

# A serial may hold spaces, so the state is what tells where it ends.
_LINE = re.compile(
    r"(?P<serial>\S.*?)\s+"
    r"(?P<state>device|offline|unauthorized|authorizing|connecting|no permissions|bootloader|recovery"
    r"|rescue|sideload|host|detached|unknown)(?=\s|$)"
)
_TRANSPORT = re.compile(r"\stransport_id:(\d{1,18})\s*$")


@dataclass(frozen=True)
class Listed:
    serial: str
    state: str
    transport_id: int


def parse_device_list(text: str) -> list[Listed]:
    listed = []
    for line in text.splitlines():
        if (entry := _LINE.match(line)) and (transport := _TRANSPORT.search(line)):
            listed.append(Listed(entry["serial"], entry["state"], int(transport[1])))
    return listed
