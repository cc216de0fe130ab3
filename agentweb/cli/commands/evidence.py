"""The CLI's side of `evidence capture`, and all of `evidence verify`."""

from pathlib import Path
from typing import Any

from agentweb.cli import printing, remote
from agentweb.cli.arguments import UsageError
from agentweb.cli.local import argument, local, option
from agentweb.client import sending, transfer
from agentweb.client.errors import error_text, notices
from agentweb.client.table import Fields, spec_of
from agentweb.core.errors import CommandError
from agentweb.core.verdicts import ExitCode, Verdict
from agentweb.core.wording import printable
from traces.evidence.chain import Chain, seal_of
from traces.evidence.codes import EvidenceCode

_UNSEALED = (
    "The copy agrees with itself. It is not signed, so anyone could have written it: "
    "pass --seal with the seal from the CI log or the dashboard to show that it is the original."
)
_SEALED = "The copy is the one that was sealed. What the device reported then is taken on trust."


@local("evidence capture")
def capture(fields: Fields) -> int:
    spec = spec_of("evidence capture")
    if missing := [f"--{name}" for name in ("apk", "route") if name not in fields]:
        raise UsageError(f"{' and '.join(missing)} must be given.", "evidence capture")
    request = remote.request_of(spec, fields)
    picture_to = request.pop("output_path", "." if request.pop("pull", False) else None)
    export_to = request.pop("export_path", None)
    response = sending.send(spec, request, as_json=True)
    reply = response.json()
    if "error" in reply:
        _warn_of_earlier_files(reply, [picture_to, export_to])
    else:
        _save(reply, picture_to, export_to)
    return printing.write_result(fields, reply, "\n".join(_lines(reply)), response.exit_code)


def _save(reply: dict[str, Any], picture_to: str | None, export_to: str | None) -> None:
    key = reply["evidence_id"]
    if picture_to is not None:
        reply["output_path"] = str(
            transfer.save(reply["file"], picture_to or ".", f"{key}.png", follow_link=True)
        )
    if export_to is not None:
        response = sending.send(spec_of("evidence export"), {"id": key})
        if response.exit_code:
            raise response.error()
        exported = response.json()
        saved = transfer.save(exported["file"], export_to or ".", exported["file_name"], follow_link=True)
        reply["export_path"] = str(saved)


def _warn_of_earlier_files(reply: dict[str, Any], places: list[str | None]) -> None:
    """Warns of files from an earlier run, which could be mistaken for this run's evidence."""
    for place in places:
        if place and Path(place).is_file():
            printing.add_warning(reply, f"{place} was there before, and is not evidence of this run.")


def _lines(reply: dict[str, Any]) -> list[str]:
    chain = Chain.model_validate(reply["chain"]) if "chain" in reply else None
    if error := reply.get("error"):
        lines = chain.step_lines() if chain else []
        lines.append(error_text(error))
        if chain:
            lines.append(f"Verdict: {reply['verdict']}. No evidence. See {reply['url']}")
        elif reply.get("verdict") == Verdict.UNDETERMINED:
            lines.append("Verdict: undetermined. No evidence.")
    else:
        assert chain is not None
        picture = reply.get("output_path") or reply.get("path") or reply["file"]
        lines = chain.passed_lines(reply["seal"], picture, reply["url"])
        lines += [f"Exported to {reply['export_path']}"] if "export_path" in reply else []
    return lines + notices(reply)


@local(
    "evidence verify",
    option("--seal", "str", "The seal that the capture printed. Only this shows it is the original."),
    option("--apk", "list", "Require that it is of this build. Repeat it for splits."),
    option("--picture", "str", "Require that this PNG is its picture."),
    takes=argument("file", "The zip, or its unpacked folder."),
)
def verify(fields: Fields) -> int:
    """Recheck an exported copy of evidence. It needs no server."""
    from traces.evidence.checking import check_copy
    from traces.evidence.copies import read_copy

    copy = read_copy(fields["file"])
    chain = copy.chain
    checks = check_copy(
        copy, seal=fields.get("seal"), apks=fields.get("apk", ()), picture=fields.get("picture")
    )
    failed = [check.name for check in checks if not check.passed]
    lines = [f"{'✓' if check.passed else '✗'} {check.name}: {check.detail}" for check in checks]
    reply: dict[str, Any] = {
        "status": "error" if failed else "done",
        "verdict": Verdict.of(not failed),
        "checks": [check._asdict() for check in checks],
        "seal": seal_of(copy.record),
        "is_original": not failed and "seal" in fields,
        "chain": chain.model_dump(mode="json"),
    }
    if failed:
        fault = CommandError(
            EvidenceCode.EVIDENCE_ALTERED,
            f"This is not evidence. These checks failed: {', '.join(failed)}.",
            "Export it again, or capture the build that you mean.",
            checks=failed,
        )
        reply["error"] = fault.as_json()
        lines.append(error_text(reply["error"]))
    else:
        reply["scope"] = f"{_SEALED if 'seal' in fields else _UNSEALED} {chain.scope()}"
        where = printable(f"{chain.device.model} ({chain.device.serial}) at {chain.captured_at}")
        lines += [f"{printable(chain.evidence_id)}: {chain.app_line()} on {where}", reply["scope"]]
    printing.write_result(fields, reply, "\n".join(lines))
    return ExitCode.FAILED if failed else ExitCode.DONE
