"""What is written on the caller's disk, and who may name the server's."""

import io
import os
import pty
import socket
import subprocess
import threading
import time
from datetime import UTC, datetime

import pytest

from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import TransferCode, destination, unpack_folder, writing_whole
from agentweb.core.permissions import Caller, Role
from tests.support.server import AGENTWEB
from tests.traces.store.archives import tar_of
from traces.models import SmallFile
from traces.store import files, uploads
from traces.store.downloads import save_copy

TEAMMATE = Caller(2, "teammate", Role.ADMIN)


@pytest.fixture
def store(db, settings, tmp_path):
    backend = {
        "BACKEND": "traces.store.storage.AtomicFileStorage",
        "OPTIONS": {"location": tmp_path / "store"},
    }
    settings.STORAGES = settings.STORAGES | {"default": backend}


@pytest.mark.parametrize("name", ["../out", "a/../../out", "{outside}/out", "planted/out"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    (folder := tmp_path / "folder").mkdir()
    (folder / "planted").symlink_to(tmp_path)

    with pytest.raises(CommandError) as refusal:
        unpack_folder(io.BytesIO(tar_of({"first": b"x", name.format(outside=tmp_path): b"x"})), folder)

    assert refusal.value.code is TransferCode.UNSAFE_ARCHIVE
    assert [*tmp_path.iterdir(), *folder.iterdir()] == [folder, folder / "planted"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_that_the_caller_names_stays_a_link(tmp_path, exists):
    link, real = tmp_path / "stdout", tmp_path / "redirected"
    link.symlink_to(real)
    if exists:
        real.write_bytes(b"old")

    with writing_whole(link) as file:
        file.write(b"new")

    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")


def test_the_cli_follows_a_link_only_if_the_caller_named_it(session, server, tmp_path):
    (tmp_path / "take.aea").write_text("ui screenshot -o planted.png\n")
    for name in ("named", "planted"):
        (tmp_path / name).write_bytes(b"old")
        (tmp_path / f"{name}.png").symlink_to(name)

    for words in (["ui", "screenshot", "-o", "named.png"], ["task", "run", "take.aea"]):
        ran = server.cli(*words, "--session", session.id, cwd=tmp_path)
        assert ran.returncode == 0, ran.stdout

    assert (tmp_path / "named").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "planted").read_bytes() == b"old"


def test_an_archives_own_link_is_not_made(tmp_path):
    unpack_folder(io.BytesIO(tar_of({"up": "..", "up/out": b"x"})), tmp_path / "folder")

    assert list(tmp_path.iterdir()) == [tmp_path / "folder"]


@pytest.mark.parametrize("name", ["../a", "/a", ".."])
def test_a_name_from_the_server_stays_in_the_folder(tmp_path, name):
    assert destination(str(tmp_path), name).resolve().parent == tmp_path.resolve()


def test_only_the_local_owner_may_name_the_servers_disk(store, tmp_path):
    with pytest.raises(CommandError) as reading, uploads.open_upload(TEAMMATE, __file__):
        pass
    with pytest.raises(CommandError) as writing:
        save_copy(TEAMMATE, files.put(b"x", "bin"), str(tmp_path / "a"), "a")

    assert reading.value.code is writing.value.code is Code.FORBIDDEN


def test_an_upload_reads_as_one_seekable_file(store):
    handle, _ = uploads.add_chunk(b"abc", name="a.zip")
    for chunk in (b"", b"defg", b"h"):
        handle, _ = uploads.add_chunk(chunk, after=handle)

    with uploads.open_upload(TEAMMATE, handle) as upload:
        assert (upload.name, upload.size, upload.file.read()) == ("a.zip", 8, b"abcdefgh")
        upload.file.seek(-6, io.SEEK_END)
        assert upload.file.read(3) == b"cde"


@pytest.mark.parametrize("extension", ["txt", "zip"])
def test_the_store_lists_refreshes_and_deletes(store, tmp_path, extension):
    name = files.put(b"x" * 1000, extension)
    # A small text is a row, and anything else a file.
    if not SmallFile.objects.update(stored_at=datetime.fromtimestamp(0, UTC)):
        os.utime(next((tmp_path / "store").glob("*/*")), (0, 0))
    [while_old] = files.listing()
    assert [(each.name, each.modified_at.year) for each in files.listing()] == [(name, 1970)]

    assert files.put_stream(io.BytesIO(b"x" * 1000), extension) == name

    assert (next(files.listing()).modified_at.year > 1970, files.size(name)) == (True, 1000)
    files.delete_unless_stored_again(while_old)
    [refreshed] = files.listing()
    files.delete_unless_stored_again(refreshed)
    assert list(files.listing()) == []


@pytest.mark.parametrize("extension", ["xml", "png"])
@pytest.mark.parametrize("bytes_left", [0, 1000])
def test_storing_a_damaged_file_again_mends_it(store, tmp_path, extension, bytes_left):
    content = os.urandom(20_000)
    name = files.put(content, extension)
    os.truncate(next((tmp_path / "store").glob("*/*")), bytes_left)

    assert (files.put(content, extension), files.get(name)) == (name, content)


def test_a_download_shows_progress_and_if_cut_off_keeps_the_old_file(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"old")
    screen, terminal = pty.openpty()
    shown = threading.Event()

    def serve(listener):
        for body, length in ((b'{"file": "0.bin", "file_name": "a.bin"}', None), (b"new", 1_000_000)):
            with listener.accept()[0] as client:
                client.recv(65536)
                head = f"HTTP/1.0 200 OK\r\nx-exit-code: 0\r\ncontent-length: {length or len(body)}\r\n"
                client.sendall(f"{head}content-type: application/json\r\n\r\n".encode() + body)
                while length and not shown.is_set():
                    client.sendall(b"more")
                    time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        env = os.environ | {"AGENTWEB_URL": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        words = [AGENTWEB, "file", "pull", "/sdcard/a.bin"]
        cli = subprocess.Popen(words, env=env, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal)
        os.close(terminal)
        bar = os.read(screen, 200)
        shown.set()
        printed = cli.communicate()[0]
    os.close(screen)

    assert b"0% of 1.0 MB  a.bin" in bar
    assert (cli.returncode, b"cut off" in printed) == (3, True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.bin": b"old"}
