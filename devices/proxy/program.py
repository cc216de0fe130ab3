"""Which mitmdump to run. It caps the versions of most of its dependencies, so it gets its own environment."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from agentweb.core.errors import CommandError
from devices.proxy.codes import ProxyCode

VERSION = "12.3.2"
INSTALL_S = 300
BY_HAND = "Install mitmproxy 11 or newer yourself, so that `mitmdump` is on the server's PATH."
_IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 12))"
_installing = threading.Lock()


def environment_in(home: Path) -> Path:
    return home / "mitmproxy" / VERSION


def find(environment: Path) -> Path | None:
    if on_path := shutil.which("mitmdump"):
        return Path(on_path)
    return _installed_in(environment)


def _installed_in(environment: Path) -> Path | None:
    # An installation that was cut short may have the program already.
    return environment / "bin" / "mitmdump" if (environment / f"{VERSION}.installed").exists() else None


def install(environment: Path) -> Path:
    with _installing:
        if not _installed_in(environment):
            for words in _recipe(environment):
                _run(words)
            (environment / f"{VERSION}.installed").touch()
    return environment / "bin" / "mitmdump"


def _recipe(environment: Path) -> list[list[str | Path]]:
    python, uv, wanted = _python(), shutil.which("uv"), f"mitmproxy=={VERSION}"
    if uv:
        # Without an interpreter here, uv downloads one.
        return [
            [uv, "venv", "--quiet", "--no-project", "--clear", "--python", python or "3.12", environment],
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", environment, wanted],
        ]
    if python:
        return [
            [python, "-m", "venv", "--clear", environment],
            [environment / "bin" / "python", "-m", "pip", "install", "--quiet", wanted],
        ]
    raise CommandError(
        ProxyCode.PROXY_FAILED,
        "There is no mitmdump, and installing it takes uv, or Python 3.12 or newer.",
        f"Install one of those and try again. Or: {BY_HAND}",
    )


def _python() -> str | None:
    if sys.version_info >= (3, 12):
        return sys.executable
    on_path = (shutil.which(f"python3{minor}") for minor in (".12", ".13", ".14", ""))
    # pyenv's shims refuse to run a version that is installed and not selected.
    of_pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv").glob(
        "versions/3.1[2-4].*/bin/python"
    )
    for python in [*filter(None, on_path), *sorted(map(str, of_pyenv))]:
        if not subprocess.run([python, "-c", _IS_NEW_ENOUGH], capture_output=True).returncode:
            return python
    return None


def _run(words: list[str | Path]) -> None:
    try:
        subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=INSTALL_S)
    except (OSError, subprocess.SubprocessError) as fault:
        said = last_words(getattr(fault, "stderr", b""))
        raise CommandError(
            ProxyCode.PROXY_FAILED,
            f"mitmproxy {VERSION} could not be installed: {said or fault}",
            f"Check that the server reaches a Python package index, and try again. Or: {BY_HAND}",
        ) from None


def last_words(printed: bytes | None) -> str:
    return " ".join((printed or b"").decode(errors="replace").split())[-400:]


if __name__ == "__main__":
    try:
        install(Path(sys.argv[1]).absolute())
    except CommandError as refusal:
        sys.exit(refusal.message)
