"""The Java and Kotlin programs that stand behind the virtual phone's shop, compiled once."""

import fcntl
import hashlib
import os
import re
import subprocess
from functools import cache
from pathlib import Path

from devices.virtual.jvm import Program, demo
from tests.support import needs

SOURCES = Path(__file__).with_name("sources")
MAPPING = SOURCES / "mapping.txt"
_BUILT = needs.ROOT / ".tools" / "programs"
# For a tool that runs for seconds, the optimising compiler costs more than it saves.
QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]


def line(file, mark):
    """The number of the line that ends in `// @mark`."""
    text = next(SOURCES.rglob(file)).read_text()
    return text.count("\n", 0, re.search(rf"// @{mark}$", text, re.MULTILINE).start()) + 1


def _compiled(compiler, sources, suffix, command):
    """Kept by a hash of the compiler and the sources. Other test processes wait for the first."""
    program = Path(compiler).resolve()
    hashed = [
        f"{program}{program.stat().st_mtime}{command}".encode(),
        *(path.read_bytes() for path in sources),
    ]
    built = _BUILT / (hashlib.sha256(b"".join(hashed)).hexdigest()[:16] + suffix)
    _BUILT.mkdir(parents=True, exist_ok=True)
    with (_BUILT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not built.exists():
            partial = built.with_stem("partial")
            ran = subprocess.run(
                [compiler, *QUICK_START, *command, "-d", partial, *sources], capture_output=True, text=True
            )
            assert ran.returncode == 0, ran.stderr
            partial.rename(built)
    return str(built)


@cache
def _java_classes():
    options = ["-g", "-encoding", "UTF-8", "-XDstringConcat=inline"]
    sources = [*SOURCES.rglob("*.java"), *demo.SOURCES.glob("android/os/*.java")]
    return _compiled(needs.jdk("javac"), sorted(sources), "", options)


def java(**options):
    return Program(needs.jdk("java"), ["-cp", _java_classes(), "com.example.shop.Shop"], **options)


@cache
def kotlin():
    options = ["-include-runtime", "-nowarn", "-cp", _java_classes()]
    jar = _compiled(needs.kotlinc(), sorted(SOURCES.rglob("*.kt")), ".jar", options)
    return Program(
        needs.jdk("java"), ["-cp", os.pathsep.join([jar, _java_classes()]), "com.example.basket.BasketKt"]
    )
