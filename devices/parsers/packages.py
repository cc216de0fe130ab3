"""`dumpsys package` and `pm`."""

import re
from dataclasses import dataclass

_SECTION = re.compile(r"^(?=\S)", re.MULTILINE)
_BLOCK = re.compile(r"^  (?:Package|SharedUser) \[([^\]\n]+)\].*\n((?:(?:   .*)?\n)*)", re.MULTILINE)
_OTHER_USER = re.compile(r"^    User (?!0:)\d+:.*\n(?:     .*\n)*", re.MULTILINE)
_LIST = re.compile(
    r"^( +)(requested permissions|install permissions|runtime permissions|grantedPermissions):\n"
    r"((?:\1 +\S.*\n)*)",
    re.MULTILINE,
)
_FAILURE = re.compile(r"Failure \[(-?\w+)(?:: *(.*))?\]", re.DOTALL)


@dataclass(frozen=True)
class Permission:
    permission: str
    # None when it is requested, and the report says no more.
    granted: bool | None
    source: str


@dataclass(frozen=True)
class InstalledPackage:
    name: str
    uid: int | None
    version_code: int | None
    version_name: str | None
    code_path: str | None
    updated_at: str | None
    splits: tuple[str, ...]
    flags: frozenset[str]
    # False for one that was removed with its data kept, or that only another user has.
    installed: bool
    permissions: tuple[Permission, ...]


def parse_packages(text: str) -> dict[str, InstalledPackage]:
    """As user 0 has them. An updated system app's second entry, as it was shipped, is left out."""
    sections = {part.partition("\n")[0]: part for part in _SECTION.split(text.replace("\r", "") + "\n")}
    shared = dict(_BLOCK.findall(sections.get("Shared users:", "")))
    blocks = _BLOCK.findall(sections.get("Packages:", ""))
    return {name: _package(name, _OTHER_USER.sub("", block), shared) for name, block in blocks}


def _package(name: str, block: str, shared: dict[str, str]) -> InstalledPackage:
    def field(pattern: str) -> str | None:
        match = re.search(rf"^ +{pattern}", block, re.MULTILINE)
        return match[1] if match else None

    uid, code = field(r"(?:appId|userId)=(\d{1,9})"), field(r"versionCode=(\d{1,19})")
    version_name = field(r"versionName=(.*)")
    shared_block = _OTHER_USER.sub(
        "", shared.get(field(r"sharedUser=SharedUserSetting\{\w+ ([^/]+)/") or "", "")
    )
    return InstalledPackage(
        name=name,
        uid=int(uid) if uid else None,
        version_code=int(code) if code else None,
        version_name=None if version_name == "null" else version_name,
        code_path=field(r"codePath=(.*)"),
        updated_at=field(r"lastUpdateTime=(.*)"),
        splits=tuple((field(r"splits=\[(.*)\]") or "").replace(",", " ").split()),
        flags=frozenset((field(r"(?:flags|pkgFlags)=\[(.*)\]") or "").split()),
        installed=field(r"User 0:.* installed=(\w+)") != "false" and field(r"pkg=(\w+)") != "null",
        permissions=_permissions(block, shared_block),
    )


def _permissions(block: str, shared_block: str) -> tuple[Permission, ...]:
    own = _listed_permissions(block)
    requests_known = any(each.granted is None for each in own)
    found = {each.permission: each for each in sorted(own, key=lambda each: each.granted is not None)}
    # Apps that share a user share its grants, which are listed only there.
    for each in _listed_permissions(shared_block):
        if each.granted is not None and (each.permission in found or not requests_known):
            found[each.permission] = each
    return tuple(found[name] for name in sorted(found))


def _listed_permissions(block: str) -> list[Permission]:
    found = []
    for _, heading, lines in _LIST.findall(block):
        for name, rest in re.findall(r"^ +([^\s:,]+)(.*)", lines, re.MULTILINE):
            if heading == "requested permissions":
                found.append(Permission(name, None, "requested_permissions"))
            elif not re.search(r"userId=(?!0\b)", rest):
                # Before Android 6 there is one list, of what was granted at the install.
                source = "runtime_permissions" if heading.startswith("runtime") else "install_permissions"
                found.append(Permission(name, "granted=false" not in rest, source))
    return found


def parse_package_names(text: str) -> list[str]:
    return sorted(set(re.findall(r"^package:(\S+)\s*$", text, re.MULTILINE)))


def succeeded(text: str) -> bool:
    return any(line.startswith("Success") for line in text.splitlines())


def parse_failure(text: str) -> tuple[str, str] | None:
    """The code and the detail of `Failure [CODE: detail]`."""
    match = _FAILURE.search(text)
    return (match[1], (match[2] or "").strip()) if match else None
