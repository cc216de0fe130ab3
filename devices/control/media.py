"""Android's media library, from which galleries and pickers take their lists."""

import mimetypes
from urllib.parse import quote

from agentweb.core.errors import Code, CommandError
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.fleet.calls import DeviceCall

# The library knows a file by this path, and not by /sdcard.
_STORAGE = "/storage/emulated/0"
_FOLDERS = {"image": "Pictures", "video": "Movies", "audio": "Music"}
_SCANS_S = 10.0
# Python knows these only from 3.13.
mimetypes.add_type("image/webp", ".webp")
mimetypes.add_type("video/x-matroska", ".mkv")


def folder_for(name: str) -> str:
    kind = (mimetypes.guess_type(f"/{name}")[0] or "").partition("/")[0]
    if kind not in _FOLDERS:
        message = f"{name[:100]!r} is not a picture, a video or a sound, by its name."
        raise CommandError(Code.INVALID_REQUEST, message, "Copy other files with `agentweb file push`.")
    return f"{_STORAGE}/{_FOLDERS[kind]}/"


def scan(call: DeviceCall, path: str) -> None:
    """Returns once the library lists the file."""
    if (call.phone.device.sdk or 30) >= 30:
        request = ["content", "call", "--uri", "content://media", "--method", "scan_file", "--arg", path]
    else:
        action = "android.intent.action.MEDIA_SCANNER_SCAN_FILE"
        request = ["am", "broadcast", "-a", action, "-d", f"file://{quote(path)}"]
    printed = call.send_shell(shell_line(*request)).output
    where = "_data='{}'".format(path.replace("'", "''"))
    query = [
        "content",
        "query",
        "--uri",
        "content://media/external/file",
        "--projection",
        "_id",
        "--where",
        where,
    ]
    if not any(call.shell(shell_line(*query)).output.startswith("Row:") for _ in call.polls(_SCANS_S)):
        raise CommandError(
            Code.ACTION_FAILED,
            f"The file was copied, but the media library does not list it. It said {what_it_said(printed)}.",
            "Unlock the device, and check that the file is not damaged.",
        )
