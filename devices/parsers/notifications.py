"""`dumpsys notification --noredact`. Nothing in it is escaped, so a value may hold brackets and newlines."""

import re
from dataclasses import dataclass

NOTIFICATION_QUERY = "dumpsys notification --noredact"

# The other lists, such as of snoozed ones, have a word before this title.
_LIST = re.compile(r"^  Notification List:\n", re.MULTILINE)
_NEXT_LIST = re.compile(r"^  (?:(?:Enqueued|Snoozed) [Nn]otifications?(?: List)?:$|mArchive=)", re.MULTILINE)
_RECORD = re.compile(r"^    NotificationRecord\(0x\w+: pkg=(\S+) ", re.MULTILINE)
# The first is the notification's own. A second is of its version for the lock screen.
_EXTRAS = re.compile(r"^( +)extras=\{\n(.*?)^\1\}$", re.MULTILINE | re.DOTALL)
_ACTION = re.compile(r'^ +\[\d+\] "(.*)" -> ', re.MULTILINE)
_IS_SUMMARY = re.compile(r"^ +flags=(?:0x(\w+)|\S*(GROUP_SUMMARY))?", re.MULTILINE)
_GROUP_SUMMARY = 0x200


@dataclass(frozen=True)
class Notification:
    package: str
    title: str
    text: str
    # What it shows when it is expanded, if that is more.
    long_text: str
    actions: list[str]
    is_redacted: bool

    def says(self, words: str) -> bool:
        return any(words in part for part in (self.title, self.text, self.long_text))


def parse_notifications(printed: str) -> list[Notification] | None:
    """Those in the shade, from the top. None if this is not the report."""
    if "Notification Manager state" not in printed:
        return None
    listed = _NEXT_LIST.split("".join(_LIST.split(printed, 1)[1:]), 1)[0]
    _, *parts = _RECORD.split(listed)
    records = zip(parts[::2], parts[1::2], strict=True)
    return [_notification(package, record) for package, record in records if not _is_summary(record)]


def _is_summary(record: str) -> bool:
    """It stands for a group, whose members are listed too."""
    flags = _IS_SUMMARY.search(record)
    is_hex = flags and re.fullmatch("[0-9a-f]{1,8}", flags[1] or "")
    return bool(flags and (flags[2] or (is_hex and int(flags[1], 16) & _GROUP_SUMMARY)))


def _notification(package: str, record: str) -> Notification:
    extras = _EXTRAS.search(record)
    _, *parts = re.split(rf"^{extras[1]}    ([^\s=]+)=", extras[2], flags=re.MULTILINE) if extras else [""]
    values = dict(zip(parts[::2], parts[1::2], strict=True))
    shown = [values.get(f"android.{key}", "null").removesuffix("\n") for key in ("title", "text", "bigText")]
    # Each is its class and then its text in brackets, or else its length.
    title, text, long_text = (value.partition(" (")[2].removesuffix(")") for value in shown)
    is_redacted = any(re.fullmatch(r"\w+( \[length=\d+\])?", value) for value in shown if value != "null")
    actions = _ACTION.findall(record[: extras.start()] if extras else record)
    return Notification(package, title, text, long_text * (long_text != text), actions, is_redacted)
