"""The `sync:` service, behind `adb push` and `adb pull`."""

import struct

from ..system.android import Android
from ..system.files import Entry, FileSystem
from .transport import Stream

REQUEST = struct.Struct("<4sI")
CHUNK = 64 * 1024
LONGEST_PATH = 1024


def serve_sync(android: Android, stream: Stream) -> None:
    while True:
        verb, length = REQUEST.unpack(stream.incoming.read_exactly(REQUEST.size))
        if verb == b"QUIT":
            return
        if verb not in _HANDLERS or length > LONGEST_PATH:
            stream.send(_packet(b"FAIL", b"path too long" if verb in _HANDLERS else b"unknown command"))
            return
        path = stream.incoming.read_exactly(length).decode(errors="replace")
        try:
            stream.send(_HANDLERS[verb](android.files.seen_by(android.adbd_uid), stream, path))
        except OSError as error:
            action = "couldn't create file" if verb == b"SEND" else "open failed"
            stream.send(_packet(b"FAIL", f"{action}: {error.strerror}".encode()))
            return


def _packet(verb: bytes, data: bytes) -> bytes:
    return REQUEST.pack(verb, len(data)) + data


def _facts(entry: Entry) -> bytes:
    return struct.pack("<3I", entry.mode, entry.size, entry.modified)


def _stat(files: FileSystem, _stream: Stream, path: str) -> bytes:
    try:
        return b"STAT" + _facts(files.stat(path))
    except OSError:
        return b"STAT" + bytes(12)


def _list(files: FileSystem, _stream: Stream, path: str) -> bytes:
    try:
        children = files.children(path)
    except OSError:
        children = {}
    entries = (
        b"DENT" + _facts(entry) + struct.pack("<I", len(name.encode())) + name.encode()
        for name, entry in children.items()
    )
    return b"".join(entries) + b"DONE" + bytes(16)


def _receive_file(files: FileSystem, stream: Stream, path_and_mode: str) -> bytes:
    path, _, mode = path_and_mode.rpartition(",")
    chunks = []
    while True:
        verb, value = REQUEST.unpack(stream.incoming.read_exactly(REQUEST.size))
        if verb != b"DATA":
            break
        chunks.append(stream.incoming.read_exactly(value))
    files.make_directories(path.rpartition("/")[0])
    files.write(path, b"".join(chunks), int(mode) if mode.isdecimal() else 0o644, modified=value)
    return _packet(b"OKAY", b"")


def _send_file(files: FileSystem, _stream: Stream, path: str) -> bytes:
    data = files.read(path)
    chunks = (_packet(b"DATA", data[start : start + CHUNK]) for start in range(0, len(data), CHUNK))
    return b"".join(chunks) + _packet(b"DONE", b"")


_HANDLERS = {b"STAT": _stat, b"LIST": _list, b"SEND": _receive_file, b"RECV": _send_file}
