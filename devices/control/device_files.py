"""A device's files, with the rights of the shell, of root or of an app. Nothing here needs the lane."""

import io
import posixpath
import secrets
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import MAX_FILE_BYTES, MAX_FOLDER_ENTRIES, TransferCode, unsafe_archive
from agentweb.core.schema import quoted
from devices.adb import sync
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import Progress, shell_line, unwatched
from devices.adb.privileges import SHELL, Access
from devices.fleet.calls import DeviceCall
from devices.parsers.file_facts import FileFacts, parse_file_facts, stat_format

STAGING = "/data/local/tmp"
# adb's file service takes 1024 bytes, which must also hold a temporary name and the mode.
_MAX_PATH_BYTES = 960
_CLEAN_UP_S = 3.0


def device_path(given: str, base: str = "") -> str:
    """Absolute and normalised. Without `base`, a relative path is refused."""
    if not given or "\0" in given or len(given.encode(errors="replace")) > _MAX_PATH_BYTES:
        problem = f"is empty, holds a NUL, or is over {_MAX_PATH_BYTES} bytes"
    elif not given.startswith("/") and not base:
        problem = "is not absolute"
    else:
        return posixpath.normpath("/" + posixpath.join(base, given).lstrip("/"))
    raise CommandError(
        DeviceCode.INVALID_PATH,
        f"The path {given[:80]!r} {problem}.",
        "Give one such as /sdcard/Download/a.txt.",
    )


@dataclass
class Pulled:
    is_folder: bool
    size_bytes: int = 0
    count: int = 0
    # Links, sockets and the like, which a folder's archive leaves out.
    skipped: list[str] = field(default_factory=list)
    # Files whose size changed while they were read.
    changing: list[str] = field(default_factory=list)


