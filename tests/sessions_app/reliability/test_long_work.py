"""Captures and recordings: their files, their progress, and how they stop."""

import io
import json
import os
import pty
import signal
import subprocess
import zipfile
from pathlib import Path

import av
import pytest

from tests.support.scenes import SHOP
from tests.support.server import AGENTWEB, eventually

CAPTURES = {
    "bugreport": {},
    "perfetto": {"duration_seconds": 100},
    "simpleperf": {"package": SHOP, "duration_seconds": 100},
    "screenrecord": {"duration_seconds": 100},
    "dumpheap": {"package": SHOP},
}
STARTS = {"bugreport": b"PK", "perfetto": b"\x0a", "simpleperf": b"PERFILE2", "dumpheap": b"JAVA PROFILE"}
FOR_EVER = 1000


def running_work(server):
    return [each for each in server.call("work list")["work"] if each["state"] == "running"]


def under_way(server, leftovers):
    eventually(leftovers)
    return eventually(lambda: [each for each in running_work(server) if each["stage"] != "starting"])[0]


def frames_of(content):
    with av.open(io.BytesIO(content)) as video:
        return [(frame.time, frame.to_image().tobytes()) for frame in video.decode(video=0)]


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture_ends_as_evidence_and_leaves_nothing(device, server, phone, shop, leftovers, name):
    phone.faults.recording_pace = 0.001
    reply = device(f"reliability {name}", **CAPTURES[name])
    content = server.call("artifact get", file=reply["file"]).body

    assert content.startswith(STARTS[name]) if name in STARTS else frames_of(content)
    assert (Path(reply["path"]).read_bytes(), reply["size_bytes"], reply["virtual"]) == (
        content,
        len(content),
        True,
    )
    assert reply["file"] in [each["file"] for each in server.call("artifact list", kind=name)["artifacts"]]
    assert (leftovers(), server.call("work list")["work"][0]["state"]) == ([], "done")


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture_leaves_the_lane_free_and_is_cancelled(
    device, server, phone, session, shop, leftovers, background, name
):
    phone.faults.recording_pace = FOR_EVER
    capture = background(lambda: device(f"reliability {name}", **CAPTURES[name], fails="CANCELLED"))
    work = under_way(server, leftovers)

    session.do("action tap", ref="id:guest")
    device(f"reliability {name}", **CAPTURES[name], fails="WORK_ACTIVE")
    assert server.call("work cancel")["work"]["work_id"] == work["work_id"]

    assert capture.result().exit_code == 3
    eventually(lambda: not leftovers())
    assert server.call("work cancel", work_id=work["work_id"]).code == "ERR_WORK_NOT_ACTIVE"


@pytest.mark.parametrize(
    ("name", "program", "said"),
    [
        ("bugreport", "bugreportz", "FAIL:Failed to connect to dumpstatez service\n"),
        ("bugreport", "bugreportz", "OK:/data/../sdcard/DCIM/everything.zip\n"),
        ("perfetto", "perfetto", ""),
        ("simpleperf", "simpleperf record", ""),
        ("screenrecord", "screenrecord", ""),
        ("dumpheap", "am dumpheap", "Waiting for dump to finish...\n"),
    ],
)
def test_a_program_that_exits_0_without_a_file_has_failed(device, server, phone, shop, name, program, said):
    phone.faults.answer(program, said)

    device(f"reliability {name}", **CAPTURES[name], fails="RECORDING_FAILED")

    assert server.call("work list")["work"][0]["state"] == "failed"
    assert not any("DCIM" in request.name for request in phone.requests)


def test_bad_requests_reach_no_recorder(device, phone):
    device("reliability perfetto", duration_seconds=121, fails="INVALID_DURATION")
    device("reliability perfetto", categories="gfx --txt", fails="INVALID_REQUEST")
    device("reliability screenrecord", duration_seconds=181, fails="INVALID_DURATION")
    device("reliability bugreport", filename="../a.zip", fails="INVALID_ARTIFACT_NAME")
    device("reliability record start", bit_rate=100_000_000, fails="TOO_LARGE")
    device("reliability record stop", fails="WORK_NOT_ACTIVE")

    assert phone.requests == []


def test_a_release_build_is_profiled_and_dumped_only_with_root(device, phone, leftovers):
    phone.faults.recording_pace = 0.001
    app = {"package": "com.android.launcher3"}
    device("reliability simpleperf", **app, fails="PERMISSION")
    device("reliability dumpheap", **app, fails="PERMISSION")
    assert leftovers() == []
    phone.root("aosp")

    profile, heap = (
        device("reliability simpleperf", **app),
        device("reliability dumpheap", **app, keep_remote=True),
    )

    assert (profile["samples"], profile["hottest"][1]) == (400, "38.75% memcpy (libc.so)")
    assert "memcpy" in Path(profile["report_path"]).read_text()
    assert leftovers() == [heap["remote_path"]]


def test_a_heap_dump_of_an_app_that_dies_fails(device, server, phone, shop, crash, leftovers, background):
    phone.faults.recording_pace = FOR_EVER
    dump = background(lambda: device("reliability dumpheap", package=SHOP, fails="RECORDING_FAILED"))
    under_way(server, leftovers)

    crash()

    assert ("died" in dump.result().error["message"], leftovers()) == (True, [])


