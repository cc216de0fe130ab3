"""Finding scrcpy's server, and installing it from a local web server."""

import hashlib
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from agentweb.cli.commands.mirror import ensure_installed
from devices.mirror.scrcpy import release
from tests.sessions_app.mirror.support import scrcpy_jar
from tests.support.server import Server


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTWEB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("SCRCPY_SERVER_PATH", raising=False)
    if not isinstance(release.find(tmp_path), str):
        pytest.skip("This machine has a scrcpy of its own.")
    umask = os.umask(0o022)
    yield tmp_path / "home"
    os.umask(umask)


@pytest.fixture
def site(tmp_path):
    """The address of a server that has `/jar`."""
    (tmp_path / "jar").write_bytes(scrcpy_jar())
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_a_download_with_its_checksum_is_kept_found_and_not_fetched_again(home, site, tmp_path):
    path, sha256 = release.installed_path(home), hashlib.sha256((tmp_path / "jar").read_bytes()).hexdigest()
    assert "agentweb mirror install" in release.find(home)

    assert ensure_installed(path, f"{site}/jar", sha256)

    assert release.find(home) == release.Server(path, "3.3.3")
    assert not ensure_installed(path, f"{site}/gone", sha256)
    path.write_bytes(b"damaged")
    assert "is not a scrcpy server" in release.find(home)
    assert ensure_installed(path, f"{site}/jar", sha256)


@pytest.mark.parametrize(("name", "cause"), [("jar", "is not the published file"), ("gone", "404")])
def test_the_cli_keeps_nothing_but_the_published_file(name, cause, home, site):
    result = Server(home, {}).cli("mirror", "install", "--url", f"{site}/{name}")

    assert result.returncode == 1
    assert result.stdout.startswith("ERR_DOWNLOAD_FAILED")
    assert cause in result.stdout
    assert not release.installed_path(home).exists()


def test_the_users_own_server_is_used_when_its_version_is_spoken(home, tmp_path, monkeypatch):
    program, beside, named = tmp_path / "bin/scrcpy", tmp_path / "bin/scrcpy-server", tmp_path / "named"
    program.parent.mkdir()
    program.touch(0o755)
    monkeypatch.setenv("SCRCPY_SERVER_PATH", str(named))
    assert f"{named}, which does not exist" in release.find(home)

    named.write_bytes(scrcpy_jar("4.0"))
    assert "is scrcpy 4.0, and agentweb speaks 3.3.1 to" in release.find(home)
    beside.write_bytes(scrcpy_jar("3.3.1"))
    assert release.find(home) == release.Server(beside.resolve(), "3.3.1")
    named.write_bytes(scrcpy_jar("3.3.4"))
    assert release.find(home) == release.Server(named, "3.3.4")
