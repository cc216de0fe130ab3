"""The `help` tool, by which a model finds the commands that are not in its list."""

import json
import re
from collections.abc import Mapping
from difflib import get_close_matches

from agentweb.client.suggestions import KNOWN_ELSEWHERE
from agentweb.client.table import Fields
from agentweb.core.destructive import is_destructive
from agentweb.mcp.tools import Tool, tool_name

_MOST_WITH_FIELDS = 3
_MOST_FOUND = 15
_MOST_WORDS = 12
_HOW_TO_RUN = 'Run one with batch: {"commands": [{"command": NAME, FIELD: VALUE}]}'


def help_text(about: str, tools: Mapping[str, Tool]) -> str:
    name = tool_name(about.strip().lower())
    found = [name] if name in tools else _search(about, tools)
    if not found:
        note = f"Nothing matches {about[:80]!r}. " if name else ""
        return f"{note}Ask about a name for its fields.\n{_index(tools)}\n{_HOW_TO_RUN}"
    whole, brief = found[:_MOST_WITH_FIELDS], found[_MOST_WITH_FIELDS:_MOST_FOUND]
    lines = [line for each in whole for line in _described(each, tools[each])]
    lines += [f"{each}: {tools[each]['description']}" for each in brief]
    lines += [f"Also: {', '.join(found[_MOST_FOUND:])}"] if found[_MOST_FOUND:] else []
    return "\n".join([*lines, _HOW_TO_RUN])


def nearest(name: str, tools: Mapping[str, Tool]) -> list[str]:
    near = get_close_matches(name[:80], tools, n=1, cutoff=0.8) or _search(name, tools)
    return [each for each in near if not is_destructive(each)]


def _index(tools: Mapping[str, Tool]) -> str:
    groups: dict[str, list[str]] = {}
    for name in sorted(tools):
        first, joint, rest = name.partition("_")
        groups.setdefault(first + joint, []).append(rest)
    return "\n".join(f"{start}{{{','.join(ends)}}}" if ends[0] else start for start, ends in groups.items())


def _search(about: str, tools: Mapping[str, Tool]) -> list[str]:
    """The best first. A word counts most in a command's name, and more if few commands have it."""
    tools = {name: tool for name, tool in tools.items() if name != "help"}
    scores = dict.fromkeys(tools, 0.0)
    for word in re.findall(r"[^\W_]{2,}", about.lower())[:_MOST_WORDS]:
        # So that "rotate" finds "rotation", and "logs" finds "log".
        stem = word.removesuffix("s")[:5] if len(word) > 3 else word
        weights = {name: weight for name, tool in tools.items() if (weight := _weight(stem, name, tool))}
        if (known := tool_name(KNOWN_ELSEWHERE.get(word, ""))) in tools:
            weights[known] = 8
        for name, weight in weights.items():
            scores[name] += weight / len(weights) ** 0.5
    best = max(scores.values())
    return sorted((name for name in tools if scores[name] > best / 4), key=lambda n: (-scores[n], len(n)))


def _weight(stem: str, name: str, tool: Tool) -> int:
    def is_in(text: str) -> bool:
        return bool(re.search(rf"(?<![a-z]){re.escape(stem)}", text.lower()))

    fields = " ".join(f"{key} {field.get('description', '')}" for key, field in tool["properties"].items())
    return 6 * is_in(name) + 3 * is_in(tool["description"]) + is_in(fields)


def _described(name: str, tool: Tool) -> list[str]:
    lines = [f"{name}: {tool['description']}"]
    for key, field in tool["properties"].items():
        facts = [_kind(field), *["required"] * (key in tool["required"])]
        facts += [f"default {json.dumps(field['default'])}"] if "default" in field else []
        lines += [f"  {key} ({', '.join(facts)}) {field.get('description', '')}".rstrip()] * (key != "device")
    return lines


def _kind(field: Fields) -> str:
    if "items" in field:
        return f"array of {_kind(field['items'])}"
    return "|".join(map(str, field.get("enum", ()))) or str(field.get("type", "any"))
