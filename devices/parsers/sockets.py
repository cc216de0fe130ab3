"""/proc/net/tcp and /proc/net/tcp6."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

# Of those that are established, or on their way there.
_ROW = re.compile(
    r"^ *\d+: \w+:([0-9A-F]{4}) ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) 0[12] \S+ \S+ \S+ +(\d{1,10}) ",
    re.MULTILINE,
)
# An app has the same id in each of a device's users, which are this far apart.
_PER_USER = 100_000


@dataclass(frozen=True)
class Connection:
    uid: int
    local_port: int
    remote_address: IPv4Address | IPv6Address
    remote_port: int

    @property
    def is_loopback(self) -> bool:
        return self.remote_address.is_loopback


def parse_connections(printed: str) -> list[Connection]:
    return [
        Connection(int(uid) % _PER_USER, int(local_port, 16), _address(address), int(port, 16))
        for local_port, address, port, uid in _ROW.findall(printed)
    ]


def _address(digits: str) -> IPv4Address | IPv6Address:
    """Each word of four bytes is printed in the processor's order."""
    words = (bytes.fromhex(digits[at : at + 8])[::-1] for at in range(0, len(digits), 8))
    address = ip_address(b"".join(words))
    return getattr(address, "ipv4_mapped", None) or address
