"""A team's server: web processes and workers, each with a home of its own, on real Postgres and Redis."""

import secrets
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from devices.virtual import VirtualPhone
from tests.support.adb import AdbServer, free_port
from tests.support.server import AGENTWEB, Server, eventually, launch


class Worker:
    """`agentweb worker` with its own adb server, and a phone that is attached to it."""

    def __init__(self, name, home, env, adb, phone=None, serial=None):
        self.name, self.home, self.adb, self.phone, self.serial = name, Path(home), adb, phone, serial
        self.env = Server(home, env | adb.env).env
        self.process = None

    @property
    def address(self):
        return f"{self.serial}@{self.name}"

    def start(self, *options):
        return launch(self, AGENTWEB, "worker", "--json", "--name", self.name, *options)

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)
            self.process.communicate(timeout=30)
            self.process = None


class Team(ExitStack):
    """Use as a context manager. `web` is a `Server` that calls as the admin `owner`."""

    def __init__(self, folder, postgres, redis, env=None):
        super().__init__()
        self.folder, self.postgres, self.redis = Path(folder), postgres, redis
        self.database, self.redis_database = postgres.new_database(migrated=True), redis.new_database()
        self.port = free_port()
        self.env = {
            "DATABASE_URL": postgres.url(self.database),
            "REDIS_URL": redis.url(self.redis_database),
            "AGENTWEB_SECRET_KEY": secrets.token_hex(32),
            "AGENTWEB_PUBLIC_URL": f"http://127.0.0.1:{self.port}",
            # A loaded machine can hold up a heartbeat.
            "AGENTWEB_WORKER_LAPSE_SECONDS": "60",
            # The tests' own HTTP servers, on whichever ports are free.
            "AGENTWEB_HOST_PORTS": "1024-65535",
            # A web process needs no adb, and must not meet the developer's.
            "ANDROID_ADB_SERVER_PORT": str(free_port()),
        } | (env or {})
        self.webs, self.workers = [], []
        self.web = self.new_web()

    def new_web(self):
        """It is not running yet."""
        web = Server(self.folder / f"web-{len(self.webs)}", self.env)
        self.callback(web.stop)
        self.webs.append(web)
        return web

    def new_worker(self, name, env=None, *, with_phone=True):
        """It is not running yet."""
        adb = self.enter_context(AdbServer())
        phone = self.enter_context(VirtualPhone()) if with_phone else None
        serial = adb.connect(phone.listen()) if phone else None
        worker = Worker(name, self.folder / f"worker-{name}", self.env | (env or {}), adb, phone, serial)
        self.callback(worker.stop)
        self.workers.append(worker)
        return worker

    def start(self):
        """Starts the first web process and all workers together, as a compose file would."""
        with ThreadPoolExecutor() as threads:
            starting = [threads.submit(self.web.start, port=self.port)]
            starting += [threads.submit(worker.start) for worker in self.workers]
            for started in starting:
                started.result()
        for worker in self.workers:
            if worker.phone:
                self.wait_for(worker)
        return self

    def state_of(self, worker):
        """As the database has it, for the worker's phone."""
        rows = self.query(
            "SELECT CASE WHEN state = 'device' AND NOT probed THEN 'probing' ELSE state END"
            " FROM devices_device d JOIN devices_worker w ON w.id = d.worker_id"
            " WHERE name = %s AND serial = %s",
            worker.name,
            worker.serial,
        )
        return rows[0][0] if rows else None

    def wait_for(self, worker, state="device"):
        eventually(lambda: self.state_of(worker) == state, timeout_s=40)

    def query(self, statement, *values):
        return self.postgres.query(self.database, statement, *values)
