"""Rechecks a copy of evidence. Nothing is signed: only a seal from elsewhere shows it is the original."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentweb.core.errors import Code, CommandError
from agentweb.core.hashing import hash_of
from agentweb.core.local_files import expanded, unreadable
from agentweb.core.schema import quoted
from agentweb.core.wording import printable
from devices.parsers.windows import parse_windows
from devices.screen import DUMP_DEPTH, read_screen

from .chain import BASE, PICTURE, STEPS, TREE, WINDOWS, Chain, build_hash, seal_of, sha256
from .copies import ZIP_FAULTS, Copy
from .route import drawn_by, match_route, parse_route


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def check_copy(copy: Copy, *, seal: str | None, apks: Sequence[str], picture: str | None) -> list[Check]:
    chain = copy.chain
    files = [_file(copy, name) for name in (PICTURE, TREE, WINDOWS)]
    checks = [_own_seal(copy), _steps(chain), *files, _build(chain)]
    if all(check.passed for check in files[1:]):
        checks += _screen(copy)
    if seal is not None:
        checks.append(_same("given seal", "the chain's", seal_of(copy.record), "given", _digest(seal)))
    if apks:
        checks.append(_given_apks(chain, apks))
    if picture is not None:
        checks.append(_same("given picture", "recorded", chain.files.get(PICTURE), "given", _hash(picture)))
    return checks


def _digest(given: str) -> str:
    digest = given.strip().lower().removeprefix("sha256:")
    if len(digest) != 64 or digest.strip("0123456789abcdef"):
        raise CommandError(
            Code.INVALID_REQUEST,
            f"{quoted(given[:80])} is not a seal.",
            "Give all 64 hex digits, from the capture's output or its page.",
        )
    return digest


def _same(name: str, first_is: str, first: object, second_is: str, second: object) -> Check:
    if first == second:
        return Check(name, True, f"sha256:{first}")
    return Check(name, False, printable(f"{first_is} sha256:{first}, {second_is} sha256:{second}"))


def _own_seal(copy: Copy) -> Check:
    return _same("seal", "recorded", copy.record.get("seal"), "computed", seal_of(copy.record))


def _steps(chain: Chain) -> Check:
    whole = [(step.name, step.outcome) for step in chain.steps] == [(name, "passed") for name in STEPS]
    return Check("steps", whole, f"{'all' if whole else 'not all'} five are recorded as passed")


def _file(copy: Copy, name: str) -> Check:
    if name not in copy.members:
        return Check(name, False, "it is missing")
    content, recorded = copy.members[name], copy.chain.files.get(name)
    check = _same(name, "recorded", recorded, "found", sha256(content))
    if not check.passed and name != PICTURE and recorded in {*map(sha256, _as_it_may_have_been(content))}:
        cause = "Only its encoding or line endings differ, as after an editor or git: check the zip itself"
        return check._replace(detail=f"{check.detail}. {cause}")
    return check


def _as_it_may_have_been(content: bytes) -> Iterator[bytes]:
    text = content.decode(json.detect_encoding(content), "replace")
    for ending in ("\n", "\r\n"):
        yield re.sub(r"\r*\n", ending, text).encode()


def _build(chain: Chain) -> Check:
    for apk in chain.apks:
        if apk.built != apk.installed:
            return _same("build", f"{apk.name} built", apk.built, "installed", apk.installed)
    hashes = {apk.name: apk.built for apk in chain.apks if apk.built}
    if BASE not in hashes:
        return Check("build", False, f"no {BASE} is recorded")
    return _same("build", "recorded", chain.build_hash, "computed", build_hash(hashes))


def _screen(copy: Copy) -> Iterator[Check]:
    chain, window_text = copy.chain, copy.members[WINDOWS].decode(errors="replace")
    try:
        screen = read_screen(copy.members[TREE], parse_windows(window_text), depth_limit=DUMP_DEPTH)
        seen = match_route(screen, parse_route(chain.route), chain.package)
    except CommandError as fault:
        yield Check("route", False, fault.message)
        return
    yield Check("route", bool(seen.shown), f"{printable(chain.route)}: {printable(seen.detail)}")
    owner = drawn_by(seen.node, window_text) if seen.node else None
    if chain.pid is None or chain.pid in chain.old_pids:
        yield Check("process", False, "no new process is recorded")
    elif owner is None:
        yield Check("process", True, f"pid {chain.pid} is recorded as new; the window list names no owner")
    else:
        yield Check("process", owner == chain.pid, f"launched pid {chain.pid}, window of pid {owner}")


def _given_apks(chain: Chain, paths: Sequence[str]) -> Check:
    """An archive may hold more than the device needed. A loose APK must have been installed."""
    recorded = {apk.built: apk.name for apk in chain.apks}
    given: set[str] = set()
    for path in paths:
        digest = _hash(path)
        inside = {digest} if digest in recorded else _hashes_inside(path)
        if not inside & recorded.keys():
            what = f"recorded build sha256:{chain.build_hash}, {quoted(path)} sha256:{digest}"
            return Check("given APK", False, printable(what))
        given |= inside
    if missing := [name for digest, name in recorded.items() if digest not in given]:
        return Check("given APK", False, printable(f"{', '.join(missing)} is not among the files given"))
    return Check("given APK", True, "it is the build that was installed")


def _hash(path: str) -> str:
    try:
        with expanded(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as fault:
        raise unreadable(quoted(path[:200]), fault) from None


def _hashes_inside(path: str) -> set[str]:
    hashes = set()
    try:
        with zipfile.ZipFile(expanded(path)) as archive:
            names = archive.namelist()
            for name in () if "AndroidManifest.xml" in names else names:
                if name.lower().endswith(".apk"):
                    with archive.open(name) as file:
                        hashes.add(hash_of(file))
    except (*ZIP_FAULTS, OSError):
        return set()
    return hashes
