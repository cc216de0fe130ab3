"""The size of the wheel, of what it unpacks to, and of a clean install with its dependencies."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from agentweb.bench import machine
from agentweb.bench.codes import BenchCode
from agentweb.bench.rig import Rig
from agentweb.core.errors import CommandError


def run(rig: Rig) -> None:
    root, scratch = machine.checkout(), rig.folder.state
    uv = shutil.which("uv") or (root and shutil.which("uv", path=root / ".tools" / "uv" / "bin"))
    if rig.plan.wheel:
        wheel = rig.plan.wheel
    elif root and uv:
        _run(uv, "build", "--wheel", "--out-dir", scratch / "dist", root)
        wheel = next((scratch / "dist").glob("*.whl"))
    else:
        rig.result.notes.append("It did not run: it needs the checkout and uv, or --wheel FILE.")
        return
    try:
        with zipfile.ZipFile(wheel) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, OSError) as fault:
        message = f"{wheel} cannot be read as a wheel: {fault}."
        raise CommandError(BenchCode.BENCH_CANNOT_RUN, message, "Give --wheel a .whl file.") from None
    installed = scratch / "installed"
    if uv:
        _run(uv, "pip", "install", "--python", sys.executable, "--target", installed, wheel)
    else:
        _run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", installed, wheel)
    rig.result.add_figure("Wheel", wheel.stat().st_size / 1e6, "MB")
    rig.result.add_figure("Unpacked", unpacked / 1e6, "MB")
    files = (path for path in installed.rglob("*") if path.is_file())
    rig.result.add_figure("Clean install", sum(path.stat().st_size for path in files) / 1e6, "MB")
    rig.result.add_figure("Packages in it", len(list(installed.glob("*.dist-info"))), "")
    rig.result.notes.append("The install has every dependency, and no extras, bytecode or Python.")


def _run(*command: str | Path) -> None:
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ran.returncode:
        raise CommandError(
            BenchCode.BENCH_CANNOT_RUN,
            f"{Path(command[0]).name} failed: {' '.join(ran.stderr.split())[-400:]}",
            "It needs uv or pip, and a package index that answers.",
        )
