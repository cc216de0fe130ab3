"""The worker's side by itself, as when its web process dies."""

import os
import subprocess
import sys

import pytest

from tests.support.server import ROOT, eventually

# A worker that hears of a viewer for each line of its input.
WORKER = """
import sys, django
from agentweb import home
home.create(), home.ensure_secrets(), django.setup()
from agentweb.server.database import migrate
from devices.fleet.inventory import fleet
from devices.mirror import feed
from sessions_app.mirror import tasks
feed.RENEW_EVERY_S = 0.5
migrate(), fleet.start("local")
for _ in sys.stdin:
    tasks.watch(sys.argv[1], "gone", False, True)
"""


@pytest.mark.slow
def test_capture_ends_when_interest_is_not_renewed(own_rig):
    phone = own_rig.phone
    environment = os.environ | own_rig.server.env | {"DJANGO_SETTINGS_MODULE": "agentweb.settings"}
    command = [sys.executable, "-c", WORKER, own_rig.serial]

    with subprocess.Popen(command, env=environment, cwd=ROOT, stdin=subprocess.PIPE) as worker:

        def renew_until_captured():
            os.write(worker.stdin.fileno(), b"\n")
            return any(request.name == "takeScreenshot" for request in phone.requests)

        eventually(renew_until_captured)
        eventually(lambda: not phone.automation_running)
        assert worker.poll() is None
