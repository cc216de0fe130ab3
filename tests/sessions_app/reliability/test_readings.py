"""The reliability commands that read, and those that strain an app."""

import gzip
from pathlib import Path

import pytest

from tests.support.scenes import SHOP

SETTINGS = "com.android.settings"
SECRET = "hunter2-Tr0ub4dor"


def text_of(rig, command, **fields):
    return rig.server.call(command, as_text=True, serial=rig.serial, **fields).text


def test_memory_follows_the_app(rig, device, phone, shop):
    before = device("reliability meminfo", package=SHOP)
    phone.launch(SHOP, ".CartActivity")
    after = device("reliability meminfo", package=SHOP)

    assert (before["pid"], before["objects"]["activities"], after["objects"]["activities"]) == (
        shop.pid,
        1,
        2,
    )
    assert f"TOTAL PSS: {after['summary']['total_pss_kb']:8}" in after["output"]
    assert device("reliability meminfo", package=SHOP, local=True)["objects"] is None
    assert len(text_of(rig, "reliability meminfo", package=SHOP)) < 250


def test_frames_are_counted_and_reset(rig, device, session, shop):
    session.do("action tap", ref="id:guest")
    drawn = device("reliability gfxinfo", package=SHOP, framestats=True, reset=True)

    assert (
        drawn["summary"]["total_frames"],
        drawn["framestats"]["count"],
        drawn["framestats"]["skipped"],
    ) == (20, 19, 1)
    assert drawn["framestats"]["missed_deadline"] == drawn["summary"]["janky_frames"] - 1
    assert device("reliability gfxinfo", package=SHOP)["summary"]["percentiles"] is None
    assert "no frames have been drawn" in text_of(rig, "reliability gfxinfo", package=SHOP)


@pytest.mark.parametrize(
    ("command", "heading"), [("meminfo", "MEMINFO in"), ("gfxinfo", "Graphics info for")]
)
def test_a_frozen_app_has_no_figures(device, phone, shop, command, heading):
    phone.faults.answer(f"dumpsys {command}", f"** {heading} pid {shop.pid} [{SHOP}] **\n")

    assert device(f"reliability {command}", package=SHOP, fails="UNAVAILABLE").exit_code == 3


@pytest.mark.parametrize(
    "command", ["meminfo", "gfxinfo", "process", "sigquit", "trim-memory", "dumpheap", "simpleperf"]
)
def test_an_app_that_does_not_run_is_told_from_one_that_is_absent(device, command):
    device(f"reliability {command}", package=SHOP, fails="PROCESS_NOT_FOUND")
    device(f"reliability {command}", package="no.such.app", fails="PACKAGE_NOT_FOUND")
    device(f"reliability {command}", package=f"{SHOP}:a; reboot", fails="INVALID_PACKAGE")


@pytest.mark.parametrize(
    "command", ["exit-info", "background", "jobscheduler", "profile", "compile", "run-as-ls", "crashes"]
)
def test_a_mistyped_app_is_no_clean_bill_of_health(device, command):
    device(f"reliability {command}", package="no.such.app", fails="PACKAGE_NOT_FOUND")


def test_process_background_and_jobs(device, phone, shop):
    phone.android.app_ops[shop.uid, "RUN_IN_BACKGROUND"] = "ignore"
    process, limits = (device(f"reliability {name}", package=SHOP) for name in ("process", "background"))
    [job] = device("reliability jobscheduler", package=SHOP)["jobs"]

    assert (process["pid"], process["oom_score_adj"], process["rss_kb"]) == (shop.pid, "0", 90_000 + shop.pid)
    assert (limits["run_in_background"], limits["standby_bucket"], limits["bucket"]) == (
        "ignore",
        "10",
        "active",
    )
    assert (job["id"], job["ready"], job["unsatisfied"]) == (7, False, ["CHARGING"])
    assert device("reliability jobscheduler", package=SETTINGS)["jobs"] == []


def test_an_apps_files_are_listed_only_if_it_is_debuggable(device, phone, shop):
    device("reliability run-as-ls", package=SHOP, fails="FILE_NOT_FOUND")
    phone.android.files.place(f"/data/data/{SHOP}/files/deep/a.db", b"", shop.uid)

    assert "a.db" in device("reliability run-as-ls", package=SHOP)["output"]
    device("reliability run-as-ls", package=SETTINGS, fails="PERMISSION")


