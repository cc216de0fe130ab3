"""The program that `virtual run --java` puts behind the shop."""

import shutil
import subprocess
from pathlib import Path

from .runtime import Program

SOURCES = Path(__file__).with_name("sources")


def compiled_shop(folder: Path) -> Program:
    """Compiles it into that folder. ValueError if there is no JDK that can."""
    if not (javac := shutil.which("javac")):
        raise ValueError("There is no javac on the PATH.")
    quick_start = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
    command = [javac, *quick_start, "-g", "-d", str(folder), *map(str, SOURCES.rglob("*.java"))]
    ran = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if ran.returncode:
        raise ValueError(f"javac failed: {ran.stderr.strip()[:300]}")
    return Program(str(Path(javac).with_name("java")), ["-cp", str(folder), "com.example.shop.Shop"])
