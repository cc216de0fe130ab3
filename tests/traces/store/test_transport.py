"""Chunks in, streams out, and the cap on a request."""

import random
import socket
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from tests.support.server import eventually


def send_chunk(server, content, **query):
    return server.request("POST", f"/api/v1/uploads?{urlencode(query)}", content)


def stored(server, content, extension):
    handle = send_chunk(server, content, name=f"a.{extension}")["upload"]
    return server.call("file pull", remote_path=server.call("file push", local_path=handle)["path"])["file"]


def raw_request(server, head):
    client = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=60)
    client.sendall(f"{head}\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n".encode())
    return client


def test_a_chunk_may_be_sent_twice(server):
    first = send_chunk(server, b"abc", name="a b.txt")
    again = [send_chunk(server, b"de", after=first["upload"]) for _ in range(2)]
    assert again[0]["upload"] == again[1]["upload"] != first["upload"]
    assert again[1]["size"] == 5


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({}, "ERR_INVALID_REQUEST"),
        ({"name": "../a"}, "ERR_INVALID_REQUEST"),
        ({"name": ".."}, "ERR_INVALID_REQUEST"),
        ({"after": "nonsense"}, "ERR_INVALID_REQUEST"),
        ({"after": f"upload:{'0' * 64}/a"}, "ERR_FILE_NOT_FOUND"),
    ],
)
def test_a_chunk_that_belongs_nowhere_is_refused(server, query, code):
    assert send_chunk(server, b"x", **query).code == code


def test_an_upload_needs_the_token(server):
    assert server.request("POST", "/api/v1/uploads?name=a", b"x", signed=False).status == 401


def test_a_large_request_is_refused_before_its_body_is_sent(server):
    head = f"POST /api/v1/uploads?name=a HTTP/1.1\r\nContent-Length: {200 << 20}\r\nExpect: 100-continue"
    with raw_request(server, head) as client:
        answer = client.recv(9999)
    assert answer.startswith(b"HTTP/1.1 413")
    assert b"ERR_TOO_LARGE" in answer


def test_a_request_without_a_length_is_refused_once_it_is_large(server):
    with raw_request(server, "POST /api/v1/uploads?name=a HTTP/1.1\r\nTransfer-Encoding: chunked") as client:
        client.sendall((b"100000\r\n" + bytes(1 << 20) + b"\r\n") * 9)
        assert client.recv(9999).startswith(b"HTTP/1.1 413")


def test_a_large_file_streams_whole_or_by_range(server):
    content = random.Random(1).randbytes(3 << 20)
    name = stored(server, content, "mp4")
    assert server.cli("artifact", "get", name, text=False).stdout == content
    part = server.request("GET", f"/api/v1/artifacts/file/{name}", headers={"Range": "bytes=1000-300000"})
    assert (part.status, part.headers["content-type"], part.body) == (206, "video/mp4", content[1000:300001])


@pytest.mark.alone
def test_a_stalled_download_is_not_read_ahead_and_holds_up_nothing(server):
    name = f"{'d' * 64}.bin"
    (server.home / "files").mkdir(0o700, exist_ok=True)
    (folder := server.home / "files" / "dd").mkdir(0o700, exist_ok=True)
    (folder / name).touch(0o600)
    (folder / name).write_bytes(bytes(64 << 20))
    process = f"/proc/{server.info['pid']}"
    if not (descriptors := server.home.joinpath(process, "fd")).is_dir():
        pytest.skip("It reads the file's position from /proc.")

    def positions():
        found = []
        for fd in descriptors.iterdir():
            # It may be closed while it is being looked at.
            with suppress(OSError):
                if fd.readlink().name == name:
                    found.append(int((descriptors.parent / "fdinfo" / fd.name).read_text().split()[1]))
        return found

    with raw_request(server, f"GET /api/v1/artifacts/file/{name} HTTP/1.1") as client:
        assert client.recv(100).startswith(b"HTTP/1.1 200")
        eventually(positions)
        for _ in range(100):
            assert server.call("device list").status == 200
        assert positions()[0] < 32 << 20
    eventually(lambda: not positions())


@pytest.mark.parametrize("extension", ["html", "svg", "js", "pdf"])
def test_a_stored_file_is_never_active_content(server, extension):
    answer = server.call("artifact get", file=stored(server, b"<script>alert(1)</script>", extension))
    assert answer.headers["content-type"].partition(";")[0] in ("text/plain", "application/octet-stream")
    assert answer.headers["x-content-type-options"] == "nosniff"
