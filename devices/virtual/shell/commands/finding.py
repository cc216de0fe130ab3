"""`stat`, `find` and `tar`."""

import fnmatch
import io
import posixpath
import re
import stat
import tarfile
from collections.abc import Iterator

from ...system.files import Entry, user_name
from ...system.processes import ROOT_UID
from ..call import Call, Failure, Unsupported, command

# /sdcard is a link, so `find /sdcard` finds nothing unless it is told to follow it.
_SDCARD = Entry(stat.S_IFLNK | 0o644, b"/storage/self/primary", owner=ROOT_UID)
_TYPES = {
    stat.S_IFREG: ("f", "regular file"),
    stat.S_IFDIR: ("d", "directory"),
    stat.S_IFLNK: ("l", "symbolic link"),
    stat.S_IFSOCK: ("s", "socket"),
    stat.S_IFIFO: ("p", "FIFO (named pipe)"),
}


def _entry(call: Call, path: str, follow: bool) -> Entry:
    return _SDCARD if path == "/sdcard" and not follow else call.files.stat(path)


def _describe(template: str, path: str, entry: Entry) -> str:
    kind = _TYPES[stat.S_IFMT(entry.mode)][1]
    facts = {
        "n": path,
        "F": "regular empty file" if kind == "regular file" and not entry.size else kind,
        "f": f"{entry.mode:x}",
        "a": f"{stat.S_IMODE(entry.mode):o}",
        "A": stat.filemode(entry.mode),
        "s": entry.size,
        "Y": entry.modified,
        "%": "%",
        **dict.fromkeys("ug", entry.owner),
        **dict.fromkeys("UG", user_name(entry.owner)),
    }
    return re.sub("%(.)", lambda escape: str(facts.get(escape[1], "?")), template)


@command("stat")
def stat_files(call: Call) -> int:
    options, paths = call.options("Lc:")
    if "c" not in options:
        raise Unsupported("stat: only -c is simulated")
    status = 0
    for path in paths:
        try:
            call.print(_describe(options["c"], path, _entry(call, path, "L" in options)))
        except OSError as error:
            call.warn(f"stat: '{path}': {error.strerror}")
            status = 1
    return status


@command("find")
def find(call: Call) -> int:
    from ..interpreter import execute

    follow = call.args[:1] in (["-H"], ["-L"])
    args = call.args[follow:]
    first_test = next((i for i, word in enumerate(args) if word.startswith("-")), len(args))
    tests, program = _expression(args[first_test:])
    failures: list[str] = []

    def walk(path: str, depth: int) -> Iterator[str]:
        try:
            entry = _entry(call, path, follow and depth == 0)
            letter = _TYPES[stat.S_IFMT(entry.mode)][0]
            if (
                depth >= call.number(tests.get("-mindepth", "0"))
                and tests.get("-type", letter) == letter
                and fnmatch.fnmatchcase(posixpath.basename(path.rstrip("/")), tests.get("-name", "*"))
            ):
                yield path
            if entry.is_directory and depth < call.number(tests.get("-maxdepth", "999")):
                for name in call.files.children(path):
                    yield from walk(posixpath.join(path, name), depth + 1)
        except OSError as error:
            failures.append(path)
            call.warn(f"find: '{path}': {error.strerror}")

    found = [path for root in args[:first_test] or ["."] for path in walk(root, 0)]
    if not program:
        call.print(*found)
    elif found:
        for batch in [found] if program[-1] == "+" else [[path] for path in found]:
            argv = [each for word in program[:-1] for each in (batch if word == "{}" else [word])]
            execute(argv, call)
    return int(bool(failures))


def _expression(words: list[str]) -> tuple[dict[str, str], list[str]]:
    tests: dict[str, str] = {}
    while words:
        match words:
            case ["-exec", *program] if program[-1:] in (["+"], [";"]):
                return tests, program
            case ["-name" | "-type" | "-mindepth" | "-maxdepth" as test, value, *words]:
                tests[test] = value
            case ["-print", *words]:
                pass
            case _:
                raise Unsupported(f"find: bad arg '{words[0]}'")
    return tests, []


@command("tar")
def tar(call: Call) -> None:
    """Only creating an archive."""
    if call.args and not call.args[0].startswith("-"):
        call.args = [f"-{call.args[0]}", *call.args[1:]]
    options, paths = call.options("cf:C:")
    if "c" not in options:
        raise Unsupported("tar: only -c is simulated")
    files = call.files.seen_by(call.uid, call.files.resolve(options.get("C", ".")))
    archive = io.BytesIO()
    try:
        with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as packing:
            for path, entry in (each for root in paths for each in files.walk(root)):
                member = tarfile.TarInfo(path.lstrip("/"))
                member.mode, member.mtime, member.uid = stat.S_IMODE(entry.mode), entry.modified, entry.owner
                if entry.is_directory:
                    member.type = tarfile.DIRTYPE
                elif stat.S_ISLNK(entry.mode):
                    member.type, member.linkname = tarfile.SYMTYPE, entry.data.decode()
                else:
                    member.size = entry.size
                packing.addfile(member, io.BytesIO(files.read(path)) if member.isfile() else None)
        if options.get("f", "-") == "-":
            call.stdout.write(archive.getvalue())
        else:
            call.files.write(options["f"], archive.getvalue())
    except OSError as error:
        raise Failure(f"tar: {' '.join(paths)}: {error.strerror}") from None
