"""`agentweb bench` from end to end. Each run starts servers of its own, so there are few."""

import json
import os
import runpy
import subprocess
import sys
import zipfile

import psutil
import pytest

from agentweb.bench import storing
from agentweb.bench.cli import run
from agentweb.cli.arguments import UsageError, parse_fields
from tests.support import needs
from tests.support.server import SPECS

SETTINGS = ["--screen", "list=com.android.settings", "--tap", "list=wifi_switch", "--samples", 1]


def results_in(tmp_path):
    return storing.verify(tmp_path / "agentweb-bench")


def left_running(tmp_path):
    processes = psutil.process_iter(["environ"])
    return [
        each for each in processes if any(str(tmp_path) in v for v in (each.info["environ"] or {}).values())
    ]


def test_every_state_is_measured_and_nothing_is_left_behind(bench, tmp_path):
    ran = bench("states", "--screen", "alert", "--samples", 1, env={"AGENTWEB_HOME": str(tmp_path / "users")})

    assert ran.returncode == 0, ran.stdout + ran.stderr
    (result,) = results_in(tmp_path)
    samples = {cell.state: cell.samples[0] for cell in result.cells}
    started = ["daemon start", "session start", "app launch", "ui snapshot"]
    assert {state: list(sample.steps_ms) for state, sample in samples.items()} == {
        "warm": started[3:],
        "relaunch": started[2:],
        "cold-cold": started,
        "cold": started,
        "first-interaction": ["action tap"],
    }
    assert [state for state, sample in samples.items() if sample.boot_ms] == ["cold-cold"]
    assert all(sample.server_ms and sample.device_round_trips for sample in samples.values())
    assert result.is_short
    assert result.device.virtual
    assert "short run" in ran.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["agentweb-bench"]
    assert not (tmp_path / "agentweb-bench" / "state").exists()
    assert not left_running(tmp_path)
    assert json.loads(bench("verify", "--json").stdout)["parts"][0]["is_short"]


def test_the_users_device_is_used_only_as_agreed_and_all_three_tools_take_turns(bench, own_rig, tmp_path):
    phone, env = own_rig.phone, own_rig.adb.env
    words = [
        "peers",
        "--device",
        own_rig.serial,
        *SETTINGS,
        "--anchor",
        "list=Settings",
        "--peer",
        needs.peer(),
    ]

    unasked = bench(*words, env=env)
    assert unasked.returncode == 1
    assert "force-stop and start com.android.settings" in unasked.stderr
    assert "tap 'wifi_switch'" in unasked.stderr
    assert phone.requests == []

    ran = bench(*words, "--yes", env=env)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    (result,) = results_in(tmp_path)
    assert {cell.tool for cell in result.cells} == {"agentweb", "android-emu-agent", "uiautomator2"}
    assert len(result.cells) == 11
    # Three tools tap twice, in a round that warms up and one that counts. That would leave the switch as each
    # last saw it, so the harness taps too.
    assert {tap.element.description for tap in phone.inputs} == {"Wi-Fi"}
    assert len(phone.inputs) > 12
    assert not [call for call in phone.requests if "pm clear" in call.name]
    assert phone.unknown_commands == []
    assert not phone.automation_running
    assert not left_running(tmp_path)


def test_a_stop_is_stored_with_its_reason_and_ends_the_run(bench, rig, tmp_path):
    words = ["--device", "gone", *SETTINGS, "--anchor", "list=x", "--yes", "--json"]
    ran = bench("idle", "states", *words, env=rig.adb.env)

    assert (ran.returncode, json.loads(ran.stdout)["error"]["code"]) == (3, "ERR_BENCH_DEVICE_STATE")
    assert [(each.part, each.stopped.code) for each in results_in(tmp_path)] == [
        ("idle", "ERR_BENCH_DEVICE_STATE")
    ]


def test_the_size_of_a_wheel(bench, tmp_path):
    wheel = tmp_path / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tiny.py", "#" * 2_000_000)
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr("tiny-1.dist-info/RECORD", "")

    ran = bench("size", "--wheel", wheel, env={"UV_OFFLINE": "1", "UV_NO_CACHE": "1"})

    assert ran.returncode == 0, ran.stdout + ran.stderr
    sizes = [figure.value for figure in results_in(tmp_path)[0].figures]
    assert sizes == pytest.approx([0, 2, 2, 1], abs=0.01)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("speed", "not a part of the benchmark"),
        ("--samples 0", "--samples takes 1 to"),
        ("remote --loss 5", "--loss takes 0 to 1"),
        ("realistic --dump-ms 0", "--dump-ms takes 1 to"),
        ("remote --rtt fast", "--rtt takes"),
        ("--screen home", "one of quiet, list"),
        ("--state hot", "--state takes one of"),
        ("--reboot", "goes with --device"),
        ("peers --rule safe-full", "deep-button alone"),
        ("--peer /nowhere", "not a file"),
        (f"--peer {__file__}", "not a program"),
        ("verify --samples 2", "none of the harness"),
        ("--device R5", "name each screen's app and anchor"),
        ("--device R5 --screen a=b.c", "needs --anchor"),
        ("--device R5 --screen a=b;reboot --anchor a=x", "takes PACKAGE"),
        ("--device R5 --screen a=b.c --anchor a=x --tap z=y", "No --screen is called z"),
        ("--device R5 --screen a=b.c --anchor a=x --state cold-cold", "Allow that with --reboot"),
        ("soak --device R5 --screen a=b.c --anchor a=x", "does not run with --device"),
    ],
)
def test_a_wrong_command_line_is_explained(line, says):
    with pytest.raises(UsageError) as misuse:
        run(parse_fields("bench", SPECS["bench"], line.split()))
    assert says in str(misuse.value)


@pytest.mark.slow
def test_each_of_the_checkouts_benchmarks_loads():
    modules = runpy.run_path(str(needs.ROOT / "scripts" / "bench"))["NAMES"]
    assert "screens" in modules

    script = "; ".join(f"from benchmarks.{name} import main" for name in modules)
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": "scripts"}, cwd=needs.ROOT, check=True
    )


def test_a_wrong_delay_is_explained(server):
    ran = server.cli("virtual", "run", "--delay", "dumpsys")
    assert (ran.returncode, ran.stderr[:22]) == (2, "--delay takes CALL=MS,")
