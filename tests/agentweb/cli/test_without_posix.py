"""Python with the modules and names taken away that Windows lacks."""

import subprocess
import sys

from tests.support.server import SPECS

WITHOUT_POSIX = """
import os, signal, socket, sys
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource", "pty"]))
del socket.AF_UNIX, os.getuid, os.killpg, signal.SIGKILL, signal.SIGHUP
from agentweb.cli.main import main
"""


def run(script, env):
    return subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX + script], env=env, capture_output=True, text=True
    )


def test_what_needs_the_local_server_says_so_and_the_rest_loads(server):
    portable = {
        spec["runs"].partition(":")[0]
        for spec in SPECS.values()
        if "runs" in spec and "needs_posix" not in spec
    }
    script = "".join(f"import {module}\n" for module in portable)
    script += (
        "for line in ('serve', 'daemon start', 'device list'):\n sys.argv[1:] = line.split(); print(main())"
    )

    ran = run(script, server.env)

    assert ran.stdout.count("needs Linux or macOS.\nHint: On Windows") == ran.stdout.count("\n1\n") == 3, ran


def test_the_cli_and_the_client_reach_a_server_elsewhere(session, server):
    script = "from agentweb.client import Client\nprint(Client().session_info()['session_id'])\n"
    script += "sys.argv[1:] = ['session', 'info']; main()"

    ran = run(script, server.env | {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token})

    assert [line.split()[0] for line in ran.stdout.splitlines()] == [session.id] * 2, ran.stderr
