"""Text from the screen: how it is printed safely, and how it is compared."""

import json
import re
import unicodedata

SHOWN_CHARS = 100

# Line breaks of every kind, terminal controls, direction overrides, the caret that starts a ref, and what
# a reader cannot see: the glyphs of icon fonts, and tag characters.
_UNSAFE = re.compile(
    r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\uf8ff\U000e0000-\U000e007f]'
    r"|\^(?=g\d|a\d)"
)
_PLAIN_NAME = re.compile(r"[\w.$/:-]{1,120}")
# Overrides are not among these: they make a text read differently, so they are shown as escapes.
_IDLE_MARKS = re.compile(r"[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202c\u2060\u2066-\u2069\ufeff\ufffc]")
_OVERRIDES = "\u202d\u202e"
_IDLE_SPACE = re.compile(r"[^\S\n]{2,}")
_JOINERS_AND_EMOJI_STYLES = "\u200c\u200d\ufe0e\ufe0f"
_AS_TYPED = str.maketrans(
    {"…": "..."}
    | dict.fromkeys("‘’‚‛ʼ´′", "'")
    | dict.fromkeys("“”„‟″", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys(_OVERRIDES + _JOINERS_AND_EMOJI_STYLES, "")
)
_BEYOND_16_BITS = re.compile(r"[\U00010000-\U0010ffff]")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufdd0-\ufddf\ufffe\uffff]")


def quote(text: str, limit: int | None = SHOWN_CHARS) -> str:
    """`text` in double quotes, unable to end its line, close its quotes or pass for a ref."""
    if limit is not None and len(text) > limit:
        return f'"{_UNSAFE.sub(_escape, text[:limit])}"…'
    return f'"{_UNSAFE.sub(_escape, text)}"'


def name(text: str, limit: int | None = SHOWN_CHARS) -> str:
    """An id, a package or a class: bare when it looks like one, since an app can put anything there."""
    return text if _PLAIN_NAME.fullmatch(text) else quote(text, limit)


def _escape(match: re.Match[str]) -> str:
    has_short_form = match[0] in '"\\\n\t\r' or match[0] > "\uffff"
    return json.dumps(match[0])[1:-1] if has_short_form else f"\\u{ord(match[0]):04x}"


def tidy(text: str) -> str:
    """Without direction marks and spare spaces. A selector finds it all the same, since it folds both."""
    if not text.isascii():
        text = _IDLE_MARKS.sub("", text)
    return (_IDLE_SPACE.sub(" ", text) if "  " in text else text).strip()


def fold(text: str) -> str:
    """Without the differences that nobody can see: kinds of space, direction marks, composed accents.

    Curly quotes, dashes and an ellipsis become what a keyboard types.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", _IDLE_MARKS.sub("", text).translate(_AS_TYPED))
    # Splitting a long text into words is slow, and most texts have only single spaces.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def as_dumped(text: str, dot: str = ".") -> str:
    """`text` as most dumps show it: two dots for most emoji, and one for a character that XML forbids."""
    return _NOT_XML.sub(lambda _: dot, _BEYOND_16_BITS.sub(lambda _: dot * 2, text))
