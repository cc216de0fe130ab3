"""The virtual phone of `serve --demo`, in a process of its own so that drawing it slows no command."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from agentweb.core.errors import Code, CommandError

_APK = "demo-shop.apk"


def things_to_try(home: Path, serial: str) -> list[str]:
    """For the banner. The debugger is not on by default, since its port runs code for any local user."""
    apk = shlex.quote(str(home / _APK))
    capture = f"agentweb evidence capture --device {serial} --apk {apk} --route id:checkout"
    debugging = (
        "agentweb virtual run --java, for a phone whose shop can be debugged"
        if shutil.which("javac")
        else "needs a JDK, and there is no javac on the PATH"
    )
    return [f"  Evidence   {capture} --deeplink shop://cart", f"  Debugger   {debugging}"]


class DemoPhone:
    def __init__(self, home: Path) -> None:
        # The port is part of the serial. Keeping it lets a session outlive a restart.
        self._port_file = home / "demo-port"
        remembered = self._port_file.read_text(errors="replace") if self._port_file.exists() else ""
        port = remembered if remembered.isdecimal() and int(remembered) < 2**16 else "0"
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "agentweb",
                "virtual",
                "run",
                "--json",
                "--as-child",
                "--timed",
                "1",
                "--save-apk",
                home / _APK,
                "--port",
                port,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def serial(self) -> str:
        """Waits until the phone listens, and returns its serial."""
        assert self._process.stdout
        line = self._process.stdout.readline()
        if b'"serial"' not in line:
            raise CommandError(
                Code.CANNOT_START, "The virtual phone did not start.", "Try `agentweb virtual run`."
            )
        started = json.loads(line)
        self._port_file.write_text(str(started["port"]))
        return str(started["serial"])

    def stop(self) -> None:
        """It ends when its standard input closes, so it also ends if the server is killed."""
        if self._process.returncode is not None:
            return
        try:
            self._process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
