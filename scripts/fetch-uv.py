"""Fetches the uv that uv.lock pins, for a Python that has no pip. Usage: fetch-uv.py DESTINATION"""

import hashlib
import io
import platform
import sys
import tomllib
import urllib.request
import zipfile
from pathlib import Path

lock = tomllib.loads((Path(__file__).parent.parent / "uv.lock").read_text(encoding="utf-8"))
wheels = next(package["wheels"] for package in lock["package"] if package["name"] == "uv")
system = "macosx" if sys.platform == "darwin" else "manylinux" if platform.libc_ver()[0] else "musllinux"
wheel = next(
    (w for w in wheels if system in w["url"] and w["url"].endswith(f"_{platform.machine()}.whl")), None
)
if wheel is None:
    sys.exit(f"There is no build of uv for {platform.platform()}. Install uv, then run this again.")

try:
    with urllib.request.urlopen(wheel["url"], timeout=120) as response:
        content = response.read()
except OSError as fault:
    sys.exit(f"uv could not be downloaded: {fault}. Install uv, then run this again.")
if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
    sys.exit("The download of uv does not have the checksum in uv.lock. Run this again.")

with zipfile.ZipFile(io.BytesIO(content)) as archive:
    program = archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv")))
destination = Path(sys.argv[1])
destination.parent.mkdir(parents=True, exist_ok=True)
destination.write_bytes(program)
destination.chmod(0o755)
