"""The skill: its examples run, its commands and codes exist, and it installs where agents look."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from agentweb.cli.arguments import options_of
from tests.sessions_app.flows.support import passes
from tests.support.server import AGENTWEB, ROOT, SPECS

SKILL = ROOT / "agentweb" / "skill" / "agentweb"
PAGES = {str(path.relative_to(SKILL)): path.read_text() for path in sorted(SKILL.rglob("*.md"))}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


# What each page's example must have done to the phone.
EFFECTS = {
    "SKILL.md": lambda phone: (phone.signed_in_as, phone.cart) == ("ada@example.com", {"Ocean Lamp": 1}),
    "references/selectors.md": lambda phone: phone.cart == {"Plum Camera": 1},
    "references/flows.md": lambda phone: phone.foreground.endswith("AccountActivity"),
    "references/evidence.md": lambda phone: phone.elements("sign_in"),
    "references/debugging.md": lambda phone: any("meminfo" in each.name for each in phone.requests),
}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text, "sh")])
def test_a_pages_example_runs(server, phone, tmp_path, page):
    env = server.env | {"PATH": f"{Path(AGENTWEB).parent}{os.pathsep}{os.environ['PATH']}"}

    for script in blocks(PAGES[page], "sh"):
        ran = subprocess.run(["sh", "-exc", script], env=env, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    assert EFFECTS[page](phone)
    assert server.call("session list")["sessions"] == []


def test_its_flow_passes(session, phone):
    (script,) = blocks(PAGES["references/flows.md"], "aea")

    passes(session, script)

    assert phone.cart == {"Amber Mug": 1}


def test_each_command_and_option_in_its_prose_exists():
    groups = {name.split()[0] for name in SPECS if " " in name}
    spans = re.findall(r"(?<!`)`(?:agentweb )?([a-z]+ [^`\n]+)`", "".join(PAGES.values()))
    commands = [span for span in spans if span.split()[0] in groups]
    assert len(commands) > 50

    for span in commands:
        name = next((name for name in SPECS if f"{span} ".startswith(f"{name} ")), None)
        assert name, f"`{span}` is no command"
        flags = {flag for option in options_of(SPECS[name]) for flag in option["flags"]}
        assert {word for word in shlex.split(span) if word.startswith("--")} <= flags, span


def test_every_error_has_its_recovery():
    codes = set(re.findall(r"`(ERR_\w+)`", (ROOT / "docs" / "errors.md").read_text()))
    rows = re.findall(r"^\| (`ERR_.*`) \| \S.* \|$", PAGES["references/errors.md"], re.MULTILINE)

    covered = set(re.findall(r"ERR_\w+", " ".join(rows)))

    assert covered == codes, "Name each code in a row of agentweb/skill/agentweb/references/errors.md."


def test_it_is_short_and_leads_to_every_page():
    text = PAGES["SKILL.md"]
    front = yaml.safe_load(text.split("---\n")[1])

    assert (front["name"], len(front["description"]) < 1024) == (SKILL.name, True)
    assert len(text.encode()) < 4000
    assert set(re.findall(r"\]\((.+?)\)", text)) == PAGES.keys() - {"SKILL.md"}


@pytest.fixture
def skills(tmp_path):
    """Runs `agentweb skills …` in a project, as somebody whose home is tmp_path/home."""
    (project := tmp_path / "project").mkdir()
    inherited = {k: v for k, v in os.environ.items() if k not in ("CLAUDE_CONFIG_DIR", "CODEX_HOME")}

    def run(*words, **env):
        env = inherited | {"HOME": str(tmp_path / "home")} | env
        ran = subprocess.run(
            [AGENTWEB, "skills", *words, "--json"], env=env, cwd=project, capture_output=True
        )
        return json.loads(ran.stdout or "{}") | {"exit": ran.returncode}

    return run


@pytest.mark.parametrize(
    ("options", "variable", "scope", "folder"),
    [
        ("", None, "global", "home/.claude/skills"),
        ("", "CLAUDE_CONFIG_DIR", "global", "chosen/skills"),
        ("--project", None, "project", "project/.claude/skills"),
        ("--agent codex", None, "global", "home/.codex/skills"),
        ("--agent codex", "CODEX_HOME", "global", "chosen/skills"),
        ("--agent vscode --project", None, "project", "project/.agents/skills"),
        ("--agent codex --project", None, "project", "project/.agents/skills"),
        ("--agent vscode", None, "global", "home/.copilot/skills"),
        ("--dir ~/other", None, "custom", "home/other"),
    ],
)
def test_it_goes_where_the_agent_looks(skills, tmp_path, options, variable, scope, folder):
    installed = skills(
        "install", *options.split(), **({variable: str(tmp_path / "chosen")} if variable else {})
    )

    assert (installed["scope"], installed["path"]) == (scope, str(tmp_path / folder / "agentweb"))
    assert (tmp_path / folder / "agentweb" / "SKILL.md").read_text() == PAGES["SKILL.md"]


@pytest.mark.parametrize("options", ["--agent emacs", "--copy --symlink", "--dir x --project"])
def test_options_that_name_no_place_are_refused(skills, tmp_path, options):
    assert skills("install", *options.split())["exit"] == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["project"]


def test_it_replaces_its_own_and_nothing_else_without_force(skills, tmp_path):
    place = tmp_path / "home" / ".claude" / "skills" / "agentweb"
    place.mkdir(parents=True)
    (place / "notes.md").write_text("mine")

    def state():
        return skills("list")["targets"][0]["state"]

    assert (skills("install")["error"]["code"], state()) == ("ERR_SKILL_TARGET_EXISTS", "unmanaged")
    assert (place / "notes.md").read_text() == "mine"
    assert (skills("install", "--force", "--copy")["mode"], state()) == ("copy", "copy")
    assert not (place / "notes.md").exists()
    assert (skills("install")["mode"], state()) == ("symlink", "symlink")
    assert skills("install", "--copy")["exit"] == 0
    assert (place.is_symlink(), list(place.parent.iterdir())) == (False, [place])
    assert (Path(skills("path")["path"]) / "SKILL.md").read_text() == PAGES["SKILL.md"]


def test_a_folder_that_cannot_be_made_is_named(skills, tmp_path):
    (tmp_path / "project" / "file").write_text("")

    assert skills("install", "--dir", "file")["error"]["code"] == "ERR_CANNOT_WRITE"
