"""`agentweb doctor`."""

import json
import os
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agentweb import __version__
from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import local, option
from agentweb.client import sandbox
from agentweb.client.table import Fields
from agentweb.core.local_files import destination, explaining_write_errors, writing_whole
from agentweb.core.verdicts import ExitCode
from agentweb.doctor import host
from agentweb.doctor.findings import Finding

if TYPE_CHECKING:
    from devices.adb.link import AdbLink


@dataclass
class _Request:
    serial: str | None
    save_as: str | None
    tries_input: bool
    # Filled in when input was tried.
    report: str = ""


@local(
    "doctor",
    option("--device -d", "str", "Check what agentweb assumes of this device. It is harmless.", "serial"),
    option("--input", "set", "With --device: also tap, type and swipe in Settings, and print a bug report."),
    option("--save", "str", "With --device: save its raw outputs, without identifiers, as this zip."),
)
def run(fields: Fields) -> int:
    """Check adb, the devices, the SDK and agentweb's state, and say how to fix what is wrong."""
    serial = fields.get("serial")
    for name in ("save", "input"):
        if fields.get(name) not in (None, False) and not serial:
            raise UsageError(f"--{name} needs --device.", "doctor")
    # In a sandbox, every finding would blame something that is sound.
    sandbox.require_sockets()
    request = _Request(serial, fields.get("save"), bool(fields.get("input")))
    findings = []
    # Closed also on Ctrl-C, so that the device is put back while its adb server still runs.
    with closing(_findings(request)) as found:
        for finding in found:
            findings.append(finding)
            if not fields.get("json"):
                printing.write(finding.text())
    problems = sum(finding.level == "problem" for finding in findings)
    warnings = sum(finding.level == "warning" for finding in findings)
    result = {"status": "done", "healthy": not problems, "findings": [asdict(each) for each in findings]}
    summary = f"Problems: {problems}. Warnings: {warnings}."
    if request.report:
        result["report"] = request.report
        summary += f"\n\nFor a bug report, without the serial or any text from the screen:\n{request.report}"
    printing.write_result(fields, result, summary)
    return ExitCode.FAILED if problems else ExitCode.DONE


def _findings(request: _Request) -> Generator[Finding, None, None]:
    serial = request.serial
    if (url := os.environ.get("AGENTWEB_URL")) and not serial:
        yield from host.remote_server(url)
        return
    if not serial:
        for check in (host.disk, host.database, host.server, host.emulators, host.mirror, host.proxy):
            yield from check()
    yield from _through_adb(request)


def _through_adb(request: _Request) -> Iterator[Finding]:
    serial = request.serial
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
            yield from _examine(named[0], request) if named[0].state == "device" else ()
        else:
            others = ", ".join(link.serial for link in attached)
            fix = (
                f"Use one of {others}." if others else "Plug it in, or run doctor on the machine that has it."
            )
            yield Finding(serial, "problem", "It is not attached to this machine.", fix)
    finally:
        server.stop_if_ours()


def _examine(link: "AdbLink", request: _Request) -> Iterator[Finding]:
    from agentweb.doctor.anonymous import Anonymiser
    from agentweb.doctor.assumptions import CHECKS
    from agentweb.doctor.examination import Examination, examine
    from agentweb.doctor.inputs import try_input
    from agentweb.doctor.report import bug_report

    device, findings = Examination(link), []
    for finding in examine(device, CHECKS):
        findings.append(finding)
        yield finding
    if request.tries_input:
        tried = []
        with closing(try_input(device)) as found:
            for finding in found:
                tried.append(finding)
                yield finding
        request.report = bug_report(device, findings, tried)
        findings += tried
    if (save_as := request.save_as) is not None:
        anonymiser = Anonymiser(device)
        contents = {f"{name}.txt": anonymiser.output(name, text) for name, text in device.outputs.items()}
        report = [
            {"check": f.check, "level": f.level, "message": anonymiser.text(f.message)} for f in findings
        ]
        contents["findings.json"] = json.dumps({"version": __version__, "findings": report}, indent=2)
        yield Finding("saved", "ok", f"{_save(contents, save_as)}. Read it before you share it.")


def _save(contents: dict[str, str], given: str) -> Path:
    path = destination(given or ".", "agentweb-doctor.zip")
    with (
        explaining_write_errors(path, "Give --save another place."),
        writing_whole(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, text in contents.items():
            archive.writestr(name, text.encode(errors="replace"))
    return path
