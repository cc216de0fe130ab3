"""The CLI's side of commands about traces, logs and stored files."""

import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from agentweb.cli import printing, remote
from agentweb.cli.local import local
from agentweb.client import sending, transfer
from agentweb.client.errors import error_text
from agentweb.client.table import Fields, spec_of
from agentweb.core.local_files import expanded, explaining_write_errors, writing_whole
from agentweb.core.wording import printable

_ID_OR_LINK = re.compile(r"(tr|b|f|s)-[0-9a-f]{8,10}|https?://.*", re.IGNORECASE)
_PICTURE_LINK = re.compile(
    r"^(?P<caption>!\[[\w ]+\])\(\S+/(?P<file>[0-9a-f]{64}\.(?P<kind>png|jpg))\)$", re.MULTILINE
)
_FORMAT_BY_SUFFIX = {".html": "html", ".htm": "html", "debug.zip": "bundle", ".zip": "archive", ".har": "har"}


def _with_id(fields: Fields) -> Fields:
    given = fields.get("path", "")
    if _ID_OR_LINK.fullmatch(given) and not Path(given[:200]).exists():
        fields["id"] = fields.pop("path")
    return fields


@local("trace replay")
def replay(fields: Fields) -> int:
    return remote.run("trace replay", _with_id(fields))


@local("trace export")
def export(fields: Fields) -> int:
    fields = _with_id(fields)
    wanted = fields.get("output_path", "").lower()
    by_suffix = next(
        (format_ for end, format_ in _FORMAT_BY_SUFFIX.items() if wanted.endswith(end)), "markdown"
    )
    # Only Markdown is of any use on a terminal.
    if fields.setdefault("format", by_suffix).lower() not in ("markdown", "md"):
        fields.setdefault("output_path", ".")
    elif "output_path" in fields:
        return _save_markdown(fields)
    if fields["format"].lower() == "report":
        return _save_report(fields)
    return remote.run("trace export", fields)


def _export(fields: Fields) -> tuple[dict[str, Any], int]:
    spec = spec_of("trace export")
    request = {name: value for name, value in fields.items() if name not in ("output_path", "pull")}
    response = sending.send(spec, remote.request_of(spec, request))
    return response.json(), response.exit_code


def _save_markdown(fields: Fields) -> int:
    """Its pictures go in a folder beside it, so that it outlives the server."""
    reply, exit_code = _export(fields)
    lines = transfer.save_reply(reply, fields["output_path"], "output_path")
    if "markdown" in reply and (path := Path(reply["output_path"])).is_file():

        def saved(link: re.Match[str]) -> str:
            name = f"{path.stem}-files/{link['file'][:16]}.{link['kind']}"
            transfer.save(link["file"], str(path.parent / name), name)
            return f"{link['caption']}({quote(name)})"

        reply["markdown"] = _PICTURE_LINK.sub(saved, reply["markdown"])
        with explaining_write_errors(path, "Export it to another place."), writing_whole(path) as file:
            file.write(reply["markdown"].encode(errors="replace"))
    return printing.write_result(fields, reply, "\n".join(lines), exit_code)


def _save_report(fields: Fields) -> int:
    """A folder that was named is the report's own, as with `task test --report`."""
    from traces.report.folder import Folder

    reply, exit_code = _export(fields)
    place = fields["output_path"]
    if "file" in reply and place != ".":
        folder = expanded(place).absolute()
        with explaining_write_errors(place, "Export it to another place."):
            Folder(folder).clear()
        place, reply["file_name"] = f"{folder.parent}/", folder.name
    lines = transfer.save_reply(reply, place, "output_path")
    return printing.write_result(fields, reply, "\n".join(lines), exit_code)


@local("artifact logs")
def logs(fields: Fields) -> int:
    if not fields.get("follow"):
        return remote.run("artifact logs", fields)
    spec = spec_of("artifact logs")
    request = {name: value for name, value in fields.items() if name not in ("json", "pull", "output")}
    sending.use_android_serial(spec, request)
    while True:
        response = sending.send(spec, request)
        reply = response.json()
        if error := reply.get("error"):
            return printing.write_result(fields, reply, error_text(error), response.exit_code)
        request["cursor"] = reply["cursor"]
        for line in reply["output"].split("\n") if reply["output"] else ():
            # An app must not be able to send a terminal its control codes.
            plain = printable(line, keeping="\t")
            printing.write_plain(f"{json.dumps({'line': line}) if fields.get('json') else plain}\n")


@local("artifact get")
def get(fields: Fields) -> int:
    transfer.download(fields["file"], sys.stdout.buffer, fields["file"])
    sys.stdout.buffer.flush()
    return 0