class DeviceFiles:
    def __init__(self, call: DeviceCall, access: Access = SHELL) -> None:
        self._call = call
        self._link = call.phone.link
        self.access = access

    def stat(self, path: str) -> FileFacts:
        """Of what a link leads to."""
        found, complaints = self._facts("stat", "-L", "-c", None, path)
        if not found:
            raise self._explain(path, "\n".join(complaints))
        return found[0]

    def stat_if_there(self, path: str) -> FileFacts | None:
        try:
            return self.stat(path)
        except CommandError as fault:
            if fault.code is not Code.FILE_NOT_FOUND:
                raise
            return None

    def find(self, path: str, *tests: str | int) -> tuple[list[FileFacts], list[str]]:
        """What passes `find`'s tests, and its complaints about parts that it could not read."""
        found, complaints = self._facts("find", "-H", path, *tests, "-exec", "stat", "-c", None, "{}", "+")
        about_the_top = any(f"{path}: " in line or f"'{path}': " in line for line in complaints)
        if complaints and not found and (about_the_top or not any(path in line for line in complaints)):
            raise self._explain(path, "\n".join(complaints))
        return sorted(found, key=lambda facts: facts.path), complaints

    def pull(self, path: str, sink: IO[bytes], progress: Progress = unwatched) -> Pulled:
        """Writes a file's bytes, or a tar archive of what a folder holds, to a seekable file."""
        facts = self.stat(path)
        pulled = Pulled(is_folder=facts.kind == "dir")
        if facts.kind == "file":
            self._pull_file(facts, sink, pulled, progress)
        elif facts.kind == "dir":
            self._pull_folder(path, sink, pulled, progress)
        else:
            message = f"{quoted(path)} is a {facts.type_raw}, which cannot be copied."
            raise CommandError(DeviceCode.INVALID_PATH, message, "Name a file or a folder.")
        return pulled

    def _pull_folder(self, path: str, sink: IO[bytes], pulled: Pulled, progress: Progress) -> None:
        found, complaints = self.find(path, "-mindepth", 1)
        if complaints:
            raise self._explain(path, complaints[0])
        if len(found) > MAX_FOLDER_ENTRIES or sum(facts.size_bytes for facts in found) > MAX_FILE_BYTES:
            raise _too_large(path)
        with tarfile.open(fileobj=sink, mode="w") as tar:
            for facts in found:
                member = tarfile.TarInfo(facts.path.removeprefix(f"{path.rstrip('/')}/"))
                member.mtime, member.mode = max(0, facts.mtime_epoch), 0o644
                if member.name.startswith("/") or ".." in member.name.split("/"):
                    raise unsafe_archive(f"the device lists {quoted(facts.path[:100])}, which is outside it")
                if facts.kind == "dir":
                    member.type, member.mode = tarfile.DIRTYPE, 0o755
                    tar.addfile(member)
                elif facts.kind == "file":
                    with tempfile.SpooledTemporaryFile(1 << 20) as content:
                        member.size = self._pull_file(facts, content, pulled, progress)
                        content.seek(0)
                        tar.addfile(member, content)
                else:
                    pulled.skipped.append(facts.path)

    def _pull_file(self, facts: FileFacts, sink: IO[bytes], pulled: Pulled, progress: Progress) -> int:
        def moved(done: int) -> None:
            if max(facts.size_bytes, pulled.size_bytes + done) > MAX_FILE_BYTES:
                raise _too_large(facts.path)
            progress(pulled.size_bytes + done)

        moved(0)
        try:
            if self.access.is_adbds_own:
                size = sync.pull(self._link, facts.path, sink, self._call.deadline, moved)
            else:
                size = self._cat(facts.path, sink, moved)
        except sync.SyncRefusedError as refusal:
            raise self._explain(facts.path, str(refusal)) from None
        # The kernel's own files claim to be empty, or one page long.
        if size != facts.size_bytes and not facts.path.startswith(("/proc/", "/sys/")):
            pulled.changing.append(facts.path)
        pulled.size_bytes += size
        pulled.count += 1
        return size

    def _cat(self, path: str, sink: IO[bytes], progress: Progress) -> int:
        # The stream has no status, so a mark at its end says that it is whole.
        mark = secrets.token_hex(8)
        script = f"{shell_line('cat', path)} && printf {mark}"
        # Given a terminal, a root manager's `su` turns each LF into CRLF. The pipe hides it.
        line = f"{self.access.line(script)} </dev/null 2>&1 | cat"
        size = self._link.copy_output(line, sink, self._call.deadline, progress)
        sink.seek(-min(size, 300), io.SEEK_CUR)
        ending = sink.read()
        if not ending.endswith(mark.encode()):
            self._link.require_online()
            # What comes before the complaint is the file's content, which must not reach a message.
            _, cat, complaint = ending.decode(errors="replace").rpartition("cat: ")
            raise self._explain(path, complaint if cat else "the stream ended early")
        sink.truncate(sink.seek(-len(mark), io.SEEK_END))
        return size - len(mark)

    def push(
        self, source: IO[bytes], path: str, owner: int | None = None, progress: Progress = unwatched
    ) -> int:
        """The file takes its name only once it is whole. Root gives it, and new folders, to `owner`."""
        name = f".agentweb-{secrets.token_hex(6)}.part"
        partial = posixpath.join(posixpath.dirname(path), name)
        staged = partial if self.access.is_adbds_own and owner is None else f"{STAGING}/{name}"
        self._call.inputs_sent += 1
        with self._removed_on_failure(staged, partial):
            try:
                mode = 0o644 if staged == partial else 0o600
                size = sync.push(self._link, source, staged, self._call.deadline, progress, mode)
            except sync.SyncRefusedError as refusal:
                raise self._explain(path, str(refusal), writing=True) from None
            if staged != partial:
                self.make_folder(posixpath.dirname(path), owner)
                copy = self.access.line(f"cat > {shell_line(partial)}{self._handing_over(partial, owner)}")
                self._change(path, f"{shell_line('cat', staged)} | {copy} && {shell_line('rm', staged)}")
                if (arrived := self.stat(partial).size_bytes) != size:
                    raise self._explain(path, f"only {arrived} of {size} bytes arrived", writing=True)
            self._call.admit()
            # `mv` would put the file inside a folder of that name.
            refuse, move = "echo Is a directory; false", shell_line("mv", "-f", partial, path)
            self._change(
                path, self.access.line(f"if [ -d {shell_line(path)} ]; then {refuse}; else {move}; fi")
            )
            if self.stat(path).size_bytes != size:
                raise self._explain(path, "another file is there afterwards", writing=True)
        return size

    def make_folder(self, path: str, owner: int | None = None) -> None:
        if self.stat_if_there(path) is None:
            self.make_folder(posixpath.dirname(path), owner)
            self._change(path, self.access.line(shell_line("mkdir", path) + self._handing_over(path, owner)))

    def _handing_over(self, path: str, owner: int | None) -> str:
        if owner is None or not self.access.is_root:
            return ""
        return f" && {shell_line('chown', f'{owner}:{owner}', path)} && {shell_line('restorecon', path)}"

    @contextmanager
    def _removed_on_failure(self, staged: str, partial: str) -> Iterator[None]:
        try:
            yield
        except BaseException:
            line = f"{shell_line('rm', '-f', staged)}; {self.access.line(shell_line('rm', '-f', partial))}"
            with suppress(CommandError):
                self._link.shell(line, Deadline.after(_CLEAN_UP_S))
            raise

    def _change(self, path: str, line: str) -> None:
        result = self._call.send_shell(line)
        if result.status:
            raise self._explain(path, result.output, writing=True)

    def _facts(self, *words: str | int | None) -> tuple[list[FileFacts], list[str]]:
        """None stands for `stat`'s format."""
        mark = secrets.token_hex(4)
        line = shell_line(*(stat_format(mark) if word is None else word for word in words))
        return parse_file_facts(self._call.shell(self.access.line(line)).output, mark)

    def _explain(self, path: str, said: str, *, writing: bool = False) -> CommandError:
        message = f"{quoted(path)} cannot be {'written' if writing else 'read'}: {what_it_said(said)}."
        if "Permission denied" in said or "not permitted" in said or "Read-only" in said:
            remedy = (
                f"Use /sdcard or {STAGING}. For an app's own files, use `agentweb file app`. "
                "Anything else needs root."
            )
            return CommandError(DeviceCode.PERMISSION, message, remedy, path=path)
        if "No such file" in said or "Not a directory" in said:
            return CommandError(Code.FILE_NOT_FOUND, message, "Look with `agentweb file list`.", path=path)
        if writing:
            remedy = "Check the path, and the device's free space."
            return CommandError(TransferCode.CANNOT_WRITE, message, remedy, path=path)
        return CommandError(Code.ADB_COMMAND, message, "Check the path, then try again.", path=path)


def _too_large(path: str) -> CommandError:
    return CommandError(
        Code.TOO_LARGE,
        f"{quoted(path)} is over {MAX_FILE_BYTES >> 30} GiB or {MAX_FOLDER_ENTRIES:,} entries.",
        "Pull it in parts, or with `adb pull`.",
    )
