import json
import os
import random
import stat
from urllib.parse import urlencode

import pytest

from tests.sessions_app.device_setup.building import NOTES, apk
from tests.support.scenes import SHOP, calls
from tests.traces.store.archives import tar_of

CONTENT = random.Random(1).randbytes(200_000) + b"\r\n\n"
AWKWARD = 'it\'s a "$(name)"; *|ü\n.txt'


def on_phone(phone, path):
    entry = phone.android.files.find(path)
    return entry and entry.data


def leftovers(phone):
    return [path for path, _ in phone.android.files.seen_by(0).walk("/") if ".agentweb-" in path]


def tree(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.mark.parametrize("remote", [False, True])
def test_a_file_goes_there_and_back_from_the_callers_directory(
    server, phone, saved, tmp_path, far_away, remote
):
    content = random.Random(2).randbytes(5 << 20)
    saved(content, AWKWARD)
    options = {"cwd": tmp_path, "env": far_away if remote else {}}

    assert server.cli("file", "push", AWKWARD, **options).returncode == 0
    assert on_phone(phone, f"/sdcard/Download/{AWKWARD}") == content
    pulled = server.cli("file", "pull", f"/sdcard/Download/{AWKWARD}", "--local", "out/", "--json", **options)

    assert json.loads(pulled.stdout)["path"] == str(tmp_path / "out" / AWKWARD)
    assert tree(tmp_path / "out") == {AWKWARD: content}
    assert (leftovers(phone), phone.unknown_commands) == ([], [])


@pytest.mark.parametrize("remote", [False, True])
def test_a_folder_goes_there_and_back_without_its_links(server, phone, saved, tmp_path, far_away, remote):
    saved(CONTENT, "set/deep/a.bin")
    saved(b"", "set/empty.txt")
    (tmp_path / "set" / "bare").mkdir()
    expected = tree(tmp_path / "set")
    (tmp_path / "set" / "link").symlink_to(saved(b"private", "outside"))
    (tmp_path / "back").mkdir()
    env = far_away if remote else {}

    pushed = server.cli("file", "push", "set", "--remote", "/sdcard/Music", cwd=tmp_path, env=env)
    phone.android.files.place("/sdcard/Music/set/theirs", b"../..", mode=stat.S_IFLNK | 0o777)
    pulled = server.cli("file", "pull", "/sdcard/Music/set/", cwd=tmp_path / "back", env=env)

    assert '"link"' in pushed.stdout
    assert "theirs" in pulled.stdout
    assert tree(tmp_path / "back" / "set") == expected


def test_a_pipe_is_uploaded_and_a_pull_can_be_thrown_away(server, phone):
    server.cli("file", "push", "/dev/stdin", "--remote", "/sdcard/piped", input="hello")

    assert on_phone(phone, "/sdcard/piped") == b"hello"
    assert server.cli("file", "pull", "/sdcard/piped", "--local", "/dev/stdout").stdout.startswith("hello")


def test_a_missing_local_file_is_named_with_the_directory(server, tmp_path):
    ran = server.cli("file", "push", "absent.txt", cwd=tmp_path)

    assert (ran.returncode, ran.stdout.partition(":")[0]) == (1, "ERR_FILE_NOT_FOUND")
    assert str(tmp_path) in ran.stdout


@pytest.mark.alone
def test_over_rest_a_path_must_be_absolute_and_a_regular_file(device, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in ("relative.txt", str(tmp_path / "pipe"), f"upload:{'0' * 64}/a"):
        device("file push", "FILE_NOT_FOUND", local_path=path)


def test_a_folders_archive_cannot_write_outside_it_on_the_device(server, device, phone, tmp_path):
    sent = server.request("POST", f"/api/v1/uploads?{urlencode({'name': 'a/'})}", tar_of({"../../out": b"x"}))

    device("file push", "UNSAFE_ARCHIVE", local_path=sent["upload"])
    assert on_phone(phone, "/sdcard/out") is None


@pytest.mark.parametrize(
    ("remote", "code"), [("/system/a", "PERMISSION"), ("/data/a", "PERMISSION"), ("sdcard/a", "INVALID_PATH")]
)
def test_a_push_to_the_wrong_place_is_refused(device, phone, saved, remote, code):
    device("file push", code, local_path=saved(CONTENT), remote_path=remote)

    assert on_phone(phone, "/" + remote.lstrip("/")) is None


def test_a_push_that_fails_keeps_the_old_file(device, phone, saved):
    phone.android.files.place("/sdcard/a", b"old")
    phone.faults.answer("mv")

    device("file push", "CANNOT_WRITE", local_path=saved(CONTENT), remote_path="/sdcard/a")

    assert (on_phone(phone, "/sdcard/a"), leftovers(phone)) == (b"old", [])


def test_a_file_does_not_replace_a_folder(device, phone, saved):
    device("file push", "CANNOT_WRITE", local_path=saved(CONTENT, "Music"), remote_path="/sdcard")

    assert leftovers(phone) == []


def test_a_pull_that_is_cut_short_leaves_no_file(device, phone, tmp_path):
    phone.android.files.place(f"/data/data/{SHOP}/a", CONTENT)
    phone.faults.answer(f"cat /data/data/{SHOP}/a", "the secret first half", 137)

    answer = device("file app pull", "ADB_COMMAND", package=SHOP, remote_path="a", local_path=f"{tmp_path}/")

    assert "secret" not in answer.text
    assert tree(tmp_path) == {}


@pytest.mark.parametrize("root", [None, "adbd", "aosp", "magisk"])
def test_an_apps_files_are_reached_with_run_as_or_root(device, phone, saved, tmp_path, root):
    device("app install", apk_path=saved(apk(application={"debuggable": root is None})))
    phone.root(root)
    uid = phone.android.packages[NOTES].uid

    pushed = device("file app push", package=NOTES, local_path=saved(CONTENT, AWKWARD))

    assert pushed["path"] == f"/data/data/{NOTES}/files/{AWKWARD}"
    assert {entry.owner for _, entry in phone.android.files.seen_by(0).walk(f"/data/data/{NOTES}")} == {uid}
    assert leftovers(phone) == []
    assert device("file list", package=NOTES, path="files")["results"][0]["name"] == AWKWARD
    device("file app pull", package=NOTES, remote_path="files", local_path=str(tmp_path / "out"))
    assert tree(tmp_path / "out") == {AWKWARD: CONTENT}
    device("file app pull", "FILE_NOT_FOUND", package=NOTES, remote_path="absent")


def test_a_release_builds_files_need_root(device, saved):
    device("app install", apk_path=(path := saved(apk())))

    refused = device("file app pull", "PERMISSION", package=NOTES, remote_path=".")
    assert (refused.status, "not debuggable" in refused.error["message"]) == (403, True)
    device("file app push", "PERMISSION", package=NOTES, local_path=path)
    device("file app push", "PACKAGE_NOT_FOUND", package="a.absent", local_path=path)


def test_root_is_used_only_where_the_shell_cannot_read(server, device, phone):
    phone.android.files.place("/data/anr/trace", CONTENT)
    device("file pull", "PERMISSION", remote_path="/data/anr/trace")
    device("file list", "PERMISSION", path="/data")
    phone.root("aosp")
    phone.clear_records()

    device("file list", path="/sdcard")
    assert calls(phone, "su") == []
    stored = device("file pull", remote_path="/data/anr/trace")["file"]
    assert server.call("artifact get", file=stored).body == CONTENT


def test_list_and_find(device, phone):
    for path in ("/sdcard/a.db", "/sdcard/Music/b.db", "/sdcard/Music/x/y/c.db", f"/sdcard/Music/{AWKWARD}"):
        phone.android.files.place(path, b"abc")

    def names(command, **fields):
        return [entry["name"] for entry in device(command, **fields)["results"]]

    assert names("file list", path="/sdcard/Music") == ["b.db", AWKWARD, "x"]
    assert names("file list", path="/sdcard/Music", kind="dir") == ["x"]
    assert names("file list", path="/sdcard/Movies") == []
    assert names("file find", path="/sdcard", name="*.db", max_depth=2) == ["b.db", "a.db"]
    assert len(device("file list", path="/sdcard/Music")["output"].splitlines()) == 4
    assert "could not be read" in device("file find", path="/", name="a.db")["warning"]


def test_what_is_not_there_is_an_error_and_not_an_empty_list(device, phone):
    phone.android.files.place("/sdcard/a", b"")
    device("file list", "FILE_NOT_FOUND", path="/sdcard/absent")
    device("file find", "FILE_NOT_FOUND", path="/sdcard/absent", name="*")
    device("file pull", "FILE_NOT_FOUND", remote_path="/sdcard/absent")
    device("file list", "INVALID_PATH", path="/sdcard/a")
    phone.faults.answer("find", "/system/bin/sh: find: not found\n", 127)
    device("file list", "ADB_COMMAND", path="/sdcard")
