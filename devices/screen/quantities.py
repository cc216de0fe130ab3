"""Which numbers in a text may tick while it stays the same text, and which are part of a name."""

import re

_CLOCK = re.compile(r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d+)?(?:\s?[AaPp][Mm]\b)?")
_AGE = re.compile(r"\b(?:just now|(?:\d+\s?|an? )[a-z]+\.? ago)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)(?:(\s?)([^\W\d_]+|%))?")
_DATE_OR_POSITION = re.compile(r"\d+([-./])\d+\1\d+|\d+(?: of | ?/ ?)\d+(?!\d|\s?[^\W\d])")
# "#12", "A-12", "Order 12" and "订单12", but not "Resend in 12".
_NAME_BEFORE = re.compile(r"(?:[#№]\s?|\w-|[^\W\d]|\b[^\W\da-z][^\W\d]*\.? )\Z")
_CURRENCY = r"(?:[$¢-¥\u20a0-\u20bf฿元円원]|\b(?:USD|EUR|GBP|INR|CHF|Rs\.?|kr|zł))"
_MONEY = re.compile(
    rf"{_CURRENCY}\s?\d[\d.,]*|(?<![\d.,])\d[\d.,]*\s?{_CURRENCY}|(?<![\d.,:])\d[\d.,]*[.,]\d\d\Z"
)
_DIGITS = re.compile(r"(\d{1,9})")
_SERIAL_DIGITS = 4
_UNIT_LETTERS = 3
_LONGEST_NAME = 40


def without_times(words: str) -> str:
    return _CLOCK.sub("#", _AGE.sub("#", words))


def without_quantities(words: str) -> str:
    """Counters, clocks and amounts tick without making it another text. The 12 in "Order 12" is a name."""
    words = _AGE.sub("#", words)
    if not _DIGITS.search(words):
        return words
    words = _MONEY.sub("#", _CLOCK.sub("#", words))
    return words if _DATE_OR_POSITION.search(words) else _NUMBER.sub(_masked, words)


def _masked(number: re.Match[str]) -> str:
    digits, space, unit = number.groups()
    before = number.string[max(number.start() - _LONGEST_NAME, 0) : number.start()]
    if unit and not before.endswith(("#", "№", "-")):
        # "1 item" and "2 items" count one thing.
        return f"#{space}{unit[:_UNIT_LETTERS] if unit.islower() else unit}"
    is_serial = digits.isdecimal() and len(digits) >= _SERIAL_DIGITS
    return number[0] if is_serial or _NAME_BEFORE.search(before) else "#"


def amounts(words: str) -> list[str]:
    return _MONEY.findall(words)


def is_count(words: str) -> bool:
    """A small number by itself, as in a stepper or a badge."""
    return words.isdecimal() and len(words) < _SERIAL_DIGITS


def is_next_count(was: str, now: str) -> bool:
    """Whether one count in the text has gone up or down by one, as a like or an item in the cart does."""
    if amounts(was) or _CLOCK.search(was) or without_quantities(was) != without_quantities(now):
        return False
    pairs = zip(_DIGITS.findall(was), _DIGITS.findall(now), strict=False)
    return sum(abs(int(old) - int(new)) for old, new in pairs) == 1
