"""Describes the machine and the revision that a result was measured on."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from agentweb import __version__
from agentweb.bench.results import Host, Revision

_ROOT = Path(__file__).resolve().parents[2]
# They would point the benchmark's server at the user's own state, server or team.
_NOT_INHERITED = ("AGENTWEB_", "ANDROID_SERIAL", "ANDROID_EMU_AGENT_", "DATABASE_URL", "REDIS_URL")


def checkout() -> Path | None:
    """The repository's root, or None when agentweb runs from an installed wheel."""
    return _ROOT if (_ROOT / "scripts" / "setup").is_file() else None


def agentweb_program() -> list[str]:
    """The installed `agentweb` script if there is one, since that is what a user runs."""
    script = Path(sys.executable).with_name("agentweb")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "agentweb"]


def clean_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    if root := checkout():
        # Or each of the benchmark's servers would install a mitmdump of its own.
        kept["PATH"] = os.pathsep.join([*os.get_exec_path(), str(root / ".tools" / "mitmproxy" / "bin")])
    return kept


def host() -> Host:
    return Host(
        name=platform.node(),
        system=f"{platform.system()} {platform.machine()}",
        cpu=_cpu(),
        cores=os.cpu_count() or 1,
        memory_gb=round(psutil.virtual_memory().total / 1e9, 1),
        python=platform.python_version(),
        load=round(os.getloadavg()[0], 2),
    )


def revision() -> Revision:
    commit = _printed("git", "-C", str(_ROOT), "rev-parse", "HEAD") if checkout() else None
    changes = commit and _printed(
        "git", "--no-optional-locks", "-C", str(_ROOT), "status", "--porcelain", "-uno"
    )
    return Revision(version=__version__, commit=commit, modified=bool(changes) if commit else None)


def _cpu() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1].strip()
    return _printed("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()


def _printed(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
