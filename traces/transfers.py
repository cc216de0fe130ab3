"""Stored files on their way to a caller."""

import shutil
from typing import Annotated

from pydantic import PrivateAttr

from agentweb.core.calls import Call
from agentweb.core.errors import CommandError
from agentweb.core.local_files import TransferCode, destination, unpack_folder, writing_whole
from agentweb.core.permissions import Caller, Role
from agentweb.core.schema import Input, Output, Positional
from agentweb.core.table import Where, command
from traces import files
from traces.access import require_readable
from traces.uploads import local_path

# A reply of this type holds only a file's name. REST sends the file in its place.
TO_BE_STREAMED = "application/vnd.agentweb.stored"
_LARGEST_IN_A_REPLY = 1 << 20
# A browser must never run what came from a device, so markup is text and anything unknown is a download.
_MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "webp": "image/webp",
    "mp4": "video/mp4",
    "json": "application/json",
    "zip": "application/zip",
    **dict.fromkeys(("xml", "txt", "log", "md", "html"), "text/plain; charset=utf-8"),
}


def media_type_of(name: str) -> str:
    return _MEDIA_TYPES.get(name.rpartition(".")[2], "application/octet-stream")


class DownloadInput(Input):
    file: Annotated[str, Positional()]
    """The `file` field of an earlier reply."""


class Download(Output):
    """The file's bytes."""

    _document: tuple[str, bytes] = PrivateAttr()

    def document(self) -> tuple[str, bytes]:
        return self._document


@command(
    "artifact get",
    "/artifacts/file/{file}",
    method="GET",
    where=Where.WEB,
    role=Role.VIEWER,
    cli_runs="transfer:get",
)
def download(call: Call, args: DownloadInput) -> Download:
    """Write a stored file, such as a screenshot, to standard output."""
    require_readable(call.caller, args.file)
    reply = Download()
    if files.size(args.file) > _LARGEST_IN_A_REPLY:
        reply._document = TO_BE_STREAMED, args.file.encode()
    else:
        reply._document = media_type_of(args.file), files.get(args.file)
    return reply


def save_copy(caller: Caller, file: str, given: str, name: str, *, is_folder: bool = False) -> str:
    """Serves a `SaveAs` field that reached the server. Returns the path that was written."""
    local_path(caller, given)
    try:
        target = destination(given, name)
        with files.opened(file) as content:
            if is_folder:
                unpack_folder(content, target)
            else:
                with writing_whole(target) as copy:
                    shutil.copyfileobj(content, copy)
    except OSError as fault:
        raise CommandError(
            TransferCode.CANNOT_WRITE,
            f"{given[:300]!r} cannot be written: {fault.strerror}.",
            f"The file is kept. Fetch it with `agentweb artifact get {file} > FILE`.",
        ) from None
    return str(target)
