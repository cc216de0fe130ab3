"""A private Postgres and a private Redis, on loopback, that a test may stop and start."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

import psycopg
import redis

from tests.support import needs
from tests.support.adb import free_port
from tests.support.server import eventually, migrate


class Service:
    process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_exception):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _launch(self, *words, **options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(words, stdout=log, stderr=log, cwd="/", **options)

        def is_up():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return self.answers()

        eventually(is_up, timeout_s=60)
        return self

    def _end(self, how):
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None


class Postgres(Service):
    def __init__(self, *, durable=False, tables_in=None):
        """Without `durable` it never waits for the disk, which only a power cut would show."""
        self._programs = needs.postgres_programs()
        self._durable = durable
        self._tablespace = tables_in and tables_in / "tables"
        self.port, self.password = free_port(), secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        # Postgres refuses to run as root.
        self._as_user = {"user": "nobody"} if os.geteuid() == 0 else {}
        (self.folder / "password").write_text(self.password)
        for path in [self.folder, self.folder / "password"] if self._as_user else []:
            shutil.chown(path, "nobody")
        options = ["-U", "agentweb", "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self._programs / "initdb", "-D", "data", "--pwfile", "password", *options],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self._as_user,
        )

    def start(self):
        words = ["-D", self.folder / "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        words += ["-c", "jit=off", *([] if self._durable else ["-F"])]
        return self._launch(self._programs / "postgres", *words, **self._as_user)

    def stop(self):
        """As in a crash: it recovers from its log when it starts again."""
        self._end(signal.SIGQUIT)

    def url(self, database="postgres"):
        return f"postgres://agentweb:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def query(self, database, statement, *values):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    @cached_property
    def _migrated(self):
        name = f"migrated_{secrets.token_hex(4)}"
        self.query("postgres", f"CREATE DATABASE {name}")
        # A team's settings need all four, but migrating uses only the database.
        unused = {"REDIS_URL": "redis://127.0.0.1:1", "AGENTWEB_PUBLIC_URL": "http://127.0.0.1:1"}
        migrate(
            self.folder / "home",
            unused | {"DATABASE_URL": self.url(name), "AGENTWEB_SECRET_KEY": secrets.token_hex(32)},
        )
        return name

    def new_database(self, *, migrated=False):
        name = f"team_{secrets.token_hex(4)}"
        if self._tablespace:
            self._tablespace.mkdir()
            shutil.chown(self._tablespace, self._as_user.get("user", os.geteuid()))
            self.query("postgres", f"CREATE TABLESPACE own LOCATION '{self._tablespace}'")
        template = f" TEMPLATE {self._migrated}" if migrated else ""
        self.query(
            "postgres", f"CREATE DATABASE {name}{template}{' TABLESPACE own' if self._tablespace else ''}"
        )
        return name


class Redis(Service):
    def __init__(self):
        self._program = needs.program("redis-server", "valkey-server")
        self.port, self.password = free_port(), secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="redis-"))
        self._databases_used = 0

    def start(self):
        words = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password]
        return self._launch(self._program, *words, "--dir", self.folder, "--save", "", "--databases", "64")

    def stop(self):
        self._end(signal.SIGKILL)

    def url(self, database=0):
        """With options that redis-py takes and Celery does not, as hosting services hand them out."""
        return f"redis://:{self.password}@127.0.0.1:{self.port}?db={database}&health_check_interval=10"

    def client(self, database=0):
        return redis.Redis.from_url(self.url(database))

    def answers(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.RedisError:
            return False

    def new_database(self):
        self._databases_used += 1
        return self._databases_used
