"""What the environment asks for, checked. The other parts of the settings are built from it."""

import os
import re
from urllib.parse import urlsplit

from agentweb import home
from agentweb.core.errors import Code, CommandError

_SHORTEST_KEY = 50
_HOST = re.compile(r"((\*\.)?\w[\w.-]*|\[[0-9A-Fa-f:]+\])(:\d{1,5})?", re.ASCII)


def whole_number(variable: str, default: int, largest: int = 2**31) -> int:
    given = os.environ.get(variable) or str(default)
    if not given.isdecimal() or not 0 < int(given[:12]) <= largest:
        raise CommandError(
            Code.CANNOT_START,
            f"{variable} is {given!r}.",
            f"Give a whole number from 1 to {largest}, such as {default}.",
        )
    return int(given)


def _given(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _team_key() -> str:
    """Without one, the team's processes share a key through the database."""
    key = _given("AGENTWEB_SECRET_KEY")
    if key and (len(key) < _SHORTEST_KEY or len(set(key)) < 8):
        raise CommandError(
            Code.CANNOT_START,
            f"AGENTWEB_SECRET_KEY is not {_SHORTEST_KEY} or more random characters.",
            "Give every web process and worker the same one, such as the output of `openssl rand -hex 32`.",
        )
    return key


def _public_url() -> str:
    given = _given("AGENTWEB_PUBLIC_URL").rstrip("/")
    try:
        parts = urlsplit(given)
        is_origin = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if given and not (is_origin and "@" not in given and not any(parts[2:])):
            raise ValueError
    except ValueError:
        raise CommandError(
            Code.CANNOT_START,
            "AGENTWEB_PUBLIC_URL is not a scheme and a host, with an optional port and no path.",
            "Give the address that people open, such as https://phones.example.com.",
        ) from None
    return given.lower()


def script_hosts() -> list[str]:
    """Where a flow's JavaScript may send requests, unless the local owner runs it."""
    hosts = _given("AGENTWEB_SCRIPT_HOSTS").replace(",", " ").split()
    if faulty := [host for host in hosts if not _HOST.fullmatch(host)]:
        raise CommandError(
            Code.CANNOT_START,
            f"AGENTWEB_SCRIPT_HOSTS has {faulty[0]!r}, which is not a host.",
            "List them without a scheme or a path, such as api.example.com,*.staging.example.com:8443.",
        )
    return hosts


def host_ports() -> list[range]:
    """The ports of a team worker's own host that a device may reach during a network capture."""
    ranges = []
    for word in _given("AGENTWEB_HOST_PORTS").replace(",", " ").split():
        found = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", word, re.ASCII)
        if not (found and 0 < int(found[1]) <= int(found[2] or found[1]) < 2**16):
            raise CommandError(
                Code.CANNOT_START,
                f"AGENTWEB_HOST_PORTS has {word[:100]!r}, which is not a port.",
                "List ports or ranges of them, such as 3000,8080-8089.",
            )
        ranges.append(range(int(found[1]), int(found[2] or found[1]) + 1))
    return ranges


HOME = home.directory()
TEAM = home.is_team()

_secrets = home.read_secrets()
OWNER_TOKEN = _secrets["token"] if _secrets else ""
SECRET_KEY = _team_key() if TEAM else _secrets["secret_key"] if _secrets else ""
# Empty when the server is reached only at the address that it listens on.
PUBLIC_URL = _public_url()
DATABASE_URL = _given("DATABASE_URL") if TEAM else ""
REDIS_URL = _given("REDIS_URL") if TEAM else ""
