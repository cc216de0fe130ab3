"""Keeps secrets out of what is stored or broadcast. Their values live only in this process's memory."""

import base64
import html
import json
import re
import threading
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, quote_plus

from agentweb.core.redaction import MASK, redact_json, redact_text, secret_maskers

MAX_SECRETS = 256
# A shorter secret is masked only as a whole word, or little else would be left.
_SHORTEST_INSIDE_WORDS = 4
# Apps and messages cut long text, so this much of a secret's start gives it away.
_TELLING_START = 12
_BULLET = "•"

# Android's serialiser uses single quotes for a value that holds a double one.
_VALUE = r"""("[^"]*"|'[^']*')"""
_SPOKEN = ("text", "content-desc", "hint")
# One pattern each, since a search for fixed words is several times quicker.
_WORDS = [re.compile(rf"""{name}=("[^"]+"|'[^']+')""") for name in _SPOKEN]
_ANY_ATTRIBUTE = re.compile(rf" ([\w-]+)={_VALUE}")
_STRUCTURE = frozenset(["index", "class", "package", "resource-id", "bounds", "drawing-order", "display-id"])
_LOG_PREFIX = re.compile(r"[\d :.-]+ [VDIWEFA] ")
_TAG = re.compile(rf"<node(?: [\w-]+={_VALUE})*")


@dataclass(frozen=True)
class _Known:
    """Every form in which a secret may come back, in lower case."""

    forms: tuple[str, ...] = ()
    starts: re.Pattern[str] | None = None


class Secrets:
    """The secrets that were typed on one device. Each method also applies the fixed rules of redaction."""

    def __init__(self) -> None:
        self._values: dict[str, None] = {}
        self._known = _Known()
        self._lock = threading.Lock()
        # Rises with each new secret, so that what was masked before it is not taken from a cache.
        self.version = 0

    def __bool__(self) -> bool:
        return bool(self._known.forms)

    def add(self, value: str, *, replacing: str = "") -> None:
        with self._lock:
            self._values.pop(replacing, None)
            self._values.pop(value, None)
            self._values[value] = None
            if len(self._values) > MAX_SECRETS:
                del self._values[next(iter(self._values))]
            self._learn()

    def forget_short_ones(self) -> None:
        """Once their session is over. They hide every word that is spelled like them, in any other."""
        with self._lock:
            kept = {value: None for value in self._values if len(value.strip()) >= _SHORTEST_INSIDE_WORDS}
            if kept != self._values:
                self._values = kept
                self._learn()

    def _learn(self) -> None:
        forms = {form.lower() for each in self._values for form in _forms_of(each) if form.strip(" .")}
        self._known = _Known(tuple(forms), _pattern_for(forms) if forms else None)
        self.version += 1

    def is_in(self, text: str) -> bool:
        return self.without_secrets(text) != text

    def without_secrets(self, text: str) -> str:
        known = self._known
        if known.starts is None:
            return text
        pieces, done = [], 0
        while found := known.starts.search(text, done):
            pieces += [text[done : found.start()], MASK]
            done = max(found.end(), *(_end_of(form, text, found.start()) for form in known.forms))
        return "".join([*pieces, text[done:]])

    def mask(self, text: str) -> str:
        return redact_text(self.without_secrets(text))

    def mask_json(self, value: Any) -> Any:
        return redact_json(value, self.mask)

    def mask_log_line(self, line: str) -> str:
        """The time and the process are left alone, since a PIN may look like either."""
        prefix = _LOG_PREFIX.match(line)
        kept = prefix.end() if prefix else 0
        return line[:kept] + self.mask(line[kept:])

    def mask_dump(self, dump: str) -> str:
        """Changes only what attributes say, so the tree keeps its shape."""
        if 'password="true"' in dump:
            dump = _TAG.sub(_without_last_character, dump)
        return _ANY_ATTRIBUTE.sub(self._mask_attribute, dump) if self._has_something_to_hide(dump) else dump

    def _has_something_to_hide(self, dump: str) -> bool:
        """Nearly every dump has nothing, and this is far quicker than going through its attributes."""
        if self:
            lowered = (html.unescape(dump) if "&" in dump else dump).lower()
            if any(form[:_SHORTEST_INSIDE_WORDS] in lowered for form in self._known.forms):
                return True
        words = html.unescape("\n".join(value[1:-1] for found in _WORDS for value in found.findall(dump)))
        return redact_text(words) != words

    def _mask_attribute(self, attribute: re.Match[str]) -> str:
        name, value = attribute[1], html.unescape(attribute[2][1:-1])
        if name in _STRUCTURE or (value in ("true", "false") and name not in _SPOKEN):
            return attribute[0]
        masked = self.mask(value)
        return attribute[0] if masked == value else f' {name}="{_escaped(masked)}"'

    def mask_window_text(self, text: str) -> str:
        """A dialog's title may echo a secret. Short words and numbers there are Android's own."""
        for form in self._known.forms:
            if len(form) >= _TELLING_START or (len(form) >= 6 and not form.isalpha()):
                text = re.sub(re.escape(form), MASK, text, flags=re.IGNORECASE)
        return text


def _forms_of(value: str) -> set[str]:
    plain = {value, value.strip(), " ".join(value.split()), *(line.strip() for line in value.splitlines())}
    # A dump shows each half of an emoji as a dot.
    plain |= {"".join(".." if ord(each) > 0xFFFF else each for each in form) for form in plain}
    encoded = value.encode(errors="replace")
    return plain | {
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        html.escape(value),
        quote(encoded, safe=""),
        quote_plus(encoded),
        base64.b64encode(encoded).decode().rstrip("=") if len(value) >= 6 else value,
    }


def _pattern_for(forms: set[str]) -> re.Pattern[str]:
    starts = []
    for form in sorted(forms, key=len, reverse=True):
        start = re.escape(form[:_TELLING_START])
        starts.append(start if len(form) >= _SHORTEST_INSIDE_WORDS else rf"(?<![^\W_]){start}(?![^\W_])")
        cuts = range(_SHORTEST_INSIDE_WORDS, min(len(form), _TELLING_START))
        starts += [f"{re.escape(form[:cut])}(?=…)" for cut in cuts]
    return re.compile("|".join([re.escape(MASK), *starts]), re.IGNORECASE)


def _end_of(form: str, text: str, start: int) -> int:
    """Where the text stops following a long secret that it has begun to spell."""
    same = 0
    for wanted, found in zip(form, text[start : start + len(form)], strict=False):
        if wanted != found.lower():
            break
        same += 1
    return start + same if same >= _TELLING_START else start


def _without_last_character(tag: re.Match[str]) -> str:
    """For a moment, Android leaves the character that was typed last readable in a password field."""

    def hide(attribute: re.Match[str]) -> str:
        value = html.unescape(attribute[2][1:-1])
        is_password = attribute[1] == "text" and (_BULLET in value or len(value) == 1)
        return f' text="{_BULLET * len(value)}"' if is_password else attribute[0]

    return _ANY_ATTRIBUTE.sub(hide, tag[0]) if ' password="true"' in tag[0] else tag[0]


def _escaped(value: str) -> str:
    return html.escape(value).replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")


# They outlive a session, because the device's log does.
_by_device: dict[int, Secrets] = {}


def secrets_of(device_id: int) -> Secrets:
    if device_id not in _by_device:
        secret_maskers.append(_by_device.setdefault(device_id, Secrets()).without_secrets)
    return _by_device[device_id]
