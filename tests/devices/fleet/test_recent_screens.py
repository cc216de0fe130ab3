"""The screens that say where something was last seen."""

import os
import subprocess
import sys

import pytest

from tests.support.server import ROOT

# Each screen leaves the cache before the next is read, as large ones do.
LOOKS = """
import sys, django
from agentweb import home
home.create(), home.ensure_secrets(), django.setup()
from devices.fleet.phone import Observation, Phone
from devices.models import Device
phone = Phone(Device(serial="unplugged"))
for words in sys.argv[1:]:
    phone._parsed.clear()
    phone._remember(Observation.of(f'<hierarchy><node text="{words}"/></hierarchy>', ""))
print(*(recent.screen.nodes[0].text for recent in phone.recent_screens))
"""


@pytest.mark.slow
def test_reading_one_screen_again_and_again_does_not_forget_the_one_before(tmp_path):
    environment = os.environ | {"AGENTWEB_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "agentweb.settings"}
    command = [sys.executable, "-c", LOOKS, "page", *["dialog"] * 5]

    assert subprocess.check_output(command, env=environment, cwd=ROOT, text=True) == "page dialog\n"
