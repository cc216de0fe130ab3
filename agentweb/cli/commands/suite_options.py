"""`task test`'s `--shard` and `--matrix`."""

import itertools
import math
import re

from agentweb.cli.arguments import UsageError
from agentweb.client.table import load_specs, next_words

_MOST_VARIANTS = 256


def shard_of(given: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", given.strip(), re.ASCII)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError("--shard takes a part and the number of parts, from 1/4 to 4/4.", "task test")
    return int(match[1]), int(match[2])


def variants_of(entries: list[str]) -> list[dict[str, str]]:
    """Every combination. Without a matrix there is one, which sets nothing."""
    axes: dict[str, list[str]] = {}
    for entry in entries:
        written, _, listed = entry.partition("=")
        name, values = written.strip().replace("-", "_"), [value.strip() for value in listed.split(",")]
        if not all(values):
            raise UsageError("--matrix takes a setting and its values, as font_scale=1,2.", "task test")
        if name not in (settings := _settings()):
            raise UsageError(f"{written[:40]!r} is not a setting. Use {', '.join(settings)}.", "task test")
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *values]))
    if math.prod(map(len, axes.values())) > _MOST_VARIANTS:
        raise UsageError(f"--matrix takes up to {_MOST_VARIANTS} combinations.", "task test")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _settings() -> list[str]:
    return next_words("device set", load_specs())
