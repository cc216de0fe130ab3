"""Checks of single values. Each returns the value as a command takes it, or raises a mistake."""

import math
import re
from collections.abc import Callable
from typing import Any

from agentweb.core.errors import Code, CommandError
from devices.adb.keycodes import parse_key
from devices.screen import FILTER_KEYS, Point, parse_target, selector_from_filters
from devices.screen.patterns import compile_pattern
from sessions_app.flows.errors import MistakeError, unknown
from sessions_app.flows.model import LONGEST_TIMEOUT_MS

Check = Callable[[Any], Any]

DIRECTIONS = ("up", "down", "left", "right")
NUMBER = re.compile(r"[+-]?(\d{1,12}(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
LINK = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\0\n]+")


def _shown(value: object) -> str:
    return ascii(value)[:60]


def words(value: Any) -> str:
    if not isinstance(value, str):
        raise MistakeError(f"{_shown(value)} is not text.", "Put it in double quotes.")
    if not 0 < len(value) <= 100_000:
        raise MistakeError("The text is empty, or over 100,000 characters.", "To empty a field, use `clear`.")
    return value


def flag(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise MistakeError(f"{_shown(value)} is neither true nor false.", "Write true or false.")
    return str(value).lower() == "true"


def number(low: float, high: float, *, whole: bool = False) -> Check:
    def check(value: Any) -> float:
        given = float(value) if NUMBER.fullmatch(str(value)) else math.nan
        if not low <= given <= high or (whole and not given.is_integer()):
            wanted = f"a {'whole ' * whole}number from {low} to {high}"
            raise MistakeError(f"{_shown(value)} is not {wanted}.", "Write it without a unit or a comma.")
        return int(given) if whole else given

    return check


milliseconds = number(0, LONGEST_TIMEOUT_MS, whole=True)
duration = number(1, 30_000, whole=True)


def one_of(what: str, *choices: str) -> Check:
    def check(value: Any) -> str:
        if str(value).lower() not in choices:
            raise unknown(what, value, choices)
        return str(value).lower()

    return check


direction = one_of("a direction", *DIRECTIONS)


def _shaped(pattern: re.Pattern[str], what: str, example: str) -> Check:
    def check(value: Any) -> str:
        if not (isinstance(value, str) and len(value) <= 8192 and pattern.fullmatch(value)):
            raise MistakeError(f"{_shown(value)} is not {what}.", f"Write it like {example}.")
        return value

    return check


package = _shaped(re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII), "a package", "com.example.app")
activity_class = _shaped(re.compile(r"\.?[\w$]+(\.[\w$]+)*"), "an activity's class", ".MainActivity")
link = _shaped(LINK, "a link", "myapp://cart")


def checked(check: Check, value: Any, at: int | str) -> Any:
    """A mistake in the value is reported at `at`, which is its column or its field's name."""
    try:
        return check(value)
    except MistakeError as mistake:
        mistake.at = at
        raise


def parsed(parse: Callable[[Any], Any], value: Any) -> Any:
    """What `parse` refuses becomes a mistake in the flow."""
    try:
        return parse(value)
    except CommandError as error:
        raise MistakeError.of(error) from None


def target(value: Any) -> str:
    parsed(parse_target, value if value == "" else words(value))
    return str(value)


def element(value: Any) -> str:
    if any(isinstance(each, Point) for each in parse_target(target(value)).alternatives):
        raise MistakeError("A point is not an element.", "Name one by its text or id.")
    return str(value)


def filters(value: Any) -> dict[str, str | bool]:
    if not isinstance(value, dict) or not all(isinstance(each, str | bool) for each in value.values()):
        raise MistakeError("A selector is a map of texts.", f"Its keys are {', '.join(FILTER_KEYS)}.")
    parsed(selector_from_filters, value)
    return value


def pattern(value: str) -> Callable[[str], str]:
    """Gives what finds its first group in a text, or else its whole match. That is empty for none."""
    try:
        compiled = compile_pattern(value)
    except ValueError as fault:
        raise MistakeError(
            f"This is not a regular expression: {fault}.", "Put it in single quotes."
        ) from None

    def find(text: str) -> str:
        try:
            match = compiled.search(text, timeout=1)
        except TimeoutError:
            raise CommandError(Code.INVALID_SELECTOR, "The pattern takes too long.", "Simplify it.") from None
        return (match and match[min(compiled.groups, 1)]) or ""

    return find


def key(value: Any) -> str:
    parsed(parse_key, str(value))
    return str(value)
