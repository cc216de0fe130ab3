"""`dumpsys dropbox`, where Android keeps its reports of crashes and ANRs for some days."""

import re
from dataclasses import dataclass

_HEADING = r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? (\S+) \(([a-z ]+)(?:, (\d{1,12}) bytes)?\)"
_LISTED = re.compile(rf"^{_HEADING}\n(?:    (.*))?", re.MULTILINE)
_PRINTED = re.compile(rf"^={{40}}\n{_HEADING}$", re.MULTILINE)
_TAG_KINDS = (
    ("_native_crash", "native"),
    ("SYSTEM_TOMBSTONE", "native"),
    ("_crash", "java"),
    ("_anr", "anr"),
)


@dataclass(frozen=True)
class Entry:
    # By the device's clock.
    time: str
    tag: str
    size_bytes: int | None
    # In a list, its first 70 characters with `/` for each line end.
    text: str

    @property
    def kind(self) -> str | None:
        """java, native or anr. None if the entry is not the report of a failure."""
        return next((kind for ending, kind in _TAG_KINDS if self.tag.endswith(ending)), None)

    @property
    def listed_process(self) -> tuple[str, bool] | None:
        """The process that a listed entry names, and whether the name is whole."""
        found = re.search(r"(?:^|/)Process: ([\w.:]*)(/?)", self.text)
        return (found[1], bool(found[2])) if found else None

    def may_be_about(self, package: str) -> bool:
        if not (named := self.listed_process):
            return False
        name, is_whole = named
        return name.partition(":")[0] == package or (not is_whole and package.startswith(name))


def parse_dropbox(text: str) -> list[Entry] | None:
    """A list, or what `--print` gives, oldest first. None if the service did not answer."""
    text = text.replace("\r", "")
    if "Drop box contents:" not in text:
        return None
    if not (headings := list(_PRINTED.finditer(text))):
        return [_entry(found, found[5] or "") for found in _LISTED.finditer(text)]
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    return [
        _entry(found, text[found.end() : end].strip("\n")) for found, end in zip(headings, ends, strict=True)
    ]


def _entry(heading: re.Match[str], text: str) -> Entry:
    return Entry(heading[1], heading[2], int(heading[4]) if heading[4] else None, text)