@pytest.mark.parametrize("name", ["screenrecord", "dumpheap", "bugreport"])
def test_a_file_that_is_cut_is_not_kept(device, phone, shop, monkeypatch, name):
    """As on a full disk."""
    files = type(phone.android.files)
    whole = files.read
    monkeypatch.setattr(files, "read", lambda self, path: whole(self, path)[:-3])
    phone.faults.recording_pace = 0.001

    assert "cut" in device(f"reliability {name}", **CAPTURES[name], fails="RECORDING_FAILED").error["message"]


def test_a_dropped_caller_stops_the_work(rig, server, phone, leftovers):
    phone.faults.recording_pace = FOR_EVER
    connection = server.connect()
    body, signed = json.dumps({"serial": rig.serial}), {"Authorization": f"Bearer {server.token}"}
    connection.request("POST", "/api/v1/reliability/bugreport", body, signed)
    assert under_way(server, leftovers)["stage"] == "collecting"

    connection.close()

    eventually(lambda: not running_work(server) and not leftovers())


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_work(rig, server, leftovers):
    ours, theirs = pty.openpty()
    words = [AGENTWEB, "reliability", "perfetto", "--duration", "100", "-d", rig.serial]
    with subprocess.Popen(words, env=server.env, stderr=theirs) as cli:
        os.close(theirs)
        shown = b""
        while b"% recording" not in shown:
            shown += os.read(ours, 1000)
        cli.send_signal(signal.SIGINT)
    os.close(ours)

    assert cli.returncode == 130
    eventually(lambda: not running_work(server) and not leftovers())


def test_a_file_is_saved_where_its_caller_wants_it(rig, device, server, phone, far_away, tmp_path):
    phone.faults.recording_pace = 0.01
    ran = server.cli(
        "reliability", "bugreport", "-d", rig.serial, "-o", "mine.zip", env=far_away, cwd=tmp_path
    )

    assert ran.returncode == 0, ran.stdout
    assert "version.txt" in zipfile.ZipFile(tmp_path / "mine.zip").namelist()
    named = device("reliability bugreport", filename="named")
    assert named["path"].endswith("/named.zip" if rig.team else "/artifacts/reliability/named.zip")


def test_files_left_on_an_unplugged_device_go_when_it_is_back(
    rig, device, server, phone, leftovers, background
):
    capture = background(lambda: device("reliability perfetto", duration_seconds=100, fails="DEVICE_OFFLINE"))
    under_way(server, leftovers)
    phone.faults.offline = True
    capture.result()
    assert leftovers()

    phone.faults.offline = False
    rig.adb.disconnect(rig.serial)
    rig.adb.connect(int(rig.serial.rpartition(":")[2]))

    eventually(lambda: not leftovers())


def test_a_recording_shows_what_happened_between_start_and_stop(device, server, phone, session, leftovers):
    device("reliability record start")
    device("reliability record start", fails="WORK_ACTIVE")
    assert "--time-limit 1800" in phone.android.processes.named("screenrecord").arguments
    phone.launch(SHOP)

    reply = session.do("reliability record stop")

    assert len({picture for _, picture in frames_of(Path(reply["path"]).read_bytes())}) == 2
    assert (reply["parts"], leftovers()) == (1, [])
    assert server.call("artifact list", session_id=session.id)["artifacts"][0]["file"] == reply["file"]


def test_an_old_device_is_recorded_past_180_seconds_in_parts_that_are_joined(
    device, server, phone, leftovers
):
    phone.faults.old_screenrecord, phone.faults.recording_pace = True, 0.001
    device("reliability record start", duration_seconds=400)
    eventually(lambda: not running_work(server))

    reply = device("reliability record stop")

    limits = [request.name.split()[2] for request in phone.requests if "--time-limit" in request.name]
    times = [time for time, _ in frames_of(Path(reply["path"]).read_bytes())]
    assert (limits, reply["parts"], leftovers()) == (["180", "180", "40"], 3, [])
    assert (len(times), times) == (3, sorted(set(times)))
    assert "ended by itself" in reply["warning"]


def test_parts_of_different_sizes_stay_separate_files(device, server, phone):
    phone.faults.old_screenrecord, phone.faults.recording_pace = True, 0.005
    device("reliability record start", duration_seconds=7200)
    phone.rotate(1)
    begun = sum("--time-limit" in request.name for request in phone.requests)
    eventually(lambda: sum("--time-limit" in request.name for request in phone.requests) > begun)

    reply = device("reliability record stop")

    parts = sorted(Path(reply["path"]).iterdir())
    assert (reply["is_folder"], len(parts), parts[0].name) == (True, reply["parts"], "part-01.mp4")
    assert all(frames_of(part.read_bytes()) for part in parts)


def test_a_recording_that_cannot_start_says_so(device, phone, leftovers):
    phone.faults.no_video_encoder = True

    assert "codec" in device("reliability record start", fails="RECORDING_FAILED").error["message"]
    assert leftovers() == []


@pytest.mark.slow
def test_work_is_stopped_with_its_server_and_cleared_up_after_a_kill(own_rig):
    server, android = own_rig.server, own_rig.phone.android

    def videos():
        return [name for name in android.files.children("/data/local/tmp") if name.endswith(".mp4")]

    server.start().call("reliability record start")
    assert videos()
    server.stop(signal.SIGKILL)
    server.start()
    eventually(lambda: not videos())
    assert server.call("work list")["work"][0]["stage"] == "The server stopped."

    assert server.call("reliability record start").code is None
    server.stop()
    assert (videos(), android.processes.named("screenrecord")) == ([], None)
