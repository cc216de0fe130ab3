"""The files in a caller's repository. They come with the request, and the caller writes what changes."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Annotated, Any, Literal

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.permissions import Caller
from agentweb.core.schema import Input, Model, Problem, RestOnly, quoted, when_present
from agentweb.core.verdicts import Verdict
from sessions_app.ui.commands.checks import Checked
from traces.store import files
from traces.store.uploads import open_upload

CallersPath = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")]


class WithFiles(Input):
    files: Annotated[dict[str, str] | None, Field(max_length=10_000), RestOnly()] = None
    """The caller's files by their paths, each as an upload's handle. The CLI and the client send them."""

    def sent(self) -> dict[str, str]:
        if self.files is None:
            raise CommandError(
                Code.INVALID_REQUEST,
                "This check needs files from your repository, and the request has no `files`.",
                "Use the CLI, the Python client or `agentweb mcp`, which send them. Over HTTP, upload each "
                "to /api/v1/uploads, and give `files` as {path: handle}.",
            )
        return self.files

    @contextmanager
    def opened(self, caller: Caller, path: str) -> Iterator[IO[bytes]]:
        given = self.sent()[path]
        if files.NAME.fullmatch(given):
            with files.opened(given) as stored:
                yield stored
        else:
            with open_upload(caller, given) as uploaded:
                yield uploaded.file


class ToWrite(Model):
    """A stored file that the caller is to save. `agentweb.client.baselines` reads both its forms."""

    path: str
    file: str

    def line(self) -> str:
        return f"Saved as {quoted(self.path)}: {self.file}"


def joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


class CheckWithFiles(Checked):
    """It has passed until `refuse` is called."""

    status: Literal["done", "error"] = "done"
    passed: bool = True
    to_write: ToWrite | None = when_present("With `update`: what the CLI and the client then save.")

    def lines(self) -> list[str]:
        return super().lines() + ([self.to_write.line()] if self.to_write else [])

    def request_as_kept(self) -> dict[str, Any]:
        """A flow sends all its files with each step, and a handle is of no use later."""
        return {"files": None}

    def refuse(self, error: CommandError) -> None:
        self.status, self.passed, self.error = "error", False, Problem.of(error)
        self.verdict = Verdict.UNDETERMINED if error.code.undetermined else Verdict.FAILED
        self.detail = error.message
