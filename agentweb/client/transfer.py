"""Carries files between the caller's disk and the server."""

import atexit
import os
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlencode

from agentweb.client.connection import NoAnswerError, Response, Sink
from agentweb.client.endpoint import Endpoint, open_folders
from agentweb.client.errors import error_text, notices
from agentweb.client.progress import Progress
from agentweb.core.errors import Code, CommandError
from agentweb.core.folders import require_within
from agentweb.core.local_files import (
    MAX_FILE_BYTES,
    destination,
    explaining_write_errors,
    is_as_given,
    pack_folder,
    unpack_folder,
    unreadable,
    writing_whole,
)
from agentweb.server_info import home_path

_CHUNK_BYTES = 2 << 20
_STALL_S = 120


@cache
def _own_endpoint() -> Endpoint:
    """The endpoint of the CLI and of MCP. A `Client` passes its own."""
    endpoint = Endpoint()
    atexit.register(endpoint.close)
    return endpoint


def upload(given: str, takes_folders: bool = False, endpoint: Endpoint | None = None) -> str:
    endpoint = endpoint or _own_endpoint()
    if given.startswith("upload:"):
        return given
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (links keep their names)
    require_within(path, open_folders, home_path(), to_write=False)
    try:
        with ExitStack() as stack:
            is_folder = bool(given) and takes_folders and path.is_dir()
            source: IO[bytes] = (
                stack.enter_context(tempfile.TemporaryFile())
                if is_folder
                else stack.enter_context(path.open("rb"))
            )
            # /dev/stdin is another file for the server, and JSON cannot carry a name that is not UTF-8.
            can_be_named = not str(path).startswith(("/dev/", "/proc/")) and str(path).isprintable()
            if can_be_named and (is_folder or path.is_file()) and endpoint.reads_our_disk():
                return str(path)
            if is_folder:
                pack_folder(path, source)
                source.seek(0)
            return _send_chunks(endpoint, source, path.name + "/" * is_folder)
    except OSError as fault:
        hint = f"Check the path. A relative one starts at {Path.cwd()}."
        raise unreadable(repr(given), fault, hint) from None


def _send_chunks(endpoint: Endpoint, source: IO[bytes], name: str) -> str:
    size = os.fstat(source.fileno()).st_size
    if size > MAX_FILE_BYTES:
        raise CommandError(Code.TOO_LARGE, f"{name!r} is over {MAX_FILE_BYTES >> 30} GiB.", "Split it.")
    query = {"name": name}
    with Progress(name, size) as progress:
        while (chunk := source.read(_CHUNK_BYTES)) or "name" in query:
            path = f"/uploads?{urlencode(query, errors='replace')}"
            query = {"after": _exchange(endpoint, "POST", path, chunk).json()["upload"]}
            progress.advance(len(chunk))
    return query["after"]


def download(file: str, sink: IO[bytes], label: str, endpoint: Endpoint | None = None) -> None:
    with Progress(label, None) as progress:

        def write(block: bytes, total: int | None) -> None:
            sink.write(block)
            progress.total = total
            progress.advance(len(block))

        path = f"/artifacts/file/{quote(file, safe='', errors='replace')}"
        _exchange(endpoint or _own_endpoint(), "GET", path, b"", write)


def _exchange(endpoint: Endpoint, method: str, path: str, body: bytes, sink: Sink | None = None) -> Response:
    headers = {"Content-Type": "application/octet-stream"}
    try:
        response = endpoint.borrow().request(method, path, body, _STALL_S, headers, sink)
    except NoAnswerError as fault:
        raise CommandError(
            fault.code, "The transfer was cut off before its end.", fault.remediation
        ) from None
    if response.exit_code:
        raise response.error()
    return response


def save(
    file: str,
    given: str,
    name: str,
    *,
    is_folder: bool = False,
    follow_link: bool = False,
    endpoint: Endpoint | None = None,
) -> Path:
    """Downloads a stored file to `given`, or into it as `name` if that is a folder.

    `follow_link` is for a path that the user gave, as opposed to one from a flow or a reply.
    """
    hint = f"The file is kept. Fetch it with `agentweb artifact get {file} > FILE`."
    with explaining_write_errors(given, hint):
        require_within(target := destination(given, name), open_folders, home_path())
        follow_link &= is_as_given(target, given)
        with (
            tempfile.TemporaryFile() if is_folder else writing_whole(target, follow_link=follow_link) as sink
        ):
            download(file, sink, target.name, endpoint)
            if is_folder:
                sink.seek(0)
                unpack_folder(sink, target)
    return target


def save_reply(
    reply: dict[str, Any], given: str, saves_as: str | None = None, endpoint: Endpoint | None = None
) -> list[str]:
    """Saves a reply's `file`, notes in the reply where that went, and returns it as text."""
    lines = []
    if file := reply.get("file"):
        stem, _, extension = file.partition(".")
        name = reply.get("file_name") or f"{reply.get('session_id') or 'screen'}-{stem[:12]}.{extension}"
        try:
            target = save(
                file, given, name, is_folder=bool(reply.get("is_folder")), follow_link=True, endpoint=endpoint
            )
        except CommandError as fault:
            # The error takes the reply's place, and a crash is told only once.
            fault.message = "\n".join([fault.message, *notices(reply)])
            raise
        reply["pulled_path"] = str(target)
        if saves_as:
            reply[saves_as] = str(target)
        if reply.get("file_name"):
            # What a script for android-emu-agent reads. The stored copy has no name, and may be an archive.
            reply["path"] = str(target)
        lines.append(f"✓ Pulled -> {target}")
        if picture := reply.get("screenshot_file"):
            beside = save(
                picture, str(target.with_name(f"{target.stem}-refs.png")), picture, endpoint=endpoint
            )
            reply["pulled_screenshot_path"] = str(beside)
            lines.append(f"Picture: {beside}")
        if instructions := reply.get("instructions"):
            lines.append(instructions)
    if error := reply.get("error"):
        lines.append(error_text(error))
    lines = lines or ["✓ Done, with no file to save"]
    lines += notices(reply)
    lines += [f"See {reply['url']}"] if reply.get("url") else []
    return lines
