"""Commands on files."""

import errno
import hashlib
import os
import posixpath
import re
import stat
import time
from collections.abc import Callable

from ...system.files import Entry, user_name
from ..call import Call, Failure, Unsupported, command


def _each(call: Call, paths: list[str], act: Callable[[str], object]) -> int:
    """Like toybox, go on after a failure and report it in the status."""
    status = 0
    for path in paths:
        try:
            act(path)
        except OSError as error:
            call.warn(f"{call.name}: {path}: {error.strerror}")
            status = 1
    return status


@command("cat")
def cat(call: Call) -> None:
    for chunk in call.read_inputs(call.options("")[1]):
        call.stdout.write(chunk)


@command("md5sum", "sha1sum", "sha256sum")
def checksum(call: Call) -> None:
    for path in call.options("")[1] or ["-"]:
        digest = hashlib.new(
            call.name.removesuffix("sum"), b"".join(call.read_inputs([path])), usedforsecurity=False
        )
        call.print(f"{digest.hexdigest()}  {path}")


@command("ls")
def list_files(call: Call) -> int:
    options, paths = call.options("lad1R")
    files = call.files

    def describe(name: str, entry: Entry) -> str:
        if "l" not in options:
            return name
        modified = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.modified))
        links, owner = 2 if entry.is_directory else 1, user_name(entry.owner)
        return f"{stat.filemode(entry.mode)} {links} {owner} {owner} {entry.size:7} {modified} {name}"

    def show(path: str) -> None:
        entry = files.stat(path)
        if not entry.is_directory or "d" in options:
            call.print(describe(path, entry))
            return
        entries = {name: e for name, e in files.children(path).items() if "a" in options or name[0] != "."}
        entries = {".": entry, "..": entry, **entries} if "a" in options else entries
        if "R" in options:
            call.print(f"{path}:")
        if "l" in options:
            call.print(f"total {sum(-(-each.size // 4096) * 4 for each in entries.values())}")
        call.print(*(describe(name, each) for name, each in entries.items()))
        for name, each in entries.items() if "R" in options else ():
            if each.is_directory and name not in (".", ".."):
                call.print("")
                show(posixpath.join(path, name))

    return _each(call, paths or ["."], show)


@command("mkdir")
def make_directory(call: Call) -> int:
    options, paths = call.options("p")
    files = call.files

    def make(path: str) -> None:
        if "p" not in options:
            files.stat(posixpath.dirname(files.resolve(path)))
            if files.find(path):
                raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        files.make_directories(path)

    return _each(call, paths, make)


@command("rm")
def remove(call: Call) -> int:
    options, paths = call.options("rRf")
    files = call.files

    def remove_one(path: str) -> None:
        if "f" in options and not files.find(path):
            return
        if files.stat(path).is_directory and not options.keys() & {"r", "R"}:
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        files.remove(path)

    return _each(call, paths, remove_one)


@command("touch")
def touch(call: Call) -> int:
    files = call.files
    missing = [path for path in call.options("")[1] if not files.find(path)]
    return _each(call, missing, lambda path: files.write(path, b""))


@command("cp", "mv")
def copy(call: Call) -> int:
    (options, paths), files = call.options("frRap"), call.files
    if len(paths) < 2:
        raise Failure(f"{call.name}: Needs 2 arguments")
    destination = paths.pop()
    into_directory = (entry := files.find(destination)) is not None and entry.is_directory

    def copy_one(path: str) -> None:
        name = posixpath.basename(path.rstrip("/"))
        target = posixpath.join(destination, name) if into_directory else destination
        if call.name == "mv":
            files.move(path, target)
        elif options.keys() & set("rRa"):
            for source, each in list(files.walk(path)):
                place = f"{target}/{source.removeprefix(path)}"
                files.make_directories(place) if each.is_directory else files.write(place, files.read(source))
        else:
            files.write(target, files.read(path))

    return _each(call, paths, copy_one)


@command("chmod", "chown")
def change(call: Call) -> int:
    (options, operands), files = call.options("Rh"), call.files
    if len(operands) < 2:
        raise Failure(f"{call.name}: Needs 2 arguments")
    value = operands[0].partition(":")[0]
    if not re.fullmatch("[0-7]+" if call.name == "chmod" else "[0-9]+", value):
        raise Unsupported(f"{call.name}: only numbers are simulated")
    wanted = {"mode": int(value, 8)} if call.name == "chmod" else {"owner": int(value)}

    def change_one(path: str) -> None:
        for each in [name for name, _ in files.walk(path)] if "R" in options else [path]:
            files.change(each, **wanted)

    return _each(call, operands[1:], change_one)


@command("restorecon")
def restore_context(call: Call) -> int:
    """Labels are not simulated."""
    return _each(call, call.options("RF")[1], call.files.stat)


@command("dd")
def copy_blocks(call: Call) -> None:
    """Only from a file to standard output."""
    operands = dict(arg.partition("=")[::2] for arg in call.args)
    if "if" not in operands or operands.keys() - {"if", "bs", "skip", "count"}:
        raise Unsupported("dd: only if, bs, skip and count are simulated")
    size = max(1, call.number(operands.get("bs", "512")))
    data = b"".join(call.read_inputs([operands["if"]]))[size * call.number(operands.get("skip", "0")) :]
    data = data[: size * call.number(operands["count"])] if "count" in operands else data
    call.stdout.write(data)
    records = f"{len(data) // size}+{int(len(data) % size > 0)} records"
    call.warn(f"{records} in\n{records} out")
