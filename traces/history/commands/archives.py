"""`trace export` and `trace import`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from agentweb.core.calls import Call
from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.permissions import Caller, Role
from agentweb.core.schema import Done, Flags, Input, Positional, when_present
from agentweb.core.site import site
from agentweb.core.table import Where, command
from traces.failures import inbox
from traces.history import archive, exports, markdown
from traces.history.archive import bundle_zip, importing, reading
from traces.history.archive.writing import Written, store_archive
from traces.history.codes import ArchiveCode
from traces.history.commands.reading import TraceEntry, entry_of
from traces.network import har
from traces.recording import lookup
from traces.recording.story import Story, if_stored, read_noting
from traces.store import files
from traces.store.downloads import save_copy

_FORMATS = {
    "markdown": ".md",
    "html": ".html",
    "report": "-report",
    "archive": archive.SUFFIX,
    "bundle": "_debug.zip",
    "har": har.SUFFIX,
}

OutputPath = Annotated[str | None, SaveAs(), Flags("--output", "-o")]
MissingFiles = list[str] | None


def missing_files() -> Any:
    return when_present("The stored files that it lacks, since they are lost or too large.")


class SourceInput(Input):
    path: Annotated[str | None, Positional(), Upload(folders=True)] = None
    """An .aea-trace.zip, or the folder that one was unpacked to. The CLI also takes an id here."""
    id: Annotated[str | None, Field(max_length=500)] = None
    """In place of a file: a trace, session, bundle or failure, by its id or link."""


@contextmanager
def story_from(caller: Caller, args: SourceInput) -> Iterator[Story]:
    if (args.path is None) == (args.id is None):
        raise CommandError(
            Code.INVALID_REQUEST,
            "Exactly one of an archive and an id is needed.",
            "See `agentweb trace list`.",
        )
    if args.path is None:
        yield Story.of(lookup.find(args.id or "").trace)
    else:
        with reading.opened_story(caller, args.path) as story:
            yield story


class ExportInput(SourceInput):
    format: Annotated[str, Field(max_length=40), Flags("--format", "-f")] = "markdown"
    """markdown, html, report (a folder), har, archive or a failure's bundle. The CLI goes by the suffix."""
    output_path: OutputPath = None
    """Save it as this file, or in this folder."""


class Exported(Done):
    path: str | None
    """The archive that was read, if one was."""
    format: str
    markdown: str | None = when_present("In that format: the document.")
    file: str
    """Its name, for `artifact get`."""
    file_name: str
    is_folder: bool | None = when_present("If so, `file` is a tar archive.")
    output_path: str | None = when_present("Where it was saved.")
    missing_files: MissingFiles = missing_files()

    def lines(self) -> list[str]:
        if self.output_path:
            return [f"✓ Done -> {self.output_path}"]
        return [
            self.markdown.rstrip("\n")
            if self.markdown
            else f"✓ Done. Fetch it: agentweb artifact get {self.file}"
        ]


@command("trace export", "/trace/export", where=Where.WEB, role=Role.VIEWER)
def export(call: Call, args: ExportInput) -> Exported:
    """Write a trace or a failure as Markdown, as a report that needs no server, or as an archive."""
    wanted = {"md": "markdown"}.get(args.format.lower(), args.format.lower())
    named = lookup.find(args.id) if args.id and not args.path else None
    bundle = named.bundle if named else None
    if wanted not in _FORMATS or (wanted == "archive" and not named) or (wanted == "bundle" and not bundle):
        raise CommandError(
            ArchiveCode.UNSUPPORTED_TRACE_FORMAT,
            f"This cannot be exported as {args.format!r}.",
            "Use markdown, html, har or report. An id also gives archive, and a failure's gives bundle.",
        )
    comments = inbox.comments_on(named.trace, named.failure) if named else []
    document = None
    missing: set[str] = set()
    written = Written()
    if bundle and wanted == "bundle":
        stem = bundle_zip.bundle_name(bundle).removesuffix(_FORMATS[wanted])
        written = bundle_zip.store_bundle(bundle, comments)
    elif bundle and wanted == "markdown":
        stem = bundle.key
        document = markdown.summary(bundle, comments, partial(read_noting, missing), _address)
    elif named and wanted == "archive":
        stem, written = named.trace.key, store_archive(named.trace)
    else:
        with story_from(call.caller, args) as story:
            stem, missing = (bundle or story.trace).key if named else "trace", story.missing
            if wanted == "markdown":
                document = markdown.report(story, comments, partial(_address, story=story))
            elif wanted == "har":
                written.file = har.store_har(story)
            else:
                store = exports.store_page if wanted == "html" else exports.store_folder
                written.file = store(story, exports.report_of(story, comments, bundle))
    if document is not None:
        written.file = files.put(document.encode(errors="replace"), "md")
    written.missing_files += sorted(missing)
    name, is_folder = stem + _FORMATS[wanted], wanted == "report"
    saved = args.output_path and save_copy(
        call.caller, written.file, args.output_path, name, is_folder=is_folder
    )
    return Exported(
        path=args.path,
        format=wanted,
        markdown=document,
        file=written.file,
        file_name=name,
        is_folder=is_folder or None,
        output_path=saved or None,
        missing_files=written.missing_files or None,
        warning=written.warning,
    )


def _address(name: str, story: Story | None = None) -> str | None:
    """An archive's picture is stored first, so that it has one."""
    if story and not story.trace.pk and (content := if_stored(name, story.read)):
        name = files.put(content, "png" if name.endswith(".png") else "jpg")
    return f"{site.url}/api/v1/artifacts/file/{name}" if files.exists(name) else None


class ImportInput(Input):
    path: Annotated[str, Positional(), Upload(folders=True)]
    """An .aea-trace.zip of agentweb or android-emu-agent, a bundle's zip, or an unpacked one's folder."""


class Imported(TraceEntry, Done):
    step_count: int
    bundle_id: str | None = when_present("From a bundle's zip: the bundle, which `url` then opens.")
    failure_id: str | None = when_present("Its failure in the inbox.")
    missing_files: MissingFiles = missing_files()

    def lines(self) -> list[str]:
        if self.bundle_id:
            return [
                f"✓ Imported {self.bundle_id}{f' of {self.failure_id}' * bool(self.failure_id)}: {self.url}"
            ]
        return [self.line()]


@command("trace import", "/trace/import", where=Where.WEB)
def import_archive(call: Call, args: ImportInput) -> Imported:
    """Store a trace's archive, or a bundle's zip with its comments and status."""
    with reading.opened_story(call.caller, args.path) as story:
        saved = importing.save(story)
    lacking = Written("", sorted(story.missing), story.steps_left_out, story.requests_left_out)
    bundle = saved.bundle
    entry = entry_of(saved.trace)
    entry["url"] = (bundle or saved.trace).url
    return Imported(
        **entry,
        step_count=len(story.steps),
        bundle_id=bundle.key if bundle else None,
        failure_id=bundle.failure.key if bundle and bundle.failure else None,
        missing_files=lacking.missing_files or None,
        warning=" ".join(filter(None, [*saved.notes, lacking.warning])) or None,
    )
