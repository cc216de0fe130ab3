"""Reads a saved hierarchy dump into elements.

Real dumps are often not well-formed XML (illegal characters, bad UTF-8, shell chatter around them) and
can nest deeper than XML libraries allow, so this is a small scanner. It knows no DTD and no entities
beyond the predefined ones.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

_TAG = re.compile(
    r"""<!--.*?-->|<(/?)([^\s<>/!?]+)((?:\s+[^\s=<>]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(/?)>""", re.S
)
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_REFERENCE = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|amp|lt|gt|quot|apos);")
_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_HIERARCHY = re.compile(r"<hierarchy[\s>/]")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    children: list["Element"] = field(default_factory=list)


def decode(data: bytes) -> str:
    detected, declared = json.detect_encoding(data), _ENCODING.search(data[:4096])
    for encoding in (detected, *([declared[1].decode()] if declared else [])):
        with suppress(UnicodeError, LookupError):
            return data.decode(encoding)
    return data.decode(detected, "replace")


def read_hierarchy(text: str) -> Element:
    start = _HIERARCHY.search(text)
    if not start:
        raise ValueError("it has no <hierarchy> element")
    document = Element("", {})
    open_elements = [document]
    for match in _TAG.finditer(text, start.start()):
        closing, tag, attributes, self_closing = match.groups()
        if not tag:
            continue
        if closing:
            if open_elements.pop().tag != tag:
                raise ValueError(
                    f"</{tag}> on line {text.count(chr(10), 0, match.start()) + 1} closes nothing"
                )
        else:
            pairs = _ATTRIBUTE.findall(attributes)
            element = Element(tag, {name: _unescape(double or single) for name, double, single in pairs})
            open_elements[-1].children.append(element)
            if not self_closing:
                open_elements.append(element)
        if len(open_elements) == 1:
            if _HIERARCHY.search(text, match.end()):
                raise ValueError("it holds more than one <hierarchy>; keep one a file")
            return document.children[0]
    raise ValueError("it ends before </hierarchy>")


def _unescape(value: str) -> str:
    return _REFERENCE.sub(_character, value) if "&" in value else value


def _character(reference: re.Match[str]) -> str:
    name = reference[1]
    if name in _NAMED:
        return _NAMED[name]
    code = int(name[2:], 16) if name.startswith("#x") else int(name[1:])
    return chr(code) if code <= 0x10FFFF else "\ufffd"
