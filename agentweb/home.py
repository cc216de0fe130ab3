"""AGENTWEB_HOME, where all state lives. The CLI imports this, so it stays light."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from agentweb.core.disk import write_whole
from agentweb.server_info import ServerInfo as ServerInfo
from agentweb.server_info import home_path
from agentweb.server_info import read_server_info as read_server_info

TEAM_VARIABLES = ("DATABASE_URL", "REDIS_URL")
_CHANGING = "changing"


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
    """Makes the secret key and the token. New ones end every sign-in and make the webhook unreadable."""
    if read_secrets() is None:
        fresh = Secrets(secret_key=os.urandom(48).hex(), token=os.urandom(24).hex())
        write_whole(directory() / "secrets.json", json.dumps(fresh).encode())


def lock_file() -> Path:
    return directory() / "server.lock"


def take_lock() -> int | None:
    """The descriptor that makes this process the home's only server, or None if another is."""
    import fcntl  # Windows has none, and a client there needs no lock.

    descriptor = os.open(lock_file(), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    note_holder(is_changing=False)
    return descriptor


def note_holder(*, is_changing: bool) -> None:
    """While a server starts or stops, callers wait for it."""
    with suppress(OSError):
        lock_file().write_text(f"{os.getpid()} {_CHANGING * is_changing}")


def holder() -> tuple[int | None, bool]:
    """The pid that last took the lock, if it is known, and whether that is starting or stopping."""
    try:
        pid, _, state = lock_file().read_text().partition(" ")
        return int(pid), state == _CHANGING
    except (OSError, ValueError):
        return None, False


def how_to_end_holder() -> str:
    pid = holder()[0]
    return f"end it with `kill {pid}`" if pid else f"end the process that `lsof '{lock_file()}'` names"


def is_locked() -> bool:
    import fcntl

    try:
        with lock_file().open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as fault:
        return isinstance(fault, BlockingIOError)
    return False


def nearest_existing() -> Path:
    """The home or, if it does not exist yet, the folder that would hold it."""
    return next(path for path in (directory(), *directory().parents) if os.path.exists(path))  # noqa: PTH110 (never raises)


def is_read_only() -> bool:
    return not os.access(nearest_existing(), os.W_OK)


def sign_in_link(info: ServerInfo) -> str:
    return f"{info['url']}/?token={info['token']}"
