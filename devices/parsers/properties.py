"""`getprop`."""

import re

# A value may run over several lines.
_PROPERTY = re.compile(r"^\[([^\]\n]+)\]: \[(.*?)\]\r?$", re.MULTILINE | re.DOTALL)


def parse_properties(text: str) -> dict[str, str]:
    return dict(_PROPERTY.findall(text))
