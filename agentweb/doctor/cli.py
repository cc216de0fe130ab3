"""`agentweb doctor`."""

import json
import os
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from agentweb import __version__
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.errors import CommandError
from agentweb.core.local_files import TransferCode, destination, writing_whole
from agentweb.core.verdicts import ExitCode
from agentweb.doctor import host
from agentweb.doctor.findings import Finding

if TYPE_CHECKING:
    from devices.adb.link import AdbLink


@local(
    "doctor",
    option("--device -d", "str", "Check what agentweb assumes of this device. It is harmless.", "serial"),
    option("--save", "str", "With --device: save its raw outputs, without identifiers, as this zip."),
)
def run(fields: Fields) -> int:
    """Check adb, the devices, the SDK and agentweb's state, and say how to fix what is wrong."""
    serial, save_as = fields.get("serial"), fields.get("save")
    if save_as is not None and not serial:
        raise UsageError("--save needs --device.", "doctor")
    findings = []
    for finding in _findings(serial, save_as):
        findings.append(finding)
        if not fields.get("json"):
            printing.write(finding.text())
    problems = sum(finding.level == "problem" for finding in findings)
    warnings = sum(finding.level == "warning" for finding in findings)
    result = {"status": "done", "healthy": not problems, "findings": [asdict(each) for each in findings]}
    printing.write_result(fields, result, f"Problems: {problems}. Warnings: {warnings}.")
    return ExitCode.FAILED if problems else ExitCode.DONE


def _findings(serial: str | None, save_as: str | None) -> Iterator[Finding]:
    if (url := os.environ.get("AGENTWEB_URL")) and not serial:
        yield from host.remote_server(url)
        return
    if not serial:
        for check in (host.disk, host.database, host.server, host.emulators, host.mirror):
            yield from check()
    yield from _through_adb(serial, save_as)


def _through_adb(serial: str | None, save_as: str | None) -> Iterator[Finding]:
    port = os.environ.get("ANDROID_ADB_SERVER_PORT", "5037")
    # adbutils cannot even be imported with such a value.
    if not (port.isascii() and port.isdecimal() and 0 < int(port) < 65536):
        yield Finding(
            "adb server", "problem", f"ANDROID_ADB_SERVER_PORT is {port!r}.", "Set it to a port, or unset it."
        )
        return
    from agentweb.doctor import adb
    from devices.adb.server import AdbServer

    program, protocol = adb.program()
    yield program
    server = AdbServer()
    try:
        yield (running := adb.server(server, protocol))
        if running.level == "problem":
            return
        attached = adb.links(server)
        if not serial:
            yield from adb.devices(attached)
        elif named := [link for link in attached if link.serial == serial]:
            yield from adb.devices(named)
            yield from _examine(named[0], save_as) if named[0].state == "device" else ()
        else:
            others = ", ".join(link.serial for link in attached)
            fix = (
                f"Use one of {others}." if others else "Plug it in, or run doctor on the machine that has it."
            )
            yield Finding(serial, "problem", "It is not attached to this machine.", fix)
    finally:
        server.stop_if_ours()


def _examine(link: "AdbLink", save_as: str | None) -> Iterator[Finding]:
    from agentweb.doctor.anonymous import Anonymiser
    from agentweb.doctor.assumptions import CHECKS
    from agentweb.doctor.examination import Examination, examine

    device, findings = Examination(link), []
    for finding in examine(device, CHECKS):
        findings.append(finding)
        yield finding
    if save_as is not None:
        anonymiser = Anonymiser(device)
        contents = {f"{name}.txt": anonymiser.output(name, text) for name, text in device.outputs.items()}
        report = [
            {"check": f.check, "level": f.level, "message": anonymiser.text(f.message)} for f in findings
        ]
        contents["findings.json"] = json.dumps({"version": __version__, "findings": report}, indent=2)
        yield Finding("saved", "ok", f"{_save(contents, save_as)}. Read it before you share it.")


def _save(contents: dict[str, str], given: str) -> Path:
    path = destination(given or ".", "agentweb-doctor.zip")
    try:
        with writing_whole(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in contents.items():
                archive.writestr(name, text.encode(errors="replace"))
    except OSError as fault:
        message = f"{path} cannot be written: {fault.strerror}."
        raise CommandError(TransferCode.CANNOT_WRITE, message, "Give --save another place.") from None
    return path
