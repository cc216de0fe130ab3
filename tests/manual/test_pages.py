"""Every link of the manual leads somewhere, and every command line in it is one that the CLI takes."""

import re

import pytest

from agentweb.cli.arguments import UsageError
from agentweb.core.errors import CommandError
from tests.agentweb.cli import lines
from tests.manual.pages import FENCED, PAGES
from tests.support.server import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
CODE = re.compile(r"\bERR_[A-Z_]*[A-Z]\b")
COMMAND = re.compile(r"(?:^|\$\(|&& |\| |-- )(?:\$ |[A-Z_]+=\S+ )*(agentweb [a-z-].*)")


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    parts = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


@each_page
def test_links_and_anchors_resolve(page):
    assert [(to, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []


def test_the_readme_lists_every_page():
    assert set((ROOT / "docs").glob("*.md")) - {to for to, _ in links(ROOT / "README.md")} == set()


@each_page
def test_error_codes_exist(page):
    # That page names those of android-emu-agent that are gone.
    if page.name != "migrating.md":
        assert set(CODE.findall(prose(page))) <= set(CODE.findall(prose(ROOT / "docs" / "errors.md")))


def command_lines(page):
    """Each with whether it must be whole. In a sentence, a command may be named without its arguments."""
    for language, text in FENCED.findall(page.read_text(encoding="utf-8")):
        for line in text.replace("\\\n", " ").splitlines():
            if (found := COMMAND.search(line.strip())) and (language in ("sh", "bash") or line[0] == "$"):
                yield found[1].removesuffix(")"), True
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if (found := COMMAND.search(" ".join(span.replace("\\|", "|").split()))) and not re.search(
            "[…[]", span
        ):
            yield found[1].removesuffix(')"'), False


@each_page
def test_command_lines_parse(page):
    faults = {}
    for line, is_whole in command_lines(page):
        try:
            # N is a placeholder for a number.
            lines.check(re.sub(r"(?<= )N\b", "1", line))
        except (UsageError, CommandError, ValueError) as fault:
            if is_whole or not re.search("is missing|needs a value|Field required", str(fault)):
                faults[line] = str(fault)

    assert faults == {}


def test_the_manual_has_command_lines_to_check():
    assert ("agentweb action tap g1a1 --settle", True) in command_lines(ROOT / "README.md")
    assert ("agentweb completion zsh", False) in command_lines(ROOT / "docs" / "cli.md")
