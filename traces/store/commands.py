"""`artifact get`."""

from typing import Annotated

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Document, Input, Positional
from agentweb.core.table import Where, command
from traces.store import files
from traces.store.access import require_readable
from traces.store.downloads import TO_BE_STREAMED, media_type_of

_LARGEST_IN_A_REPLY = 1 << 20


class DownloadInput(Input):
    file: Annotated[str, Positional()]
    """The `file` field of an earlier reply."""


class Download(Document):
    """The file's bytes."""


@command(
    "artifact get",
    "/artifacts/file/{file}",
    method="GET",
    where=Where.WEB,
    role=Role.VIEWER,
    client={"is_download": True},
)
def download(call: Call, args: DownloadInput) -> Download:
    """Write a stored file, such as a screenshot, to standard output."""
    require_readable(call.caller, args.file)
    if files.size(args.file) > _LARGEST_IN_A_REPLY:
        return Download.of(TO_BE_STREAMED, args.file.encode())
    return Download.of(media_type_of(args.file), files.get(args.file))
