"""Programs and data that a test needs. Without one it is skipped, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = ROOT.parent / "shared" / "captures"
PEER = ROOT / ".tools" / "peer" / "bin" / "android-emu-agent"


def missing(what, remedy):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing. {remedy}")


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(names[0], f"Install it: sudo apt-get install {names[0]}")


def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


def peer():
    return str(PEER) if PEER.exists() else missing("android-emu-agent", "scripts/test installs it.")


def captures():
    if not CAPTURES.is_dir():
        pytest.skip(f"Captures from real devices are other people's data, and are not at {CAPTURES}.")
    return CAPTURES
