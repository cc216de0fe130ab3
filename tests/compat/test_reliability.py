"""android-emu-agent's daemon checks the virtual phone's side of the reliability group, and our replies."""

import os

import pytest

from tests.compat.test_surface import post, reference, shape
from tests.support import needs
from tests.support.peer import Peer
from tests.support.scenes import SHOP

_OF_THE_APP = (
    *("exit_info", "events", "profile", "dropbox_list", "background", "jobscheduler", "process", "meminfo"),
    *("gfxinfo", "run_as_ls", "dumpheap", "sigquit", "oom_adj", "trim_memory", "simpleperf"),
)
_OF_THE_DEVICE = (
    "bugreport",
    "last_anr",
    "perfetto",
    "screenrecord",
    "pull_anr",
    "pull_tombstones",
    "pull_dropbox",
)
REQUESTS = {
    **{name: {"package": SHOP} for name in _OF_THE_APP},
    **{name: {} for name in _OF_THE_DEVICE},
    "dropbox_print": {"tag": "data_app_native_crash"},
    "compile": {"package": SHOP, "mode": "speed"},
    "always_finish": {"state": "on"},
}


def run_tour(socket, rig):
    phone = rig.phone
    phone.reset()
    phone.root("magisk")
    phone.faults.recording_pace = 0.001
    with phone.android.changing():
        phone.android.activities.abort(SHOP, "on purpose")
    phone.launch(SHOP)
    phone.android.files.place(f"/data/data/{SHOP}/files/a.txt", b"", phone.android.packages[SHOP].uid)
    replies = {
        name: post(socket, f"/reliability/{name}", {"serial": rig.serial, **each})
        for name, each in REQUESTS.items()
    }
    assert phone.unknown_commands == []
    return replies


@pytest.mark.slow
@pytest.mark.alone
def test_its_daemon_runs_the_group_on_the_virtual_phone_and_we_answer_alike(rig, server):
    with Peer(needs.peer(), os.environ | rig.adb.env) as peer:
        # It asks for root once, when it first meets a device.
        rig.phone.root("magisk")
        peer.run("device", "list")
        theirs = run_tour(peer.socket, rig)
    ours = run_tour(server.info["socket"], rig)
    server.call("device restore", serial=rig.serial)

    def failed(replies):
        return {name for name, reply in replies.items() if reply["status"] != "done"}

    routes = {each["path"] for each in reference("routes.json") if each["path"].startswith("/reliability/")}
    assert {f"/reliability/{name}" for name in REQUESTS} == routes
    # It runs these two as the shell user, whom Android lets neither signal nor sample an app.
    assert (failed(theirs), failed(ours)) == ({"sigquit", "simpleperf"}, set())
    assert {
        n: lost for n in ours.keys() - failed(theirs) if (lost := shape(theirs[n]) - shape(ours[n]))
    } == {}
    for section, field in (
        ("memory", "total_pss_kb"),
        ("memory", "dalvik_heap_kb"),
        ("graphics", "janky_percent"),
    ):
        their_value, our_value = (
            each["profile"]["sections"][section]["summary"][field] for each in (theirs, ours)
        )
        assert our_value == their_value
