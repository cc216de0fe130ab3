"""Compiles a user's regular expression. Whoever matches with it must also give a `timeout`."""

import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from agentweb.core.errors import Code, CommandError

from .wording import as_dumped

if TYPE_CHECKING:
    import regex

PATTERN_TIMEOUT_SECONDS = 0.25
_MAX_UNROLLED_CHARS = 50_000
_JAVA_QUOTATION = re.compile(r"\\Q(.*?)(?:\\E|$)|\\x\{([0-9a-fA-F]{1,6})\}|\\.", re.S)
_VERBOSE_FLAG = re.compile(r"\(\?\w*x")
# In verbose mode, spaces and comments may stand even between a count's digits.
_REPEAT = re.compile(r"\+|\{(?=((?:[\d\s]|#.*\n)+))")


class PatternTooLargeError(ValueError):
    pass


@lru_cache(maxsize=16)
def compile_pattern(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """Java's syntax, of which `regex` lacks only `\\Q…\\E` and `\\x{…}`. Any fault is a `ValueError`."""
    # It is large, and most sessions never use a pattern.
    import regex

    translated = _JAVA_QUOTATION.sub(_translate, pattern)
    if _unrolled_size(translated) > _MAX_UNROLLED_CHARS:
        raise PatternTooLargeError("its repeat counts are too large, or too many of its groups repeat")
    try:
        return regex.compile(translated, flags, cache_pattern=False)
    except (regex.error, OverflowError, RecursionError) as fault:
        raise ValueError(str(fault)) from None


def pattern_test(pattern: str, flags: int = 0) -> Callable[[str], bool]:
    """Whether a text of the screen matches whole. All that it is asked about share one time limit."""
    forms = [compile_pattern(pattern, flags)]
    dotted = as_dumped(pattern, r"\.")
    if dotted != pattern and "[" not in pattern:
        forms.append(compile_pattern(dotted, flags))
    budget = PATTERN_TIMEOUT_SECONDS

    def matches(text: str) -> bool:
        nonlocal budget
        started = time.thread_time()
        try:
            return any(form.fullmatch(text, timeout=max(budget, 0.001)) for form in forms)
        except TimeoutError:
            raise CommandError(
                Code.INVALID_SELECTOR,
                f"The pattern {pattern!r} took more than {PATTERN_TIMEOUT_SECONDS} s on this screen.",
                "Remove its nested repeats, such as (a+)+, or use text-contains:.",
                selector=pattern,
            ) from None
        finally:
            budget -= time.thread_time() - started

    return matches


def _translate(match: re.Match[str]) -> str:
    if match[1] is not None:
        return re.escape(match[1])
    return f"\\U{int(match[2], 16):08x}" if match[2] else match[0]


def _unrolled_size(pattern: str) -> int:
    """An upper bound. The compiler copies what must repeat, and no timeout covers it.

    Each repeated group is taken to hold all the rest, so nothing depends on matching up brackets.
    """
    is_verbose = bool(_VERBOSE_FLAG.search(pattern))
    size, copies = len(pattern), 1
    for repeat in _REPEAT.finditer(pattern):
        least = int(re.sub(r"#.*|\s", "", repeat[1] or "1").lstrip("0")[:20] or 0)
        before = pattern[repeat.start() - 1]
        if is_verbose or before == ")":
            copies *= least + 1
        else:
            size += least * (len(pattern) if before == "]" else 1)
    return size * copies