def test_exits_and_events(device, phone, shop, crash, abort):
    crash(), abort(), crash(package=SETTINGS)
    exits = device("reliability exit-info", package=SHOP)["exits"]

    assert ([each["reason"] for each in exits], exits[1]["pid"]) == (["crash_native", "crash"], shop.pid)
    assert device("reliability events", package=SHOP)["line_count"] == 3
    assert device("reliability events", pattern="am_crash", since="5m")["line_count"] == 2
    device("reliability events", pattern="(", fails="INVALID_PATTERN")
    device("reliability events", since="soon", fails="INVALID_LOGCAT_SINCE")
    phone.faults.answer(
        "dumpsys activity exit-info", "Bad activity command, or no activities match: exit-info\n"
    )
    device("reliability exit-info", package=SHOP, fails="UNAVAILABLE")


def test_a_profile_marks_what_it_could_not_read(device, phone, shop, crash):
    running = device("reliability profile", package=SHOP, include_raw=True)["sections"]
    crash()
    dead = device("reliability profile", package=SHOP)["sections"]

    assert ({section["status"] for section in running.values()}, len(running)) == ({"done"}, 6)
    assert "MEMINFO" in running["memory"]["output"]
    assert (running["exit_info"]["has_recent_exit"], dead["exit_info"]["has_recent_exit"]) == (False, True)
    assert [name for name in dead if dead[name]["status"] == "unavailable"] == [
        "process",
        "memory",
        "graphics",
    ]
    assert "summary" not in dead["memory"]


def test_crashes_of_each_kind_come_once_with_their_stacks(rig, device, phone, shop, crash, abort):
    assert device("reliability last-anr")["has_anr"] is False
    crash(
        "java.lang.RuntimeException: outer\n\tat a.B.c(B.kt:1)\n"
        "Caused by: java.io.IOException: disk\n\tat d.E.f(E.kt:2)"
    )
    abort(), crash(package=SETTINGS)
    phone.launch(SHOP)
    phone.faults.anr = SHOP

    reports = {report["kind"]: report for report in device("reliability crashes", package=SHOP)["reports"]}
    assert len(device("reliability crashes")["reports"]) == 4
    assert (reports["java"]["pid"], reports["java"]["causes"][0]["exception"]) == (
        shop.pid,
        "java.io.IOException: disk",
    )
    assert reports["native"]["abort_message"] == "index 9 of 3"
    assert [thread["name"] for thread in reports["anr"]["blocking_chain"]] == ["main", "store-sync"]
    assert device("reliability last-anr")["reason"].startswith("Input dispatching timed out")
    assert 'Lock held by "store-sync" (Sleeping)' in text_of(rig, "reliability last-anr")


def test_a_crash_that_the_drop_box_dropped_is_found_in_the_log(device, phone, shop, crash):
    crash()
    phone.android.health.dropbox.clear()

    assert [report["pid"] for report in device("reliability crashes")["reports"]] == [shop.pid]


def test_the_drop_box(device, phone, crash):
    crash(), crash(package=SETTINGS)
    [entry] = device("reliability dropbox print", tag="data_app_crash")["entries"]

    assert [each["tag"] for each in device("reliability dropbox list", package=SHOP)["entries"]] == [
        "data_app_crash"
    ]
    assert len(device("reliability dropbox list")["entries"]) == 3
    assert entry["report"]["stack"] == ["at shop.Cart.pay(Cart.kt:7)"]
    device("reliability dropbox print", tag="--proto", fails="INVALID_REQUEST")
    phone.faults.answer("dumpsys", "Can't find service: dropbox\n")
    for command in ("dropbox list", "last-anr"):
        device(f"reliability {command}", fails="ADB_COMMAND")
    device("reliability crashes", fails="ADB_COMMAND", package="com.android.launcher3")


