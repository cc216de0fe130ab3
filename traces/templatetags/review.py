from django import template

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
def largest_unit(age: str) -> str:
    return age.partition(",")[0]
