"""The services of docker-compose.yml as plain processes. Only addresses and folders differ."""

import json
import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.agentweb.operations.support import tool
from tests.support import needs
from tests.support.adb import free_port
from tests.support.server import Server, eventually

PASSWORDS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "AGENTWEB_SECRET_KEY")
LOOPBACK = "127.0.0.1"


def compose_config(variables):
    words = [
        tool("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "demo",
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(words, cwd=needs.ROOT, env=variables, capture_output=True, text=True)


def last_in_dockerfile(instruction):
    return re.findall(rf"^{instruction} (.+)", (needs.ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]


class Stack:
    def __init__(self, folder, adb):
        self.folder = folder
        self.processes = {}
        variables = {name: secrets.token_hex(32) for name in PASSWORDS} | adb.env
        variables |= {f"{name}_PORT": str(free_port()) for name in ("POSTGRES", "REDIS", "WEB")}
        self.services = json.loads(compose_config(variables).stdout)["services"]
        needs.program("redis-server")
        self._path = os.pathsep.join(
            [str(Path(sys.executable).parent), str(needs.postgres_programs()), os.environ["PATH"]]
        )
        self._data = tempfile.TemporaryDirectory(prefix="postgres-")

    def localised(self, name, text):
        """A service's name or port as its host sees it."""
        for other, service in self.services.items():
            for port in service.get("ports", ()):
                text = text.replace(f"@{other}:{port['target']}", f"@{LOOPBACK}:{port['published']}")
                text = port["published"] if (other, text) == (name, str(port["target"])) else text
        aliases = dict(entry.split("=") for entry in self.services[name].get("extra_hosts", ()))
        return (aliases | {"0.0.0.0": LOOPBACK}).get(text, text)

    def environment(self, name, home=None):
        service = self.services[name]
        given = {key: self.localised(name, text) for key, text in service["environment"].items() if text}
        of_image = dict(word.split("=") for word in shlex.split(last_in_dockerfile("ENV")))
        (own := self.folder / (home or name)).mkdir(exist_ok=True)
        folders = {"PATH": self._path, "HOME": str(own), "AGENTWEB_HOME": str(own)}
        return (of_image if "build" in service else {}) | given | folders

    def start(self, name, *more, env=None, home=None):
        """With `home`, it is a further one of that service, on any port."""
        words = [self.localised(name, word) for word in self.services[name]["command"]]
        if home:
            words[words.index("--port") + 1] = "0"
        self._spawn(
            home or name, [*words, *more], self.environment(name, home) | (env or {}), cwd=self.folder
        )

    def start_postgres(self):
        """As the image's entry point does."""
        env, data = self.environment("postgres"), Path(self._data.name)
        (data / "password").write_text(env["POSTGRES_PASSWORD"])
        # Postgres refuses to run as root.
        options = {"cwd": data, "user": "nobody" if os.getuid() == 0 else None}
        if options["user"]:
            for path in (data, data / "password"):
                shutil.chown(path, "nobody")
        initdb = ["initdb", "-D", "data", "--no-sync", "-E", "UTF8", "--pwfile", "password"]
        initdb += ["--username", env["POSTGRES_USER"], *shlex.split(env["POSTGRES_INITDB_ARGS"])]
        subprocess.run(initdb, env=env, check=True, stdout=subprocess.DEVNULL, **options)
        words = [
            "postgres",
            "-D",
            "data",
            "-F",
            "-h",
            LOOPBACK,
            "-k",
            "",
            "-p",
            self.localised("postgres", "5432"),
        ]
        self._spawn("postgres", words, env, **options)
        self.await_health("postgres")
        self.new_database(env["POSTGRES_USER"])

    def new_database(self, name):
        """Returns its DATABASE_URL."""
        import psycopg

        server = self.environment("web")["DATABASE_URL"].rpartition("/")[0]
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _spawn(self, label, words, env, **options):
        with (
            (self.folder / f"{label}.out").open("ab") as out,
            (self.folder / f"{label}.err").open("ab") as err,
        ):
            self.processes[label] = subprocess.Popen(words, env=env, stdout=out, stderr=err, **options)

    def is_healthy(self, name, home=None):
        kind, *words = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        words = [self.localised(name, word) for word in words]
        return subprocess.run(words, env=self.environment(name, home), capture_output=True).returncode == 0

    def await_health(self, name, home=None):
        def is_up():
            assert self.processes[home or name].poll() is None, self.printed(home or name)
            time.sleep(0.2)
            # A check costs a process, so it is not tried before the service has said anything.
            return self.printed(home or name) and self.is_healthy(name, home)

        eventually(is_up, timeout_s=90)

    def printed(self, label, streams=("out", "err")):
        return "".join((self.folder / f"{label}.{stream}").read_text() for stream in streams)

    def client(self, home, env=None):
        """For the CLI on a web process's own machine, and for its API."""
        return Server(self.folder / home, self.environment("web", home) | (env or {}))

    def stop(self, *labels):
        ending = [self.processes.pop(label) for label in labels if label in self.processes]
        for process in ending:
            process.send_signal(signal.SIGINT if process.args[0] == "postgres" else signal.SIGTERM)
        for process in ending:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def close(self):
        self.stop(*self.processes.keys() - {"postgres", "redis"})
        self.stop("postgres", "redis")
        self._data.cleanup()
