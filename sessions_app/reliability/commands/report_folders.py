"""`reliability pull`: the folders in which Android keeps its reports. Only root may read them."""

import gzip
import io
import tarfile
import zlib
from typing import IO

from agentweb.core.schema import Model
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, one_line
from devices.adb.privileges import require_root
from devices.control.device_files import DeviceFiles
from devices.parsers.dropbox import Entry
from devices.parsers.reports import Report, parse_report
from sessions_app.reliability.commands.captures import capturing
from sessions_app.reliability.wording import masked, report_lines
from sessions_app.session.artifacts import CaptureInput, Kept, keep
from sessions_app.session.calls import SessionCall
from traces.masking import Masker
from traces.store import files

_LARGEST_TEXT = 32 << 20
_MOST_REPORTS = 20
_SHOWN = 5


class ReportFile(Model):
    name: str
    report: Report


class PulledReports(Kept):
    count: int
    """How many files there are."""
    reports: list[ReportFile]
    """The newest twenty that describe a crash or an ANR, newest first."""

    def lines(self) -> list[str]:
        lines = [f"✓ Done: {counted(self.count, 'file')} -> {self.path or self.file}"]
        for number, each in enumerate(self.reports[:_SHOWN]):
            heading, *stack = report_lines(each.report, 0 if number else 5)
            lines += [f"{one_line(each.name)}: {heading}", *stack]
        return lines


def _pull(call: SessionCall, args: CaptureInput, folder: str) -> PulledReports:
    root = require_root(call.phone.link, call.deadline, to=f"read {folder}")
    secrets = call.secrets.past
    with capturing(call, args) as (running, content), files.scratch() as unmasked:
        pulled = DeviceFiles(call, root).pull(folder, unmasked, running.copying(0))
        running.report("reading")
        unmasked.seek(0)
        reports = _mask_and_read(unmasked, content, secrets)
        return PulledReports(
            **keep(call, content, folder.rpartition("/")[2], "tar"), count=pulled.count, reports=reports
        )


def _mask_and_read(source: IO[bytes], sink: IO[bytes], secrets: Masker) -> list[ReportFile]:
    reports: list[ReportFile] = []
    with tarfile.open(fileobj=source) as unmasked, tarfile.open(fileobj=sink, mode="w") as archive:
        for member in sorted(unmasked, key=lambda each: (each.mtime, each.name), reverse=True):
            content = unmasked.extractfile(member)
            text = _text_of(member, content) if content else None
            if text is not None:
                # A drop box file is named TAG@TIME.
                kind = Entry("", member.name.partition("@")[0], None, "").kind if "@" in member.name else None
                if len(reports) < _MOST_REPORTS and (report := parse_report(text, kind)):
                    report.kind = "threads" if member.name.startswith("trace_") else report.kind
                    reports.append(ReportFile(name=member.name, report=masked(report, secrets)))
                data = secrets.mask(text).encode(errors="replace")
                data = gzip.compress(data, mtime=0) if member.name.endswith(".gz") else data
                member.size, content = len(data), io.BytesIO(data)
            archive.addfile(member, content)
    return reports


def _text_of(member: tarfile.TarInfo, content: IO[bytes]) -> str | None:
    """None for a binary file, such as a tombstone's protobuf twin."""
    try:
        stream = gzip.GzipFile(fileobj=content) if member.name.endswith(".gz") else content
        data = stream.read(_LARGEST_TEXT + 1)
    except (OSError, EOFError, zlib.error):
        return None
    finally:
        content.seek(0)
    is_binary = member.name.removesuffix(".gz").endswith((".pb", ".dat")) or b"\0" in data[:256]
    return None if is_binary or len(data) > _LARGEST_TEXT else data.decode(errors="replace")


@command("reliability pull anr", "/reliability/pull_anr", where=Where.WORKER)
def pull_anr(call: SessionCall, args: CaptureInput) -> PulledReports:
    """Save the ANR traces. It needs root; `reliability crashes` does not."""
    return _pull(call, args, "/data/anr")


@command("reliability pull tombstones", "/reliability/pull_tombstones", where=Where.WORKER)
def pull_tombstones(call: SessionCall, args: CaptureInput) -> PulledReports:
    """Save the reports of native crashes. It needs root; `reliability crashes` does not."""
    return _pull(call, args, "/data/tombstones")


@command("reliability pull dropbox", "/reliability/pull_dropbox", where=Where.WORKER)
def pull_dropbox(call: SessionCall, args: CaptureInput) -> PulledReports:
    """Save the whole drop box. It needs root; `reliability dropbox print` does not."""
    return _pull(call, args, "/data/system/dropbox")
