import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sessions_app.device_setup.building import NOTES, apk, message, real_apk, variant, zipped
from tests.support.scenes import SHOP, calls
from tests.support.server import eventually

BASE = apk(requiredSplitTypes="base__abi")


def installed(phone, package=NOTES):
    return phone.android.packages.get(package)


@pytest.mark.parametrize(
    ("name", "package", "version"),
    [
        ("ApiDemos-debug.apk", "io.appium.android.apis", (25, "5.0.0")),
        ("settings_apk-debug.apk", "io.appium.settings", (192, "8.0.10")),
    ],
)
def test_a_real_apk_is_uploaded_from_the_callers_directory(server, phone, far_away, name, package, version):
    path = real_apk(name)
    ran = server.cli("app", "install", name, "--grant-permissions", "--json", cwd=path.parent, env=far_away)

    reply = json.loads(ran.stdout)
    assert (reply["package"], reply["version_code"], reply["version_name"]) == (package, *version)
    assert reply["apk_path"][0].startswith("upload:")
    assert installed(phone, package).apks == {"base.apk": path.read_bytes()}
    assert installed(phone, package).permissions["android.permission.RECORD_AUDIO"] is True


def test_a_base_alone_is_explained_and_the_set_is_one_transaction(device, phone, saved):
    base, split = saved(BASE), saved(apk(split="config.arm64_v8a"), "abi.apk")

    refused = device("app install", "INSTALL_FAILED", apk_path=base).error
    assert refused["context"]["reason"] == "INSTALL_FAILED_MISSING_SPLIT"
    assert "split_*.apk" in refused["remediation"]
    phone.clear_records()

    assert device("app install", apk_path=[split, base])["splits"] == ["config.arm64_v8a"]
    assert len(calls(phone, "pm install-commit")) == 1
    assert list(installed(phone).apks) == ["base.apk", "split_config.arm64_v8a.apk"]


def test_an_archive_gives_the_splits_that_fit_and_every_language(device, saved):
    configs = ["x86_64", "arm64_v8a", "xhdpi", "xxhdpi", "xxxhdpi", "de", "fr"]
    splits = [*(f"config.{name}" for name in configs), "maps", "maps.config.mdpi", "maps.config.hdpi"]
    archive = zipped(
        {"base.apk": BASE, "icon.png": b"", **{f"{name}.apk": apk(split=name) for name in splits}}
    )

    chosen = device("app install", apk_path=saved(archive, "a.xapk"))["splits"]

    assert chosen == [
        "config.arm64_v8a",
        "config.de",
        "config.fr",
        "config.xxhdpi",
        "maps",
        "maps.config.hdpi",
    ]


