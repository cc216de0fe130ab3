"""android-emu-agent, unmodified, as a black box with a home of its own."""

import json
import subprocess
import tempfile
from pathlib import Path


class Peer:
    def __init__(self, program, env, socket=None):
        """Without a socket to talk to, it starts its own daemon, which is stopped on the way out."""
        self.program = program
        self._home = tempfile.TemporaryDirectory(prefix="peer-")
        self._owns_daemon = socket is None
        self.socket = socket or str(Path(self._home.name, "peer.sock"))
        self.env = env | {"HOME": self._home.name, "ANDROID_EMU_AGENT_SOCKET": self.socket}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._owns_daemon:
            self.run("daemon", "stop")
        self._home.cleanup()

    def run(self, *words):
        return subprocess.run(
            [self.program, *words], env=self.env, capture_output=True, text=True, cwd=self._home.name
        )

    def json(self, *words):
        ran = self.run(*words)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return json.loads(ran.stdout)
