"""Checks of adb, and of each device that it lists."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from adbutils import AdbError

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.doctor.findings import Finding
from devices.adb.internals import adb_path
from devices.adb.link import AdbLink
from devices.adb.sdk import how_to_get_adb
from devices.adb.server import AdbServer
from devices.parsers.device_list import parse_device_list
from devices.parsers.processes import automation_clients
from devices.states import remedy_for

# Transport ids, by which we address devices, came with this version of the protocol.
_OLDEST_PROTOCOL = 40
_USB_SCAN_S = 1.0
_ANSWERS_S = 10.0
# Ours can be shared, and scrcpy's server and Appium's helper app do not take the slot.
_HARMLESS = re.compile(r"com\.wetest\.uia2|com\.genymobile\.scrcpy|io\.appium\.settings")


def program() -> tuple[Finding, int | None]:
    """With its protocol's version."""
    try:
        path = adb_path()
        printed = subprocess.run(
            [path, "version"], capture_output=True, text=True, errors="replace", timeout=20
        ).stdout
    except (AdbError, OSError, subprocess.TimeoutExpired):
        named = os.environ.get("ADBUTILS_ADB_PATH")
        message = (
            f"ADBUTILS_ADB_PATH names {named}, which does not run." if named else "There is no adb program."
        )
        return Finding("adb", "problem", message, "Correct or unset it." if named else how_to_get_adb()), None
    if not (protocol := re.search(r"version 1\.0\.(\d+)", printed)):
        return Finding("adb", "problem", f"{path} does not say its version.", how_to_get_adb()), None
    release = re.search(r"^Version (\S+)", printed, re.MULTILINE)
    message = f"{path}, version {release[1] if release else f'1.0.{protocol[1]}'}."
    return _judge(int(protocol[1]), message), int(protocol[1])


def _judge(protocol: int, message: str) -> Finding:
    if protocol < _OLDEST_PROTOCOL:
        return Finding("adb", "problem", f"{message} That is too old.", how_to_get_adb())
    if not shutil.which("adb") and "ADBUTILS_ADB_PATH" not in os.environ:
        return Finding(
            "adb", "note", f"None is on the PATH, so this copy is used: {message}", how_to_get_adb()
        )
    return Finding("adb", "ok", message)


def server(adb: AdbServer, protocol: int | None) -> Finding:
    """Starts one if there is none. The caller stops it."""
    try:
        adb.ensure_running()
        running = adb.client.server_version()
    except CommandError as fault:
        return Finding.of("adb server", fault)
    except (AdbError, OSError, ValueError):
        return Finding("adb server", "problem", "It hung up.", "Run `adb kill-server`, then try again.")
    where = f"{adb.client.host}:{adb.client.port}"
    if adb.is_ours:
        time.sleep(_USB_SCAN_S)
        return Finding("adb server", "ok", f"None was running, and one starts on {where}.")
    if protocol not in (None, running) or running < _OLDEST_PROTOCOL:
        message = (
            f"The one on {where} is 1.0.{running} and the program is 1.0.{protocol}, so each ends the other."
        )
        fix = "Put the SDK's platform-tools first on the PATH, then run `adb kill-server`."
        return Finding("adb server", "problem" if running < _OLDEST_PROTOCOL else "warning", message, fix)
    return Finding("adb server", "ok", f"It answers on {where}.")


def links(adb: AdbServer) -> list[AdbLink]:
    with adb.client.make_connection() as asking:
        asking.send_command("host:devices-l")
        asking.check_okay()
        listed = parse_device_list(asking.read_string_block())
    found = []
    for entry in listed:
        found.append(link := AdbLink(entry.serial))
        link.state, link.transport_id = entry.state, entry.transport_id
    return found


def devices(attached: list[AdbLink]) -> Iterator[Finding]:
    if not attached:
        fix = "Plug in a phone with USB debugging on, start an emulator, or run `agentweb virtual run`."
        yield Finding("devices", "warning", "None is attached.", fix)
    with ThreadPoolExecutor(8) as threads:
        yield from threads.map(_device, attached)
    wanted = os.environ.get("ANDROID_SERIAL")
    if wanted and all(link.serial != wanted for link in attached):
        yield Finding(
            "devices", "warning", f"ANDROID_SERIAL names {wanted}, which is absent.", "Change or unset it."
        )


def _device(link: AdbLink) -> Finding:
    if remedy := remedy_for(link.state):
        return Finding(link.serial, "problem", f"Its state is {link.state}.", remedy)
    try:
        deadline = Deadline.after(_ANSWERS_S)
        names = "ro.product.model", "ro.build.version.release", "sys.boot_completed"
        model, release, booted, *_ = (
            link.shell("; ".join(f"getprop {n}" for n in names), deadline).output + "\n" * 3
        ).split("\n")
        with_arguments = link.shell("ps -A -o PID,ARGS", deadline).output.split("\n")
        harmless = {f"(pid {line.split()[0]})" for line in with_arguments if _HARMLESS.search(line)}
        rivals = automation_clients(link.shell("ps -A", deadline).output)
    except CommandError as fault:
        return Finding.of(link.serial, fault)
    described = f"{model[:80]}, Android {release[:20]}"
    if booted != "1":
        return Finding(link.serial, "warning", f"{described}, is still booting.", "Wait for its home screen.")
    if rivals := [rival for rival in rivals if not rival.endswith(tuple(harmless))]:
        message = f"{described}. Another tool may hold its only UiAutomation slot: {', '.join(rivals)}."
        fix = "Stop Appium, Maestro, `uiautomator dump` or the instrumentation test that runs on it."
        return Finding(link.serial, "warning", message, fix)
    return Finding(link.serial, "ok", f"{described}, is ready.")
