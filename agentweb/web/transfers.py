"""Files in requests: a chunk on its way in, a path of the caller's, and a large file on its way out."""

import re
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from agentweb.core.database import in_slow_thread
from agentweb.core.dispatch import new_diagnostic_id
from agentweb.core.errors import CommandError
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.local_files import TransferCode
from agentweb.core.permissions import Role, caller_of
from agentweb.core.replies import Reply, explain
from agentweb.core.schema import Done, ErrorReply
from agentweb.core.table import Command
from agentweb.web.refusals import refuse, to_response
from traces.store import files, uploads
from traces.store.downloads import media_type_of

# The server puts the connection in the scope of a request that came over the Unix socket.
CLIENT_SOCKET = "agentweb.client_socket"

_BLOCK = 256 * 1024
_RANGE = re.compile(r"bytes=(\d{1,15})-(\d{1,15})?")


def anchor_paths(request: ASGIRequest, command: Command, fields: Any) -> None:
    """android-emu-agent's CLI sends relative paths as they were typed. Linux can tell where that was."""
    client = request.scope.get(CLIENT_SOCKET)
    if client is None or not isinstance(fields, dict) or not caller_of(request.scope).is_local_owner:
        return
    for name, field in command.input_type.model_fields.items():
        given = fields.get(name)
        is_path = isinstance(given, str) and given and not given.startswith(("/", "~", "upload:"))
        if is_path and any(isinstance(marker, Upload | SaveAs) for marker in field.metadata):
            with suppress(AttributeError, OSError):
                pid, _, _ = struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
                fields[name] = f"{Path(f'/proc/{pid}/cwd').readlink()}/{given}"


class ChunkStored(Done):
    upload: str
    """The handle of the file so far. Send it as `after` with the next chunk, or in a command's field."""
    size: int


async def upload(request: ASGIRequest, name: str = "", after: str = "") -> HttpResponse:
    """Send a file's first chunk with `name`, and each further one with `after`. The body is its bytes."""
    try:
        caller_of(request.scope).require(Role.OPERATOR, to="upload")
        handle, size = await in_slow_thread(partial(uploads.add_chunk, request.body, name=name, after=after))
    except CommandError as refusal:
        return refuse(request, refusal)
    except DatabaseError as fault:
        diagnostic_id = new_diagnostic_id()
        return to_response(Reply.of(ErrorReply.of(explain(fault, diagnostic_id)), diagnostic_id))
    except OSError as fault:
        message = f"The server cannot store the upload: {fault.strerror}."
        return refuse(request, CommandError(TransferCode.CANNOT_WRITE, message, "Free some of its disk."))
    return to_response(Reply.of(ChunkStored(upload=handle, size=size), new_diagnostic_id()))


async def stream(request: ASGIRequest, reply: Reply) -> HttpResponseBase:
    """The file that a reply names, or the range of it that a video player asks for."""
    name = reply.body.decode()
    size = await in_slow_thread(files.size, name)
    headers = reply.headers() | {"content-type": media_type_of(name), "accept-ranges": "bytes"}
    start, end = 0, size
    wanted = _RANGE.fullmatch(request.headers.get("range", ""))
    if wanted and int(wanted[1]) < (wanted_end := min(size, int(wanted[2] or size) + 1)):
        start, end = int(wanted[1]), wanted_end
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
    headers["content-length"] = str(end - start)
    status = 206 if "content-range" in headers else 200
    return StreamingHttpResponse(_blocks(name, start, end), status=status, headers=headers)


async def _blocks(name: str, start: int, end: int) -> AsyncIterator[bytes]:
    with ExitStack() as stack:
        file = await in_slow_thread(stack.enter_context, files.opened(name))
        await in_slow_thread(file.seek, start)
        for position in range(start, end, _BLOCK):
            yield await in_slow_thread(file.read, min(_BLOCK, end - position))
