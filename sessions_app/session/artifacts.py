"""Long work that ends as a stored file."""

import re
from datetime import datetime
from typing import IO, Annotated, Any

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import SaveAs
from agentweb.core.schema import Flags, Input, RestOnly, when_present
from agentweb.core.wording import size_text
from devices.fleet.codes import WorkCode
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TransferInput
from traces.store import files, named_copies
from traces.store.downloads import save_copy


class WorkInput(Input):
    work_id: Annotated[str | None, Field(pattern=r"^w-[0-9a-f]{8,24}$"), RestOnly()] = None
    """`w-` and 8 to 24 hex digits, chosen by a caller that wants to follow or cancel the work."""


class SavingInput(TransferInput):
    filename: Annotated[str | None, Flags("--output", "-o"), SaveAs()] = None
    """Copy it to this file, or into this folder. Over REST: a bare name for it."""


class CaptureInput(WorkInput, SavingInput):
    pass


class Kept(OnDevice):
    file: str
    """Its stored name, for `artifact get`."""
    file_name: str
    path: str | None = when_present("Where it is on the server's disk. Only the local owner is told.")
    size_bytes: int
    is_folder: bool
    """If so, `file` is a tar archive."""
    virtual: bool
    """It comes from agentweb's virtual phone, not Android."""
    elapsed_ms: float

    def lines(self) -> list[str]:
        return [
            f"✓ Done -> {self.path or self.file} "
            f"({size_text(self.size_bytes)}{', virtual phone' * self.virtual})"
        ]


def check_name(args: SavingInput) -> None:
    if args.filename is not None and not re.fullmatch(r"\w[\w .+=@,-]{0,199}", args.filename):
        raise CommandError(
            WorkCode.INVALID_ARTIFACT_NAME,
            f"{args.filename[:80]!r} is not a bare file name.",
            "Give one such as startup.mp4, without a folder.",
        )


def check_duration(seconds: int, longest: int, otherwise: str = "") -> None:
    if not 1 <= seconds <= longest:
        message = f"A duration of {seconds} s is out of range."
        raise CommandError(Code.INVALID_DURATION, message, f"Give 1 to {longest} seconds.{otherwise}")


def dated_name(stem: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', stem)}-{datetime.now():%Y%m%d-%H%M%S}"


def keep(call: SessionCall, content: IO[bytes], stem: str, extension: str) -> dict[str, Any]:
    """Stores it as an artifact, and gives the fields of a `Kept`. A tar archive stands for a folder."""
    file, is_folder = files.put_stream(content, extension), extension == "tar"
    given = getattr(call.job.args, "filename", None)
    name = (given or dated_name(stem)) + ("" if is_folder or "." in (given or "") else f".{extension}")
    call.keep_artifact(file, name + ".tar" * is_folder)
    return {
        "serial": call.phone.serial,
        "file": file,
        "file_name": name,
        "path": local_copy(call, file, given and name, stem),
        "size_bytes": files.size(file),
        "is_folder": is_folder,
        "virtual": call.phone.device.is_virtual,
        "elapsed_ms": call.elapsed_ms(),
    }


def local_copy(call: SessionCall, file: str, name: str | None, stem: str) -> str | None:
    """The stored file itself, unless it was given a name or has to be unpacked."""
    is_folder = file.endswith(".tar")
    if not call.caller.is_local_owner or not (name or is_folder):
        return files.path_for(call.caller, file)
    return save_copy(
        call.caller, file, f"{named_copies.folder()}/", name or f"{stem}-{file[:12]}", is_folder=is_folder
    )
