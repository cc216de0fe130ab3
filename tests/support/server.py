"""A real `agentweb serve` in its own process, with its own home, and ways to call it."""

import fcntl
import hashlib
import http.client
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from agentweb.client.table import load_specs

ROOT = Path(__file__).resolve().parents[2]
AGENTWEB = str(Path(sys.executable).with_name("agentweb"))
SPECS = load_specs()
_APPS = ("agentweb/*", "devices", "sessions_app", "traces")
_NOT_INHERITED = ("AGENTWEB_", "ANDROID_SERIAL", "DATABASE_URL", "REDIS_URL")


def eventually(condition, timeout_s=60):
    """Returns the condition's first true value. The limit only keeps a broken test from hanging."""
    give_up_at = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "The condition never came true."
        time.sleep(0.02)
    return value


def contents_of(folder):
    """The bytes of each file in it. A running server may rename or delete one meanwhile."""
    contents = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file():
                contents[str(path)] = path.read_bytes()
    return contents


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    @property
    def exit_code(self):
        return int(self.headers["x-exit-code"])

    @property
    def code(self):
        """The error's code, or None."""
        return self.json.get("error", {}).get("code")

    @property
    def error(self):
        return self.json["error"]

    def __getitem__(self, field):
        return self.json[field]


def launch(owner, *words):
    """Gives `owner` its `process` and, once that has said that it is ready, what it said."""
    owner.process = subprocess.Popen(words, env=owner.env, stdout=subprocess.PIPE, start_new_session=True)
    line = owner.process.stdout.readline()
    assert b'"pid"' in line, line + owner.process.communicate()[0]
    owner.ready = json.loads(line)
    return owner


def migrate(home, env=None):
    environment = Server(home, env or {}).env
    subprocess.run([sys.executable, ROOT / "manage.py", "migrate", "-v0"], env=environment, check=True)


@cache
def _empty_database():
    """Made once for each state of the migrations, and shared by every test process."""
    sources = sorted(file for app in _APPS for file in ROOT.glob(f"{app}/migrations/*.py"))
    state = hashlib.sha256(b"".join([version("django").encode(), *map(Path.read_bytes, sources)]))
    kept = ROOT / ".tools" / "databases" / state.hexdigest()[:16]
    kept.parent.mkdir(parents=True, exist_ok=True)
    with kept.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not kept.stat().st_size:
            with tempfile.TemporaryDirectory() as home:
                migrate(home)
                with closing(sqlite3.connect(Path(home) / "agentweb.sqlite3")) as database:
                    file.write(database.serialize())
    return kept.read_bytes()


def migrated_home(home):
    """A home with an empty database. Migrating each would double the time that a server takes to start."""
    home.mkdir(mode=0o700, exist_ok=True)
    (home / "agentweb.sqlite3").touch(mode=0o600)
    (home / "agentweb.sqlite3").write_bytes(_empty_database())
    return home


class Server:
    def __init__(self, home, env):
        """`env` names the adb server to use."""
        self.home = Path(home)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.env = inherited | env | {"AGENTWEB_HOME": str(home)}
        self.program = AGENTWEB
        self.process = None

    def start(self, *options, port=0):
        return launch(self, self.program, "serve", "--no-browser", "--json", "--port", str(port), *options)

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
        if self.process:
            self.process.communicate(timeout=30)
        self.process = None
        # One that the CLI started by itself.
        if how != signal.SIGKILL and (self.home / "server.json").exists():
            self.cli("daemon", "stop")

    @property
    def info(self):
        return json.loads((self.home / "server.json").read_text())

    @property
    def url(self):
        return self.info["url"]

    @property
    def token(self):
        return self.info["token"]

    def connect(self):
        return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=100)

    def request(self, method, path, body=None, headers=None, *, signed=True):
        headers = ({"Authorization": f"Bearer {self.token}"} if signed else {}) | (headers or {})
        connection = self.connect()
        try:
            connection.request(
                method, path, body if isinstance(body, bytes | None) else json.dumps(body), headers
            )
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, command, *, as_text=False, headers=None, **fields):
        """Runs a command by its name, over REST."""
        spec = SPECS[command]
        headers = ({"Accept": "text/plain"} if as_text else {}) | (headers or {})
        body = fields if spec["method"] == "POST" else None
        return self.request(spec["method"], "/api/v1" + spec["route"].format(**fields), body, headers)

    def cli(self, *words, env=None, **options):
        options = {"text": True} | options
        return subprocess.run([AGENTWEB, *words], env=self.env | (env or {}), capture_output=True, **options)

    def rows(self, query, *values):
        """From its database of either kind, as dictionaries. A value's place is `?`."""
        if url := self.env.get("DATABASE_URL"):
            import psycopg

            with psycopg.connect(url, row_factory=psycopg.rows.dict_row) as database:
                # As SQLite gives it.
                database.adapters.register_loader("json", psycopg.types.string.TextLoader)
                cursor = database.execute(query.replace("%", "%%").replace("?", "%s"), values)
                return cursor.fetchall() if cursor.description else []
        path = self.home / "agentweb.sqlite3"
        with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query, values)]

    def wait_for_device(self, serial, state="device"):
        def listed_state():
            return next(
                (d["state"] for d in self.call("device list")["devices"] if d["serial"] == serial), None
            )

        eventually(lambda: listed_state() == state)

    def open_session(self, serial):
        started = self.call("session start", device_serial=serial)
        assert started.code is None, started.text
        return Session(self, started["session_id"])

    def close_sessions(self):
        for entry in self.call("session list")["sessions"]:
            self.call("session stop", session_id=entry["session_id"])


@dataclass
class Session:
    server: Server
    id: str

    def __call__(self, command, **fields):
        return self.server.call(command, session_id=self.id, **fields)

    def do(self, command, **fields):
        """Runs a command that must succeed."""
        answer = self(command, **fields)
        assert answer.exit_code == 0, answer.text
        return answer

    def text(self, command, **fields):
        return self(command, as_text=True, **fields).text

    def ref_of(self, **wanted):
        """Takes a snapshot, and returns the ref of the first element with these fields."""
        elements = self.do("ui snapshot")["elements"]
        return next(e["ref"] for e in elements if all(e[name] == value for name, value in wanted.items()))
