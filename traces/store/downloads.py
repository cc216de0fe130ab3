"""Stored files on their way to a caller."""

import shutil

from django.conf import settings

from agentweb.core.folders import require_within
from agentweb.core.local_files import (
    destination,
    explaining_write_errors,
    is_as_given,
    unpack_folder,
    writing_whole,
)
from agentweb.core.permissions import Caller
from traces.store import files
from traces.store.uploads import local_path

# A reply of this type holds only a file's name. REST sends the file in its place.
TO_BE_STREAMED = "application/vnd.agentweb.stored"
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

EVERY_MEDIA_TYPE = ("application/octet-stream", *(kind.partition(";")[0] for kind in _MEDIA_TYPES.values()))


def media_type_of(name: str) -> str:
    return _MEDIA_TYPES.get(name.rpartition(".")[2], "application/octet-stream")


def save_copy(caller: Caller, file: str, given: str, name: str, *, is_folder: bool = False) -> str:
    """Serves a `SaveAs` field that reached the server. Returns the path that was written."""
    local_path(caller, given)
    hint = f"The file is kept. Fetch it with `agentweb artifact get {file} > FILE`."
    with explaining_write_errors(repr(given[:300]), hint):
        require_within(target := destination(given, name), caller.folders, settings.HOME)
        with files.opened(file) as content:
            if is_folder:
                unpack_folder(content, target)
            else:
                with writing_whole(target, follow_link=is_as_given(target, given)) as copy:
                    shutil.copyfileobj(content, copy)
    return str(target)