def test_bundletools_archive_gives_the_newest_variant_that_the_device_runs(device, phone, saved):
    apks = {
        "splits/base-master.apk": apk(min_sdk=21),
        "splits/base-master_2.apk": apk(min_sdk=29),
        "splits/base-master_3.apk": apk(min_sdk=35),
        "splits/base-de.apk": apk(split="config.de"),
        "splits/later-master.apk": apk(split="later"),
    }
    old, fitting, new, german, on_demand = apks
    toc = message(
        variant(0, 21, (1, [old, german])),
        variant(1, 29, (1, [fitting, german]), (2, [on_demand])),
        variant(2, 35, (1, [new, german])),
    )

    device("app install", apk_path=saved(zipped({"toc.pb": toc, **apks}), "a.apks"))

    assert installed(phone).apks == {"base.apk": apks[fitting], "split_config.de.apk": apks[german]}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ([b""], "is empty"),
        ([b"<html>Sign in</html>"], "is not an APK"),
        ([apk()[:-30]], "cut short"),
        ([zipped({"AndroidManifest.xml": b"<manifest/>"})], "manifest"),
        ([zipped({"AndroidManifest.xml": b"\3\0\10\0" + random.Random(1).randbytes(500)})], "manifest"),
        ([zipped({"BundleConfig.pb": b""})], "app bundle"),
        ([zipped({"toc.pb": b"\xff\xff"})], "damaged"),
        ([zipped({"notes.txt": b""})], "holds no APK"),
        ([apk(split="config.de")], "only a split"),
        ([apk(), apk()], "the same part"),
        ([apk(), apk(version=2, split="config.de")], "version 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_one_app_never_reaches_the_device(device, phone, saved, contents, cause):
    paths = [saved(content, f"{number}.apk") for number, content in enumerate(contents)]

    assert cause in device("app install", "INVALID_APK", apk_path=paths).error["message"]
    assert calls(phone, "pm install") == []


@pytest.mark.parametrize(
    ("content", "fields", "reason", "remedy"),
    [
        (apk(version=1), {}, "VERSION_DOWNGRADE", "--allow-downgrade"),
        (apk(version=3), {"replace": False}, "ALREADY_EXISTS", "--no-replace"),
        (apk(version=3, min_sdk=99), {}, "OLDER_SDK", "minSdk"),
        (apk(version=3, entries={"lib/x86/a.so": b""}), {}, "NO_MATCHING_ABIS", "abilist"),
        (apk("com.android.settings", 99), {}, "UPDATE_INCOMPATIBLE", "deletes the app's data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_explained_and_nothing_is_uninstalled(
    device, phone, saved, content, fields, reason, remedy
):
    device("app install", apk_path=saved(apk(version=2)))

    error = device("app install", "INSTALL_FAILED", apk_path=saved(content), **fields).error

    assert error["context"]["reason"] == f"INSTALL_FAILED_{reason}"
    assert remedy in error["remediation"]
    assert installed(phone).version_code == 2
    assert (calls(phone, "pm uninstall"), phone.android.install_sessions) == ([], {})


def test_a_debuggable_test_only_build_installs_and_can_be_downgraded(device, phone, saved):
    device("app install", apk_path=saved(apk(version=2, application={"debuggable": True, "testOnly": True})))
    assert device("app info", package=NOTES)["output"] == f"{NOTES} 2.0 (2): debuggable, not running"

    reply = device("app install", apk_path=saved(apk(version=1)), allow_downgrade=True)

    assert (reply["previous_version_code"], installed(phone).version_code) == (2, 1)


@pytest.mark.parametrize(
    ("content", "problem"),
    [(apk(), "not on the device"), (apk(SHOP, 2), "version 1 is installed"), (apk(SHOP, 1), "earlier build")],
    ids=["new", "update", "rebuild"],
)
def test_a_success_that_changed_nothing_is_an_error(device, phone, saved, content, problem):
    phone.faults.silent_install_failure = True

    assert problem in device("app install", "INSTALL_FAILED", apk_path=saved(content)).error["message"]


def test_a_failed_write_abandons_the_transaction(device, phone, saved):
    phone.faults.answer("pm install-write", "Failure [INSTALL_FAILED_INSUFFICIENT_STORAGE]\n", 1)

    assert (
        "storage is full" in device("app install", "INSTALL_FAILED", apk_path=saved(apk())).error["message"]
    )
    assert phone.android.install_sessions == {}


def test_an_install_leaves_the_lane_free_and_stops_when_its_caller_leaves(rig, server, device, phone):
    phone.faults.slow("pm install-write", before=600)
    client = server.connect()
    handle = server.request("POST", "/api/v1/uploads?name=app.apk", apk())["upload"]
    body = json.dumps({"serial": rig.serial, "apk_path": handle})
    client.request("POST", "/api/v1/app/install", body, {"Authorization": f"Bearer {server.token}"})
    eventually(lambda: calls(phone, "pm install-write"))

    device("app launch", package=SHOP)
    client.close()

    eventually(lambda: calls(phone, "pm install-abandon") and not phone.android.install_sessions)
    assert installed(phone) is None


def test_losing_the_device_in_an_install_is_undetermined(rig, server, phone, saved):
    phone.faults.slow("pm install-write", before=600)
    with ThreadPoolExecutor() as threads:
        installing = threads.submit(server.call, "app install", serial=rig.serial, apk_path=saved(apk()))
        eventually(lambda: calls(phone, "pm install-write"))
        phone.faults.offline = True

        assert (installing.result().code, installing.result().exit_code) == ("ERR_DEVICE_OFFLINE", 3)


@pytest.mark.parametrize("keep_data", [False, True])
def test_uninstall(device, phone, keep_data):
    device("app uninstall", package=SHOP, keep_data=keep_data)

    assert installed(phone, SHOP) is None
    assert bool(phone.android.files.find(f"/data/data/{SHOP}")) == keep_data
    device("app uninstall", "PACKAGE_NOT_FOUND", package=SHOP)
    device("app info", "PACKAGE_NOT_FOUND", package=SHOP)


def test_an_uninstall_that_leaves_the_app_is_an_error(device, phone):
    refused = device("app uninstall", "ACTION_FAILED", package="com.android.settings")
    assert "part of the system" in refused.error["remediation"]
    phone.faults.answer("pm uninstall", "Success\n")
    device("app uninstall", "ACTION_FAILED", package=SHOP)


def test_list(device, phone):
    assert device("app list", scope="user")["packages"] == [SHOP]
    assert set(device("app list")["packages"]) - set(device("app list", scope="system")["packages"]) == {SHOP}
    device("app list", "INVALID_PACKAGE_SCOPE", scope="mine")
    phone.faults.answer("pm", "cmd: Can't find service: package\n", 20)
    device("app list", "ADB_COMMAND")


def test_an_install_is_confirmed_by_its_folder_where_the_package_report_fails(device, phone, saved):
    phone.faults.answer("dumpsys package")

    assert "does not report the version" in device("app install", apk_path=saved(apk()))["warning"]
    phone.faults.silent_install_failure = True
    device("app install", "INSTALL_FAILED", apk_path=saved(apk(), "again.apk"))
    device("app uninstall", package=NOTES)
    assert installed(phone) is None
