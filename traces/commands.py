"""Commands about stored files."""

import mimetypes
from typing import Annotated

from pydantic import PrivateAttr

from agentweb.core.calls import Call
from agentweb.core.permissions import Role
from agentweb.core.schema import Input, Output, Positional
from agentweb.core.table import Where, command
from traces import files


class DownloadInput(Input):
    file: Annotated[str, Positional()]
    """The `file` field of an earlier reply."""


class Download(Output):
    """The file's bytes."""

    _media_type: str = PrivateAttr()
    _content: bytes = PrivateAttr()

    def document(self) -> tuple[str, bytes]:
        return self._media_type, self._content


@command("artifact get", "/artifacts/file/{file}", method="GET", where=Where.WEB, role=Role.VIEWER)
def download(call: Call, args: DownloadInput) -> Download:
    """Write a stored file, such as a screenshot, to standard output."""
    reply = Download()
    reply._content = files.get(args.file)
    # A browser must never run what a device put in a tree.
    is_markup = args.file.endswith(".xml")
    reply._media_type = "text/plain" if is_markup else mimetypes.guess_type(args.file)[0] or "text/plain"
    return reply
