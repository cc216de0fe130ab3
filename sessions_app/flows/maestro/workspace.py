"""A workspace's `config.yaml`: which of a folder's flows run, and in what order."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sessions_app.flows.errors import Problem, invalid
from sessions_app.flows.maestro import shapes
from sessions_app.flows.maestro.document import MisreadError, Node, misread, read_documents
from sessions_app.flows.maestro.shapes import listing, literal

if TYPE_CHECKING:
    import regex

# The variables through which a workspace's settings reach its flows.
OUTPUT_VARIABLE = "MAESTRO_TEST_OUTPUT_DIR"
NO_ANIMATIONS_VARIABLE = "MAESTRO_DISABLE_ANIMATIONS"

_WORDS = listing(literal())
_GLOB_PART = re.compile(r"\*\*+|\[!?|\\?.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]", "[": "[", "[!": "[^", "]": "]", "-": "-", "{": "(?:", "}": ")"}
_GLOB_TIMEOUT_S = 1.0


@dataclass(frozen=True)
class Glob:
    """Java's kind: `*` stays within a folder, `**` does not, and `{a,b}` is either."""

    pattern: "regex.Pattern[str]"
    excludes: bool

    @classmethod
    def read(cls, node: Node) -> "Glob":
        import regex

        written = literal()(node)
        parts: list[str] = []
        for part in _GLOB_PART.findall(written.removeprefix("!").removeprefix("./")):
            if part == "," and parts.count("(?:") > parts.count(")"):
                parts.append("|")
            else:
                parts.append(".*" if part[:2] == "**" else _WILDCARDS.get(part) or regex.escape(part[-1]))
        try:
            return cls(regex.compile("".join(parts)), written.startswith("!"))
        except (regex.error, RecursionError):
            raise misread(node.place, "This is not a glob.", "Close each [ and {.") from None


@dataclass(frozen=True)
class Workspace:
    globs: list[Glob] = field(default_factory=list)
    include_tags: Collection[str] = ()
    exclude_tags: Collection[str] = ()
    # The names of the flows that run first, one after another on one device.
    order: list[str] = field(default_factory=list)
    continues_on_failure: bool = True
    variables: dict[str, str] = field(default_factory=dict)

    def has(self, path: str) -> bool:
        """`path` is from the workspace's folder. Without globs, only that folder's own flows count."""
        hits = [glob.excludes for glob in self.globs if glob.pattern.fullmatch(path, timeout=_GLOB_TIMEOUT_S)]
        has_default = all(glob.excludes for glob in self.globs)
        return not any(hits) and ("/" not in path if has_default else bool(hits))

    def admits(self, tags: Collection[str]) -> bool:
        is_included = not self.include_tags or any(tag in self.include_tags for tag in tags)
        return is_included and not any(tag in self.exclude_tags for tag in tags)


def _ignored(node: Node) -> None:
    """For iOS, or for Maestro's cloud."""


_ORDER = shapes.record("executionOrder", {"flowsOrder": _WORDS, "continueOnFailure": literal(shapes.flag)})
_ANDROID = shapes.record("android", {"disableAnimations": literal(shapes.flag)})
_FIELDS = {
    "flows": lambda node: [Glob.read(node)] if isinstance(node.value, str) else listing(Glob.read)(node),
    "includeTags": _WORDS,
    "excludeTags": _WORDS,
    "executionOrder": _ORDER,
    "testOutputDir": literal(),
    "platform": shapes.record("platform", {"android": _ANDROID, "ios": _ignored}),
}


def read_workspace(file: str, text: str) -> Workspace:
    try:
        documents = read_documents(file, text, [])
        if len(documents) > 1:
            raise misread(documents[1].place, "A workspace's settings have no second part.", "Remove it.")
        given = shapes.open_record("a workspace", _FIELDS)(documents[0]) if documents else {}
    except MisreadError as fault:
        problem = Problem(fault.place, fault.mistake.reason, fault.mistake.suggestion)
        raise invalid([problem], is_json=False) from None
    variables = {OUTPUT_VARIABLE: given["testOutputDir"]} if "testOutputDir" in given else {}
    if given.get("platform", {}).get("android", {}).get("disableAnimations"):
        variables[NO_ANIMATIONS_VARIABLE] = "true"
    order = given.get("executionOrder", {})
    return Workspace(
        given.get("flows", []),
        given.get("includeTags", ()),
        given.get("excludeTags", ()),
        order.get("flowsOrder", []),
        order.get("continueOnFailure", True),
        variables,
    )
