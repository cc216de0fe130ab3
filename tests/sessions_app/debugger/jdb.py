"""The JDK's own debugger, as a black box."""

import os
import re
import subprocess

from tests.sessions_app.debugger.programs import QUICK_START
from tests.support import needs


class Jdb:
    def __init__(self, port):
        command = [needs.jdk("jdb"), *QUICK_START, "-J-Duser.language=en", "-attach", f"127.0.0.1:{port}"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def until(self, pattern):
        printed = ""
        while not re.search(pattern, printed):
            chunk = os.read(self._process.stdout.fileno(), 65536)
            assert chunk, f"jdb ended after {printed!r}"
            printed += chunk.decode(errors="replace")
        return printed

    def run(self, command, until=r"main\[1\] $"):
        self._process.stdin.write(f"{command}\n".encode())
        return self.until(until)
