from typing import Any

from django import template

from devices.parsers.stacks import short_stack

register = template.Library()

_TONES = {
    **dict.fromkeys(("done", "passed", "fixed"), "good"),
    **dict.fromkeys(("failed", "crashed", "app-bug"), "bad"),
    **dict.fromkeys(("undetermined", "flaky", "test-bug"), "warn"),
    "new": "accent",
}


@register.filter
def tone(word: str) -> str:
    """The colour of an outcome, a verdict or a failure's status."""
    return _TONES.get(word, "")


@register.filter
def short_form(crash: dict[str, Any]) -> list[str]:
    return short_stack(crash["stack"], crash.get("package"))


@register.filter
def largest_unit(age: str) -> str:
    return age.partition(",")[0]
