"""A team's server shares no disk with a test. This carries the files that one names, as clients do."""

import io
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from agentweb.core.local_files import destination, pack_folder, unpack_folder
from tests.support.server import SPECS

_CHUNK_BYTES = 2 << 20


def carrying_files(server):
    """From now on its `call` uploads and saves absolute paths, and a reply's `path` is a downloaded copy."""
    plain_call = server.call

    def call(command, **fields):
        spec = SPECS[command]
        for field in spec.get("uploads", {}).keys() & fields.keys():
            given = fields[field]
            fields[field] = [upload(each) for each in given] if isinstance(given, list) else upload(given)
        wanted = fields.pop(spec["saves_as"]) if _is_path(fields.get(spec.get("saves_as"))) else None
        export_to = fields.pop("export_path", None)
        answer = plain_call(command, **fields)
        if answer.headers["content-type"] == "application/json" and command != "artifact get":
            answer.json = reply = _Reply(answer.json, download)
            if wanted and reply.get("file"):
                reply["path"] = reply[spec["saves_as"]] = download(reply, "file", wanted)
            if export_to and reply.get("file"):
                export = plain_call("evidence export", id=reply["evidence_id"]).json
                reply["export_path"] = download(export, "file", export_to)
        return answer

    def upload(given):
        if not (_is_path(given) and ((path := Path(given)).is_file() or path.is_dir())):
            return given
        content = io.BytesIO(b"" if path.is_dir() else path.read_bytes())
        if path.is_dir():
            pack_folder(path, content)
            content.seek(0)
        query = {"name": path.name + "/" * path.is_dir()}
        while (chunk := content.read(_CHUNK_BYTES)) or "name" in query:
            query = {"after": server.request("POST", f"/api/v1/uploads?{urlencode(query)}", chunk)["upload"]}
        return query["after"]

    def download(reply, field, wanted=None):
        content = plain_call("artifact get", file=reply[field]).body
        name = reply.get("file_name", reply[field]) if field == "file" else reply[field]
        target = destination(wanted or tempfile.mkdtemp(dir=server.home.parent), name)
        if field == "file" and reply.get("is_folder"):
            unpack_folder(io.BytesIO(content), target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        return str(target)

    server.call = call
    return server


def _is_path(value):
    return isinstance(value, str) and value.startswith("/") and "\0" not in value


class _Reply(dict):
    """Fetches a file only when its path is asked for."""

    def __init__(self, fields, download):
        super().__init__(fields)
        self._download = download

    def __missing__(self, field):
        stored = field.removesuffix("path") + "file"
        if not (field.endswith("path") and self.get(stored)):
            raise KeyError(field)
        self[field] = self._download(self, stored)
        return self[field]
