"""Looking through a device's folders."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from agentweb.core.errors import CommandError
from agentweb.core.schema import Flags, Model, Positional, quoted, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import printable
from devices.adb.codes import DeviceCode
from devices.control.device_files import DeviceFiles, device_path
from devices.parsers.file_facts import FileFacts
from sessions_app.device_setup.commands.files import app_home, reading
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput

MAX_RESULTS = 5000
_TYPE_TESTS = {"file": ("-type", "f"), "dir": ("-type", "d"), "any": ()}


class FolderInput(TargetInput):
    path: Annotated[str, Positional()]
    """The folder on the device."""
    kind: Annotated[Literal["file", "dir", "any"], Flags("--type")] = "any"
    """file, dir or any."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """Look with this app's rights. A relative path then starts at its data folder."""


class FindInput(FolderInput):
    name: Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00]*$")]
    """A pattern for the name, such as '*.db'."""
    max_depth: Annotated[int, Field(ge=0, le=1000)] = 4
    """How many levels down to look."""


class FileEntry(Model):
    path: str
    name: str
    kind: str
    """file, dir, link, socket, fifo, block, char or other."""
    type_raw: str
    size_bytes: int
    uid: int
    gid: int
    mode: str
    mtime_epoch: int

    def line(self) -> str:
        facts = (self.kind, self.size_bytes, self.mode, f"{self.uid}:{self.gid}", self.mtime_epoch)
        return "\t".join([printable(self.path), *map(str, facts)])


class Found(OnDevice):
    path: str
    kind: str
    name: str | None = when_present("The pattern.")
    max_depth: int | None = when_present("How far down it looked.")
    count: int
    results: list[FileEntry]
    output: str

    def lines(self) -> list[str]:
        return [self.output if self.results else f"Nothing found in {quoted(self.path)}."]

    def headline(self) -> str:
        return f"{self.count} found in {quoted(self.path)}"


def _search(call: SessionCall, args: FolderInput, *tests: str | int) -> Found:
    path = device_path(args.path, app_home(args.package) if args.package else "")

    def look(device: DeviceFiles) -> tuple[list[FileFacts], list[str]]:
        found, complaints = device.find(path, *tests, *_TYPE_TESTS[args.kind])
        if not found and device.stat(path).kind != "dir":
            message = f"{quoted(path)} is not a folder."
            raise CommandError(DeviceCode.INVALID_PATH, message, "Name the folder that holds it.")
        return found, complaints

    found, complaints = reading(call, args.package, look)
    results = [FileEntry(**asdict(facts)) for facts in found[:MAX_RESULTS]]
    warnings = [f"These are the first {MAX_RESULTS} of {len(found)}."] * (len(found) > MAX_RESULTS)
    warnings += [
        f"{len(complaints)} could not be read, such as {quoted(each[:200])}." for each in complaints[:1]
    ]
    return Found(
        serial=call.phone.serial,
        path=path,
        kind=args.kind,
        count=len(results),
        results=results,
        output="\n".join(
            ["PATH\tTYPE\tSIZE\tMODE\tUID:GID\tMTIME_EPOCH", *(each.line() for each in results)]
        ),
        warning=" ".join(warnings) or None,
    )


@command("file list", "/files/list", where=Where.WORKER)
def list_folder(call: SessionCall, args: FolderInput) -> Found:
    """List a folder on the device."""
    return _search(call, args, "-mindepth", 1, "-maxdepth", 1)


@command("file find", "/files/find", where=Where.WORKER)
def find(call: SessionCall, args: FindInput) -> Found:
    """Find files on the device by name."""
    reply = _search(call, args, "-maxdepth", args.max_depth, "-name", args.name)
    reply.name, reply.max_depth = args.name, args.max_depth
    return reply
