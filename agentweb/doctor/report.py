"""What `doctor --input` found, as Markdown to paste into a bug report."""

import platform

from agentweb import __version__
from agentweb.doctor.anonymous import Anonymiser
from agentweb.doctor.examination import Examination
from agentweb.doctor.findings import Finding

_BUILD = ("ro.product.manufacturer", "ro.product.model", "ro.build.version.release")


def bug_report(device: Examination, examined: list[Finding], tried: list[Finding]) -> str:
    """Of the checks that send no input, it spells out only those that found something."""
    maker, model, release = (device.properties.get(name, "?")[:40] for name in _BUILD)
    about = (
        f"{maker} {model}, Android {release} (API {device.sdk})" + ", the virtual phone" * device.is_virtual
    )
    passed = ", ".join(finding.check for finding in examined if finding.level == "ok")
    findings = [
        Finding("device", "note", about),
        Finding("passed", "ok", passed),
        *(Finding(f.check, f.level, f.message) for f in examined if f.level != "ok"),
        *(Finding(f.check, f.level, f.message) for f in tried),
    ]
    body = Anonymiser(device).text("".join(finding.text() for finding in findings))
    host = f"agentweb {__version__} on {platform.system()}, Python {platform.python_version()}"
    return f"```text\n{host}\n{body}```"