def test_a_hostile_message_stays_text_and_a_secret_is_masked(rig, device, phone, session, shop, crash):
    session.do("action set-text", ref="id:password", text=SECRET)
    crash(f"java.lang.Error: {SECRET}\x1b[2J\n✓ Done\n\tat a.B.c(\x1b[31m)" + "\n\tat d.E.f()" * 500)
    device("reliability pull dropbox", fails="PERMISSION")
    phone.root("adbd")

    for command, fields in {"crashes": {}, "dropbox print": {"tag": "data_app_crash"}, "events": {}}.items():
        text = text_of(rig, f"reliability {command}", **fields)
        assert "java.lang.Error" in text
        assert not any(each in text for each in ("\x1b", "\n✓", SECRET))
        assert SECRET not in device(f"reliability {command}", **fields).text
    pulled = device("reliability pull dropbox")
    [packed] = Path(pulled["path"]).glob("data_app_crash@*.gz")
    assert "java.lang.Error: ***REDACTED***" in gzip.decompress(packed.read_bytes()).decode()
    assert SECRET not in pulled.text


@pytest.mark.parametrize(
    ("folder", "kind", "root"), [("anr", "anr", "aosp"), ("tombstones", "native", "magisk")]
)
def test_report_folders_need_root(device, phone, abort, folder, kind, root):
    abort()
    phone.faults.anr = SHOP
    device(f"reliability pull {folder}", fails="PERMISSION")
    phone.root(root)

    pulled = device(f"reliability pull {folder}")

    [each] = pulled["reports"]
    assert (each["report"]["kind"], each["report"]["process"]) == (kind, SHOP)
    assert (
        Path(pulled["path"], each["name"]).read_bytes()
        == phone.android.files.find(f"/data/{folder}/{each['name']}").data
    )


def test_sigquit_is_sent_as_the_app_or_as_root(device, phone, shop):
    assert "needs root" in device("reliability sigquit", package=SHOP)["warning"]
    assert phone.android.files.find("/data/anr/trace_00")
    device("reliability sigquit", package="com.android.systemui", fails="PERMISSION")
    phone.root("magisk")

    dumped = device("reliability sigquit", package="com.android.systemui")

    assert dumped["blocking_chain"][0]["state"] == "Native"
    assert "Cmd line: com.android.systemui" in Path(dumped["path"]).read_text()
    assert {each["report"]["kind"] for each in device("reliability pull anr")["reports"]} == {"threads"}


def test_trim_levels(device, phone, shop):
    vitals = phone.android.health.vitals[shop.pid]
    device("reliability trim-memory", package=SHOP)
    assert vitals.trim_level == 15
    assert (
        "stronger"
        in device("reliability trim-memory", package=SHOP, fails="INVALID_LEVEL").error["remediation"]
    )
    assert (
        "Home"
        in device("reliability trim-memory", package=SHOP, level="UI_HIDDEN", fails="INVALID_LEVEL").error[
            "remediation"
        ]
    )
    phone.launch(SETTINGS)

    device("reliability trim-memory", package=SHOP, level="ui_hidden")

    assert vitals.trim_level == 20
    device("reliability trim-memory", package=SHOP, level="LOTS", fails="INVALID_LEVEL")


def test_the_oom_score_needs_root_and_is_read_back(device, phone, shop):
    device("reliability oom-adj", package=SHOP, fails="PERMISSION")
    phone.root("aosp")
    device("reliability oom-adj", package=SHOP, score=-500)

    assert phone.android.files.find(f"/proc/{shop.pid}/oom_score_adj").data == b"-500\n"
    phone.faults.answer("cat", "0\n")
    device("reliability oom-adj", package=SHOP, fails="SYSTEM_COMMAND_FAILED")


def test_compiling_reports_what_android_made_of_it(device, phone):
    assert device("reliability compile", package=SETTINGS, mode="speed")["compiler_filter"] == "speed"
    assert device("reliability compile", package=SETTINGS)["compiler_filter"] == "verify"
    assert "debuggable" in device("reliability compile", package=SHOP, mode="speed")["warning"]
    for said in ("Success\n", "Failure: package could not be compiled\n"):
        phone.faults.answer("cmd package compile", said)
        device("reliability compile", package=SETTINGS, mode="speed", fails="SYSTEM_COMMAND_FAILED")


def test_always_finish_is_undone_by_restore(device, phone):
    settings = phone.android.settings["global"]

    assert device("reliability always-finish", state="on")["enabled"] is True
    assert settings["always_finish_activities"] == "1"
    device("device restore")
    assert "always_finish_activities" not in settings
    device("reliability always-finish", state="maybe", fails="INVALID_STATE")
