"""`evidence list`, `show`, `export` and `pin`, and the reply that they share with `evidence capture`."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.errors import CommandError, code_named
from agentweb.core.file_fields import SaveAs
from agentweb.core.permissions import Caller, Role
from agentweb.core.schema import Done, Flags, Input, Model, Output, Problem, when_present
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from agentweb.core.wording import printable
from traces.evidence import copies
from traces.evidence.chain import PICTURE, TREE, WINDOWS, Chain, seal_of
from traces.evidence.codes import EvidenceCode
from traces.failures.bundles import announce
from traces.models import EvidenceCapture
from traces.recording.lookup import Id
from traces.store import files, removals
from traces.store.downloads import save_copy

_KEY = re.compile(r"(?:^|/)(ev-[0-9a-f]{10})/?(?:[?#].*)?$")


def find_capture(given: str) -> EvidenceCapture:
    key = _KEY.search(given.strip().lower())
    if key and (row := EvidenceCapture.objects.filter(key=key[1]).first()):
        return row
    raise removals.explain(given, EvidenceCode.EVIDENCE_NOT_FOUND) or CommandError(
        EvidenceCode.EVIDENCE_NOT_FOUND,
        f"No capture is named {given[:100]!r}.",
        "Give an id or a link from `agentweb evidence list`.",
    )


def member_files(row: EvidenceCapture) -> dict[str, str]:
    """The stored files, by their names in an export."""
    return {PICTURE: row.picture_file, TREE: row.dump_file, WINDOWS: row.windows_file}


def store_export(row: EvidenceCapture) -> str:
    if not row.is_evidence:
        raise CommandError(
            EvidenceCode.EVIDENCE_NOT_FOUND,
            f"{row.key} did not pass, so it gave no evidence.",
            f"`agentweb evidence show {row.key}` says at which step it stopped.",
        )
    members = {name: files.get(file) for name, file in member_files(row).items()}
    return files.put(copies.pack(row.chain, members), "zip")


class Captured(Output):
    status: Literal["done", "error"] = "done"
    verdict: Verdict
    evidence_id: str
    chain: Chain
    scope: str | None = when_present("If it passed: what that proves, and what not.")
    seal: str | None = when_present("If it passed: the hash of the chain, for `evidence verify --seal`.")
    file: str | None = when_present("If it passed: the picture's name, for `artifact get`.")
    path: str | None = when_present("Where that is on the server's disk. Only the local owner is told.")
    output_path: str | None = when_present("Where the picture was saved.")
    export_path: str | None = when_present("Where the chain was saved.")

    @classmethod
    def of(cls, row: EvidenceCapture, caller: Caller) -> Self:
        chain = Chain.model_validate(row.chain)
        reply = cls(verdict=Verdict(row.verdict), evidence_id=row.key, chain=chain, url=row.url)
        if row.is_evidence:
            reply.scope, reply.seal = chain.scope(), seal_of(row.chain)
            reply.file, reply.path = row.picture_file, files.path_for(caller, row.picture_file)
        return reply

    def link_to(self, url: str) -> None:
        """The capture's own page says more."""

    def lines(self) -> list[str]:
        return self.chain.passed_lines(self.seal or "", self.output_path or self.path or self.file, self.url)

    def text(self) -> str:
        if not self.error:
            return super().text()
        steps = "\n".join(self.chain.step_lines())
        return f"{steps}\n{super().text()}Verdict: {self.verdict}. No evidence. See {self.url}\n"

    def headline(self) -> str:
        return super().headline() if self.error else f"evidence {self.evidence_id}"

    def http_status(self) -> int:
        return 200


class IdInput(Input):
    id: Id
    """A capture, by its id or link."""


@command("evidence show", "/evidence/show", method="GET", where=Where.WEB, role=Role.VIEWER)
def show(call: Call, args: IdInput) -> Captured:
    """Give a capture's reply again, with the exit code that it had."""
    row = find_capture(args.id)
    reply = Captured.of(row, call.caller)
    if stopped := reply.chain.stopped_at():
        number, step = stopped
        message = f"Step {number} of {len(reply.chain.steps)}, {step.name}: {step.detail}"
        fault = CommandError(code_named(row.error_code), message, row.remediation, step=step.name)
        reply.status, reply.error = "error", Problem.of(fault)
    return reply


class ListInput(Input):
    package: Annotated[str | None, Field(max_length=255), Flags("--package", "-p")] = None
    """Only those of this app."""
    limit: Annotated[int, Field(ge=1, le=500)] = 20
    """How many, from the newest."""


class CaptureEntry(Model):
    evidence_id: str
    verdict: Verdict
    package: str
    build_hash: str
    route: str
    pinned: bool
    created_at: datetime
    url: str


class CaptureList(Output):
    captures: list[CaptureEntry]

    def lines(self) -> list[str]:
        return [
            f"{each.evidence_id}  {each.verdict}  {each.package} {each.build_hash[:12]}  "
            + printable(each.route)
            for each in self.captures
        ] or ["No capture yet."]


@command("evidence list", "/evidence/list", method="GET", where=Where.WEB, role=Role.VIEWER)
def list_captures(call: Call, args: ListInput) -> CaptureList:
    """List the captures, the newest first."""
    rows = EvidenceCapture.objects.order_by("-pk")
    if args.package:
        rows = rows.filter(package=args.package)
    entries = (
        {**vars(row), "evidence_id": row.key, "route": row.chain["route"], "url": row.url}
        for row in rows[: args.limit]
    )
    return CaptureList(captures=[CaptureEntry.model_validate(entry) for entry in entries])


class ExportInput(IdInput):
    output_path: Annotated[str | None, Flags("--output", "-o"), SaveAs(always=True)] = None
    """Save it as this file, or in this folder."""


class ExportedEvidence(Done):
    evidence_id: str
    seal: str
    file: str
    """Its name, for `artifact get`."""
    file_name: str
    output_path: str | None = when_present("Where it was saved.")

    def lines(self) -> list[str]:
        return [f"✓ Done -> {self.output_path or self.file}"]


@command("evidence export", "/evidence/export", where=Where.WEB, role=Role.VIEWER)
def export(call: Call, args: ExportInput) -> ExportedEvidence:
    """Save the picture, the tree and their chain as a zip that `evidence verify` rechecks anywhere."""
    row = find_capture(args.id)
    reply = ExportedEvidence(
        evidence_id=row.key, seal=seal_of(row.chain), file=store_export(row), file_name=row.export_name
    )
    if args.output_path:
        reply.output_path = save_copy(call.caller, reply.file, args.output_path, row.export_name)
    return reply


class PinInput(IdInput):
    remove: bool = False
    """Take the pin out."""


class PinnedCapture(Done):
    evidence_id: str
    pinned: bool

    def lines(self) -> list[str]:
        return [f"✓ {self.evidence_id} is {'pinned' if self.pinned else 'not pinned'}"]


@command("evidence pin", "/evidence/pin", where=Where.WEB)
def pin(call: Call, args: PinInput) -> PinnedCapture:
    """Keep a capture however old it gets."""
    row = find_capture(args.id)
    EvidenceCapture.objects.filter(pk=row.pk).update(pinned=not args.remove)
    announce()
    return PinnedCapture(evidence_id=row.key, pinned=not args.remove)
