"""A report's folder, which can be moved anywhere: index.html, summary.md, junit.xml and `files/`."""

import base64
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from agentweb.core.errors import CommandError
from agentweb.core.local_files import TransferCode, writing_whole
from traces.report import page
from traces.report.junit import junit
from traces.report.markdown import Address, summary
from traces.report.model import Report

# Gives a stored file's content, or nothing if it is lost.
Fetch = Callable[[str], bytes | None]

_PICTURE = re.compile(r"(?P<stem>[0-9a-f]{16})[0-9a-f]{48}\.(?P<kind>png|jpe?g|webp)")
_OUR_PICTURE = re.compile(r"[0-9a-f]{16}\.(png|jpe?g|webp)")
_DOCUMENTS = ("index.html", "summary.md", "junit.xml")
_OUR_MARK = b'<meta name="generator" content="agentweb">'
# A browser still opens a file of this size at once.
_MOST_EMBEDDED_BYTES = 30 << 20


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._kept: dict[str, str] = {}

    def clear(self) -> None:
        """Removes an earlier report, so that a run which is killed cannot leave that one's verdict behind."""
        index = self.path / "index.html"
        if index.exists() and _OUR_MARK not in index.read_bytes()[:1000]:
            message = f"{index} is not a report of agentweb's, so it was not replaced."
            raise CommandError(TransferCode.CANNOT_WRITE, message, "Give the report a folder of its own.")
        (self.path / "files").mkdir(parents=True, exist_ok=True)
        old = [file for file in (self.path / "files").iterdir() if _OUR_PICTURE.fullmatch(file.name)]
        for file in [*old, *(self.path / name for name in _DOCUMENTS)] if index.exists() else ():
            file.unlink(missing_ok=True)

    def keep(self, name: str, fetch: Fetch) -> None:
        if name not in self._kept and (picture := _PICTURE.fullmatch(name)) and (content := fetch(name)):
            path = f"files/{picture['stem']}.{picture['kind']}"
            self._write(path, content)
            self._kept[name] = path

    def seen_from(self, folder: Path) -> Address:
        """Addresses that are relative to another folder."""
        way = Path(os.path.relpath(self.path, folder))
        return lambda name: (way / self._kept[name]).as_posix() if name in self._kept else None

    def finish(self, report: Report, published_at: str = "") -> None:
        base = quote(published_at.rstrip("/") + "/", safe=":/%@+=,~") if published_at else ""
        published = {name: base + path for name, path in self._kept.items()}
        self._write("files/report.css", page.styles().encode())
        self._write("files/report.js", page.script().encode())
        self._write("index.html", page.page(report, self._kept.get))
        self._write(
            "summary.md", summary(report, published.get, f"{base}index.html").encode(errors="replace")
        )
        self._write("junit.xml", junit(report, self._kept.get))

    def _write(self, name: str, content: bytes) -> None:
        with writing_whole(self.path / name, follow_link=False) as file:
            file.write(content)


def one_file(report: Report, fetch: Fetch) -> bytes:
    """The page with its pictures inside."""
    embedded, room = {}, _MOST_EMBEDDED_BYTES
    for name in report.files():
        if room > 0 and (picture := _PICTURE.fullmatch(name)) and (content := fetch(name)):
            kind = picture["kind"].replace("jpg", "jpeg")
            embedded[name] = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
            room -= len(embedded[name])
    return page.page(report, embedded.get, is_one_file=True)
