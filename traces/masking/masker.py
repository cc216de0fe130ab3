"""Masks each kind of text that a device gives, and leaves its structure alone. It is pure."""

import html
import re
from collections.abc import Callable
from typing import Any

from agentweb.core.redaction import redact_json, redact_text
from agentweb.core.wording import MASK
from traces.masking.finder import Span, is_distinctive

BULLET = "•"

# Names in code and in our own syntax. A secret that is spelled like a part of one is a coincidence.
_NO_ECHO = re.compile(
    r"\bat [\w$.<>/-]{1,500}\([\w$. :-]{0,200}\)"
    r"|#\d+ pc [0-9a-f]+ .*"
    r"|\b(?:com|org|net|io|android|androidx|java|javax|kotlin)(?:\.[\w$]+){2,}(?:/[\w$.]*\.[A-Z][\w$]*)?"
    r"|\bcoords:\d+,\d+"
    rf"|{re.escape(MASK)}"
)
# Android's serialiser uses single quotes for a value that holds a double one.
_VALUE = r"""("[^"]*"|'[^']*')"""
# One pattern each, since a search for fixed words is several times quicker.
_WORDS = [re.compile(rf"""{name}=("[^"]+"|'[^']+')""") for name in ("text", "content-desc", "hint")]
_STRUCTURE = "index|class|package|resource-id|bounds|drawing-order|display-id|rotation|version|encoding"
_SPOKEN_ATTRIBUTE = re.compile(
    rf""" (text|content-desc|hint|(?!(?:{_STRUCTURE})=)[\w-]+(?!=.(?:true|false)["']))={_VALUE}"""
)
_ATTRIBUTE = re.compile(rf" ([\w-]+)={_VALUE}")
_TAG = re.compile(rf"<node(?: [\w-]+={_VALUE})*")
_LOG_PREFIX = re.compile(r"[\d :.-]+ [VDIWEFA] ")
_WINDOW_TITLE = re.compile(r"Window\{\w+ (?:(?:\w+=\S* )*u\d+ (?:d\d+ )?)?(.+?)\}:?\r?$", re.MULTILINE)
# `dumpsys window` repeats a title after a hash, a user or `name=`.
_BEFORE_TITLE = r"(\b[0-9a-f]{4,8} |\b[ud]\d+ |name=)"


class Masker:
    """Each `mask` method also applies the fixed rules of redaction."""

    def __init__(self, find: Callable[[str], list[Span]]) -> None:
        self.spans = find

    @property
    def may_show(self) -> bool:
        """Whether a picture that no tree explains must be taken to show a secret."""
        return True

    def is_in(self, text: str) -> bool:
        return self.without_secrets(text) != text

    def without_secrets(self, text: str) -> str:
        if not (spans := self.spans(text)):
            return text
        names = [found.span() for found in _NO_ECHO.finditer(text)][::-1]
        pieces, done = [], 0
        for start, end in spans:
            while names and names[-1][1] <= start:
                names.pop()
            if names and names[-1][0] <= start and end <= names[-1][1] and names[-1] != (start, end):
                continue
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def mask(self, text: str) -> str:
        return redact_text(self.without_secrets(text))

    def mask_json(self, value: Any) -> Any:
        return redact_json(value, self.mask)

    def for_signature(self, value: Any) -> Any:
        """Only what is surely an echo is masked, so a failure's signature is the same on every device."""

        def echoes(text: str) -> list[Span]:
            return [(start, end) for start, end in self.spans(text) if is_distinctive(text[start:end])]

        return Masker(echoes).mask_json(value)

    def mask_log_line(self, line: str) -> str:
        """The time and the process are left alone, since a PIN may look like either."""
        prefix = _LOG_PREFIX.match(line)
        kept = prefix.end() if prefix else 0
        return line[:kept] + self.mask(line[kept:])

    def mask_dump(self, dump: str) -> str:
        """Changes only what attributes say, so the tree keeps its shape."""
        if 'password="true"' in dump:
            dump = _TAG.sub(_with_bullets, dump)
        # Nearly every dump has nothing to hide, and this is far quicker than going through its attributes.
        words = html.unescape("\n".join(value[1:-1] for found in _WORDS for value in found.findall(dump)))
        return dump if self.mask(words) == words else _SPOKEN_ATTRIBUTE.sub(self._mask_attribute, dump)

    def _mask_attribute(self, attribute: re.Match[str]) -> str:
        value = _unquoted(attribute[2])
        masked = value and self.mask(value)
        return attribute[0] if masked == value else f' {attribute[1]}="{_escaped(masked)}"'

    def mask_window_text(self, text: str) -> str:
        """A window's title may echo a secret. The other words and numbers there are Android's own."""
        for title in sorted(set(_WINDOW_TITLE.findall(text)), key=len, reverse=True):
            if (masked := self.without_secrets(title)) == title:
                continue
            if is_distinctive(title):
                text = text.replace(title, masked)
            else:
                places = re.compile(rf"{_BEFORE_TITLE}{re.escape(title)}(?=[ }})#,]|$)", re.MULTILINE)
                text = places.sub(r"\g<1>" + masked.replace("\\", r"\\"), text)
        return text


def _with_bullets(tag: re.Match[str]) -> str:
    """Android leaves a password's last character readable for a moment, and a WebView may leave them all."""
    if ' password="true"' not in tag[0]:
        return tag[0]
    said = dict(_ATTRIBUTE.findall(tag[0]))
    text = said.get("text", '""')
    if text == said.get("hint") or said.get("showing-hint") == '"true"':
        return tag[0]
    return tag[0].replace(f" text={text}", f' text="{BULLET * len(_unquoted(text))}"')


def _unquoted(value: str) -> str:
    return html.unescape(value[1:-1])


def _escaped(value: str) -> str:
    return html.escape(value).replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")
