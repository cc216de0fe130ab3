"""The CLI's side of commands about traces, logs and stored files."""

import json
import re
import sys
from pathlib import Path

from agentweb.cli import printing, remote
from agentweb.cli.local import local
from agentweb.client import sending
from agentweb.client.errors import error_text
from agentweb.client.table import Fields, spec_of
from agentweb.core.wording import printable

_ID_OR_LINK = re.compile(r"(tr|b|f|s)-[0-9a-f]{8,10}|https?://.*", re.IGNORECASE)
_FORMAT_BY_SUFFIX = {".html": "html", ".htm": "html", "debug.zip": "bundle", ".zip": "archive"}


def _run(name: str, fields: Fields) -> int:
    given = fields.get("path", "")
    if _ID_OR_LINK.fullmatch(given) and not Path(given[:200]).exists():
        fields["id"] = fields.pop("path")
    return remote.run(name, fields)


@local("trace replay")
def replay(fields: Fields) -> int:
    return _run("trace replay", fields)


@local("trace export")
def export(fields: Fields) -> int:
    wanted = fields.get("output_path", "").lower()
    by_suffix = next(
        (format_ for end, format_ in _FORMAT_BY_SUFFIX.items() if wanted.endswith(end)), "markdown"
    )
    # Only Markdown is of any use on a terminal.
    if fields.setdefault("format", by_suffix).lower() not in ("markdown", "md"):
        fields.setdefault("output_path", ".")
    return _run("trace export", fields)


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
    from agentweb.client.transfer import download

    download(fields["file"], sys.stdout.buffer, fields["file"])
    sys.stdout.buffer.flush()
    return 0
