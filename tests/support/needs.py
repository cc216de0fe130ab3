"""Programs and data that a test needs. Without one it is skipped, except in CI, where it fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = ROOT.parent / "shared" / "captures"
PEER = ROOT / ".tools" / "peer" / "bin" / "android-emu-agent"
MITMPROXY = ROOT / ".tools" / "mitmproxy" / "bin"


def missing(what, remedy):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing. {remedy}")


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(names[0], f"Install it: sudo apt-get install {names[0]}")


def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


def peer():
    return str(PEER) if PEER.exists() else missing("android-emu-agent", "scripts/test installs it.")


def mitmdump():
    return shutil.which("mitmdump") or missing("mitmdump", "scripts/setup installs it.")


def captures():
    if not CAPTURES.is_dir():
        pytest.skip(f"Captures from real devices are other people's data, and are not at {CAPTURES}.")
    return CAPTURES


def jdk(tool):
    """`java`, `javac` or `jdb`. A runtime alone has neither a compiler nor, always, the debug agent."""
    compiler = shutil.which("javac") or missing(
        "A JDK", "Install it: sudo apt-get install default-jdk-headless"
    )
    # macOS has a javac that only says that there is none.
    if sys.platform == "darwin" and subprocess.run([compiler, "-version"], capture_output=True).returncode:
        missing("A JDK", "Install it: brew install openjdk")
    return str(Path(compiler).with_name(tool))


def kotlinc():
    return shutil.which("kotlinc") or missing(
        "The Kotlin compiler", "Install it: sudo apt-get install kotlin"
    )


def postgres_programs():
    """The folder of `postgres` and `initdb`. Debian keeps it off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or filter(None, [shutil.which("initdb")])
    folders = [Path(initdb).resolve().parent for initdb in found]
    return folders[-1] if folders else missing("Postgres", "Install it: sudo apt-get install postgresql")
