from django import template

register = template.Library()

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
def lasting(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"


@register.filter
def levels(depth: int) -> range:
    return range(depth)


@register.filter
def last_part(path: str) -> str:
    return path.rpartition("/")[2]
