"""The two ways to install, each into an empty environment, and on another Python where there is one."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.manual.pages import block
from tests.support import needs
from tests.support.adb import AdbServer
from tests.support.server import ROOT, Server

pytestmark = pytest.mark.timeout(600)
SHIPPED = ("agentweb", "devices", "sessions_app", "traces", "templates", "static")


def run(*words, **options):
    ran = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout.strip()


@pytest.fixture(scope="module")
def uv():
    return run(ROOT / "scripts" / "find-uv")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed elsewhere."""
    git, copy = needs.program("git"), tmp_path_factory.mktemp("repository")
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    listed = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm copy"):
        run(git, *words.split(), cwd=copy, env=env)
    return copy


def python(uv, version):
    """From the PATH, from uv or from pyenv. Without it, the one that runs the tests."""
    asked = [uv, "python", "find", "--no-project", "--system", "--no-python-downloads", version]
    by_uv = subprocess.run(asked, capture_output=True, text=True).stdout.strip()
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    return by_uv or next(pyenv.glob(f"versions/{version}.*/bin/python"), sys.executable)


def check_installed(programs, folder):
    with AdbServer() as adb:
        server = Server(folder / "home", adb.env)
        server.program = str(programs / "agentweb")
        server.env = {
            name: value for name, value in server.env.items() if not name.startswith(("PYTHON", "CLAUDE"))
        }
        server.env |= {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
        # The user's own project, whose modules have the names of ours.
        (theirs := folder / "theirs").mkdir()
        for name in ("devices", "traces", "celery"):
            (theirs / f"{name}.py").write_text("raise SystemExit('This is not agentweb.')")
        server.env["PYTHONPATH"] = str(theirs)
        try:
            server.start("--demo")
            printed = run("sh", "-ec", block("README.md", "agentweb action tap"), env=server.env, cwd=folder)
            assert "✓ Passed" in printed

            page = server.request("GET", "/")
            assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
            assert (page.status, len(assets) > 1) == (200, True)
            assert {server.request("GET", asset).status for asset in assets} == {200}

            run(server.program, "setup", "claude", env=server.env, cwd=folder)
            skill = folder / ".claude" / "skills" / "agentweb" / "SKILL.md"
            assert skill.read_bytes() == (ROOT / "agentweb/skill/agentweb/SKILL.md").read_bytes()

            # As an upgrade does. The installer's own file is a link into its cache, so this replaces it.
            installed = Path(server.info["installed_in"], "__init__.py")
            installed.with_suffix(".new").write_bytes(installed.read_bytes())
            installed.with_suffix(".new").replace(installed)
            page = server.request("GET", "/")
            assert (page.status, "agentweb daemon stop" in page.text) == (503, True)
            for command in ("health", "doctor"):
                ran = subprocess.run(
                    [server.program, command], env=server.env, capture_output=True, text=True
                )
                assert (bool(ran.returncode), "was upgraded" in ran.stdout) == (True, True), ran.stdout
        finally:
            server.stop()


@pytest.mark.slow
def test_a_wheel_holds_every_file_and_runs_the_loop(uv, repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(uv, "build", "--out-dir", tmp_path, repository)
    wheel = next(tmp_path.glob("*.whl"))
    run(uv, "venv", "--python", python(uv, "3.12"), "venv")
    run(uv, "pip", "install", "--python", "venv", wheel)

    with zipfile.ZipFile(wheel) as archive:
        names = {re.sub(r"^agentweb/(?=templates/|static/)", "", name) for name in archive.namelist()}
    tracked = run("git", "ls-files", *SHIPPED, cwd=repository).splitlines()
    assert {name for name in names if ".dist-info/" not in name} == set(tracked)
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)
    entry_points = next(tmp_path.glob("venv/lib/*/site-packages/agentweb-*/entry_points.txt")).read_text()
    assert "[pytest11]\nagentweb = agentweb.pytest_plugin" in entry_points
    check_installed(tmp_path / "venv" / "bin", tmp_path)


WITH_THE_CLIENT_ALONE = """
import importlib, pkgutil, sys
import agentweb
for found in pkgutil.walk_packages(agentweb.__path__, "agentweb."):
    if found.name != "agentweb.pytest_plugin":
        importlib.import_module(found.name)
with agentweb.client.Client() as client, client.session() as phone:
    phone.action_tap("text:Shop")
    phone.ui_screenshot(output="screen.png")
"""


def test_the_clients_wheel_needs_nothing_and_has_one_name(uv, server, phone, tmp_path):
    run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT / "agentweb" / "client")
    with zipfile.ZipFile(next(tmp_path.glob("agentweb_client-*.whl"))) as archive:
        archive.extractall(site := tmp_path / "site")
    (facts,) = site.glob("*.dist-info")

    # Without its site-packages, Python has only the standard library.
    run(sys.executable, "-S", "-c", WITH_THE_CLIENT_ALONE, env=server.env, cwd=site)

    assert {path.name for path in site.iterdir()} == {"agentweb", facts.name, "screen.png"}
    assert "Requires-Dist" not in (facts / "METADATA").read_text()
    assert "[pytest11]\nagentweb = agentweb.pytest_plugin" in (facts / "entry_points.txt").read_text()
    assert (site / "agentweb" / "pytest_plugin.py").is_file()
    assert len(phone.inputs) == 1


@pytest.mark.slow
def test_an_install_from_a_git_url_runs_the_loop(uv, repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = os.environ | {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}

    run(uv, "tool", "install", "--python", python(uv, "3.13"), f"git+{repository.as_uri()}", env=env)

    check_installed(tmp_path / "bin", tmp_path)
