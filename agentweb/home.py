"""AGENTWEB_HOME, where all state lives. The CLI imports this, so it stays light."""

import json
import os
from pathlib import Path
from typing import TypedDict

from agentweb.core.disk import write_whole
from agentweb.server_info import ServerInfo as ServerInfo
from agentweb.server_info import home_path
from agentweb.server_info import read_server_info as read_server_info

TEAM_VARIABLES = ("DATABASE_URL", "REDIS_URL")


class Secrets(TypedDict):
    secret_key: str
    token: str


def directory() -> Path:
    return Path(home_path()).absolute()


def is_team() -> bool:
    return all(os.environ.get(variable, "").strip() for variable in TEAM_VARIABLES)


def create() -> Path:
    """Makes the home, readable by its owner alone, as is everything that this process writes."""
    os.umask(0o077)
    home = directory()
    (home / "diagnostics").mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    return home


def server_file() -> Path:
    return directory() / "server.json"


def log_file() -> Path:
    return directory() / "daemon.log"


def read_secrets() -> Secrets | None:
    try:
        stored: Secrets = json.loads((directory() / "secrets.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return stored if isinstance(stored, dict) and stored.keys() >= Secrets.__required_keys__ else None


def ensure_secrets() -> None:
    """Generates the secret key and the token. Replacing them loses nothing but sign-ins."""
    if read_secrets() is None:
        fresh = Secrets(secret_key=os.urandom(48).hex(), token=os.urandom(24).hex())
        write_whole(directory() / "secrets.json", json.dumps(fresh).encode())


def take_lock() -> int | None:
    """The descriptor that makes this process the home's only server, or None if another is."""
    import fcntl  # Windows has none, and a client there needs no lock.

    descriptor = os.open(directory() / "server.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_locked() -> bool:
    if not directory().is_dir():
        return False
    descriptor = take_lock()
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def sign_in_link(info: ServerInfo) -> str:
    return f"{info['url']}/?token={info['token']}"
