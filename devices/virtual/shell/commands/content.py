"""`content`, for the media library alone."""

import mimetypes
import re

from ..call import Call, Unsupported, command

_STORAGE = "/storage/emulated/0"
_COLLECTIONS = {"image": "images/media", "video": "video/media", "audio": "audio/media"}
_BY_PATH = re.compile(r"_data='((?:[^']|'')*)'")


@command("content call")
def call_provider(call: Call) -> None:
    options, _ = call.options("", "uri=", "method=", "arg=")
    if not options.get("uri", "").startswith("content://media") or options.get("method") != "scan_file":
        raise Unsupported("Error while accessing provider")
    android, uri = call.android, "null"
    with android.lock:
        path = android.files.resolve(options.get("arg", ""))
        if path.startswith("/sdcard/") and android.files.find(path):
            kind = (mimetypes.guess_type(path)[0] or "").partition("/")[0]
            number = android.media.setdefault(path.replace("/sdcard", _STORAGE, 1), len(android.media) + 1)
            uri = f"content://media/external_primary/{_COLLECTIONS.get(kind, 'file')}/{number}"
    call.print(f"Result: Bundle[{{android.intent.extra.STREAM={uri}}}]")


@command("content query")
def query(call: Call) -> None:
    options, _ = call.options("", "uri=", "projection=", "where=")
    wanted = _BY_PATH.fullmatch(options.get("where", ""))
    if not wanted or (options.get("uri"), options.get("projection")) != (
        "content://media/external/file",
        "_id",
    ):
        raise Unsupported("Error while accessing provider")
    number = call.android.media.get(wanted[1].replace("''", "'"))
    call.print(f"Row: 0 _id={number}" if number else "No result found.")
