from django import template

from traces.report.wording import duration

register = template.Library()
register.filter(duration)

_TONES = {
    "passed": "good",
    "failed": "bad",
    "invalid": "bad",
    "running": "accent",
    "waiting": "",
    "not run": "",
    "skipped": "",
    "cancelled": "",
}


@register.filter
def run_tone(outcome: str) -> str:
    return _TONES.get(outcome, "warn")


@register.filter
def levels(depth: int) -> range:
    return range(depth)


@register.filter
def last_part(path: str) -> str:
    return path.rpartition("/")[2]
