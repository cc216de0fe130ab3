"""The manual's Markdown, as the tests read it."""

import re

from tests.support.server import ROOT

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
PAGES = sorted(
    [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"), *(ROOT / "agentweb" / "skill").rglob("*.md")]
)


def block(page, marker):
    """The first fenced block of a page that has these words."""
    found = FENCED.findall((ROOT / page).read_text(encoding="utf-8"))
    return next(text for _, text in found if marker in text)
