"""The back stacks in `dumpsys activity activities`."""

import re

_ACTIVITY = re.compile(r"Hist +#\d+: ActivityRecord\{\w+ (?:u\d+ )?([\w.]+/[\w.$]+)\}? t(\d{1,9})")


def parse_tasks(text: str) -> dict[int, list[str]]:
    """Each task's activities by its id, both from the front."""
    tasks: dict[int, list[str]] = {}
    for component, number in _ACTIVITY.findall(text):
        tasks.setdefault(int(number), []).append(component)
    return tasks
