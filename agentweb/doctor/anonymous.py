"""A device's raw outputs without what could identify it or its owner. Their shapes stay as they are."""

import re

from agentweb.doctor.examination import Examination
from devices.parsers.logcat import parse_line

_PUBLIC_PROPERTIES = re.compile(
    r"ro\.(product\.(manufacturer|brand|model|device|cpu\.abi\w*)|build\.(type|tags|characteristics|version\.(sdk|release|security_patch))"
    r"|debuggable|secure|sf\.lcd_density|(kernel|boot)\.qemu|agentweb\.virtual|miui\.ui\.version\.name)"
    r"|sys\.boot_completed|persist\.security\.adbinput"
)
_IDENTIFYING_PROPERTIES = re.compile(
    r"serial|imei|meid|iccid|imsi|uuid|_id$|mac|hostname|device_name|\.name$|psno|\.sn$"
)
_DOTTED_NAME = re.compile(r"(?<![\w.$])[a-z][a-z0-9_]*(?:\.[A-Za-z][\w$]*)+")
_SYSTEM_NAME = re.compile(
    r"(android|androidx|java|dalvik|com\.android|com\.google\.android)\.|(base|split_\w+)\.apk$"
)
_ADDRESSES = re.compile(
    r"[\w.+-]{1,64}@[\w-]+(\.[A-Za-z][\w-]*)+|\b\d{1,3}(\.\d{1,3}){3}\b|\b([0-9A-Fa-f]{1,4}:){5,7}[0-9A-Fa-f]{1,4}\b"
    r"|\b[a-z][a-z0-9+.-]{0,20}://[^\s}]+"
)
_WORDS_IN_A_TREE = re.compile(
    r""" (?!(?:class|package|resource-id|bounds|version|encoding|standalone)=)([\w-]+)=("[^"]*"|'[^']*')"""
)
_WINDOW_TITLE = re.compile(r"Window\{\w+ (?:\w+=\S* )*u\d+ (?:d\d+ )?(.*?)\}")
_SYSTEM_TITLE = re.compile(
    r"[\w.]+/[\w.$]+|[\w.]+\.\w+|(StatusBar|NavigationBar|NotificationShade|InputMethod|Taskbar|Toast|PopupWindow"
    r"|ScreenDecor|ShellDropTarget|EdgeBack|pip-|SecondaryHomeHandle|DockedStackDivider)[\w:-]*"
)


class Anonymiser:
    def __init__(self, device: Examination) -> None:
        private = [
            value
            for name, value in device.properties.items()
            if _IDENTIFYING_PROPERTIES.search(name) and not name.startswith("ro.product.") and len(value) >= 6
        ]
        self._identifiers = sorted({device.link.serial, *private}, key=len, reverse=True)
        self._aliases: dict[str, str] = {}

    def output(self, name: str, text: str) -> str:
        if name == "getprop":
            lines = (
                line for line in text.split("\n") if _PUBLIC_PROPERTIES.fullmatch(line[1:].partition("]")[0])
            )
            return "".join(f"{line}\n" for line in lines)
        if name == "logcat":
            entries = ((line, parse_line(line)) for line in text.split("\n"))
            # Of a line that cannot be parsed, only the shape is of interest.
            return "\n".join(
                f"{line[: line.index(f' {entry.level} ') + 3]}Tag: message"
                if entry and entry.tid
                else _shape(line)
                for line, entry in entries
            )
        if name == "hierarchy":
            text = _WORDS_IN_A_TREE.sub(_without_words, text)
        for title in sorted(set(_WINDOW_TITLE.findall(text)), key=len, reverse=True):
            if title and not _SYSTEM_TITLE.fullmatch(title):
                text = re.sub(rf"(?<!\w){re.escape(title)}(?!\w)", "Title", text)
        return self.text(text)

    def text(self, text: str) -> str:
        for identifier in self._identifiers:
            text = text.replace(identifier, "DEVICE")
        return _DOTTED_NAME.sub(self._alias, _ADDRESSES.sub("ADDRESS", text))

    def _alias(self, found: re.Match[str]) -> str:
        """Somebody's apps tell who they are. A class gets its package's alias, so the two still match."""
        if _SYSTEM_NAME.match(found[0]):
            return found[0]
        parts = found[0].split(".")
        count = next((at for at, part in enumerate(parts) if part[0].isupper()), len(parts))
        alias = self._aliases.setdefault(".".join(parts[:count]), f"app.n{len(self._aliases) + 1}")
        return ".".join([alias, *parts[count:]])


def _without_words(attribute: re.Match[str]) -> str:
    value = attribute[2][1:-1]
    is_words = attribute[1] in ("text", "content-desc", "hint") or not re.fullmatch(
        r"true|false|-?\d{0,4}", value
    )
    return f' {attribute[1]}="{"x" * min(len(value), 8)}"' if is_words else attribute[0]


def _shape(line: str) -> str:
    return re.sub(r"[^\W\d]", "x", re.sub(r"\d", "0", line[:60]))
