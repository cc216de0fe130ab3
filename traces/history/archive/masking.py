"""Masks an archive before it is stored. It may come from where this server's secrets were not known."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from agentweb.core.errors import CommandError
from devices.fleet.phone import Observation
from devices.logcat.log_tail import is_from_automation
from traces.history.archive.reading import Archive
from traces.masking import Masker
from traces.masking.everywhere import EveryWorker
from traces.models import Bundle, Step
from traces.recording import frames
from traces.store import files

_ROWS_AT_ONCE = 500
# The columns of a tree, its windows and its picture.
_SCREENS = {
    Step: [[f"{side}_{part}_file" for part in ("dump", "windows", "frame")] for side in ("before", "after")],
    Bundle: [["dump_file", "windows_file", "picture_file"]],
}


def mask_archive(archive: Archive) -> set[str]:
    """Changes it in place. Returns the workers that did not answer."""
    workers = EveryWorker()
    masked_files = _MaskedFiles(workers, archive.read)
    for row in archive.rows:
        masked_files.put_into(row)
    archive.read = masked_files.read

    texts: list[tuple[object, str]] = [(archive.trace, "label")]
    texts += [(step, name) for step in archive.steps for name in ("request", "reply", "headline")]
    texts += [(bundle, name) for bundle in archive.bundles for name in ("title", "crashes", "missing")]
    if review := archive.review:
        texts += [(each, "text") for each in review.comments]
        texts += [(review.failure, "title")] if review.failure else []
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        places = texts[start : start + _ROWS_AT_ONCE]
        values = workers.mask(partial(Masker.mask_json, value=[getattr(*place) for place in places]))
        for (owner, name), value in zip(places, values, strict=True):
            setattr(owner, name, value)
    return workers.silent


class _MaskedFiles:
    """A file that masking changes is stored under a new name, and no row keeps the old one."""

    def __init__(self, workers: EveryWorker, read: Callable[[str], bytes]) -> None:
        self._workers, self._read_original = workers, read
        self._names: dict[str, str] = {"": ""}
        self._made: set[str] = set()

    def read(self, name: str) -> bytes:
        return files.get(name) if name in self._made else self._read_original(name)

    def put_into(self, row: Step | Bundle) -> None:
        for columns in _SCREENS[type(row)]:
            dump, windows, picture = (getattr(row, column) for column in columns)
            masked = self._tree(dump, windows)
            masked.append(self._picture(picture, dump, windows) if picture and masked[0] != dump else picture)
            for column, name in zip(columns, masked, strict=True):
                setattr(row, column, name)
        row.log_file = self._text(row.log_file, _mask_log)
        if isinstance(row, Step):
            row.origins = {
                key: [*self._tree(*origin[:2]), *origin[2:]] for key, origin in row.origins.items()
            }

    def _tree(self, dump: str, windows: str) -> list[str]:
        return [self._text(dump, Masker.mask_dump), self._text(windows, Masker.mask_window_text)]

    def _text(self, name: str, mask: Callable[[Masker, str], str]) -> str:
        if name not in self._names:
            text = self._decoded(name)
            masked = self._workers.mask(lambda masker: mask(masker, text))
            self._names[name] = name if masked == text else self._store(masked.encode(), name)
        return self._names[name]

    def _picture(self, name: str, dump: str, windows: str) -> str:
        """Empty if its tree cannot say where the secret is."""
        with suppress(CommandError):
            screens = [Observation.of(self._decoded(dump), self._decoded(windows)).screen]
            picture = self._read_original(name)
            if masked := self._workers.mask(lambda masker: frames.blacked_out(picture, screens, masker)):
                return self._store(masked, name)
        return ""

    def _decoded(self, name: str) -> str:
        return self._read_original(name).decode(errors="replace") if name else ""

    def _store(self, content: bytes, like: str) -> str:
        self._made.add(name := files.put(content, like.partition(".")[2]))
        return name


def _mask_log(masker: Masker, log: str) -> str:
    return "\n".join(masker.mask_log_line(line) for line in log.split("\n") if not is_from_automation(line))
