"""Finds the SDK's emulator and its virtual devices. It keeps to the standard library, for `doctor`."""

import re
import shutil
import subprocess
from pathlib import Path

from agentweb.core.errors import CommandError
from devices.adb.sdk import roots
from devices.emulators.codes import EmulatorCode

NAME = re.compile(r"[A-Za-z0-9._-]{1,128}")
_LISTING_S = 30


def find_emulator() -> Path:
    if on_path := shutil.which("emulator"):
        # The `emulator` of the SDK's old `tools` folder cannot start current images.
        current = Path(on_path).parent.parent / "emulator" / "emulator"
        return current if Path(on_path).parent.name == "tools" and current.is_file() else Path(on_path)
    for root in roots():
        if shutil.which(program := root / "emulator" / "emulator"):
            return program
    raise CommandError(
        EmulatorCode.SDK_TOOL_NOT_FOUND,
        f"There is no `emulator` on the PATH, nor in {', '.join(map(str, roots()))}.",
        "Install it with Android Studio or `sdkmanager emulator`, and set ANDROID_HOME to the SDK. "
        "A running server sees that after `agentweb daemon stop`.",
    )


def list_avds() -> list[str]:
    program = find_emulator()
    try:
        listed = subprocess.run(
            [program, "-list-avds"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_LISTING_S,
        )
    except (OSError, subprocess.TimeoutExpired) as fault:
        raise _cannot_list(program, str(fault)) from None
    if listed.returncode:
        raise _cannot_list(program, (listed.stderr or listed.stdout).strip()[-300:])
    # Some versions print their own log, such as "INFO | Storing crashdata…", among the names.
    return [name for name in map(str.strip, listed.stdout.splitlines()) if NAME.fullmatch(name)]


def _cannot_list(program: Path, said: str) -> CommandError:
    return CommandError(
        EmulatorCode.EMULATOR_COMMAND,
        f"`{program} -list-avds` failed: {said!r}.",
        "Install the emulator again with `sdkmanager emulator`.",
    )
