"""The CLI on a real terminal, and in real shells."""

import os
import re
from pathlib import Path

import pytest

from tests.agentweb.cli.terminal import on_a_terminal
from tests.support import needs
from tests.support.scenes import button, screen, tapped
from tests.support.server import AGENTWEB

ESCAPE = re.compile(r"\x1b\[[\d;]*m")
SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(agentweb completion bash)"'),
    "zsh": (
        ["-f", "-i"],
        'bindkey -e; autoload -Uz compinit; compinit -uD; eval "$(agentweb completion zsh)"',
    ),
    "fish": (["--no-config", "-i"], "set fish_autosuggestion_enabled 0; agentweb completion fish | source"),
}


def test_colour_is_only_for_text_on_a_terminal(session, server, phone):
    phone.show(screen(button("ERR_X: ✓")))
    env = {name: value for name, value in server.env.items() if name != "NO_COLOR"}
    find = ["ui", "find", "role:button"]

    painted = on_a_terminal([AGENTWEB, *find], env)
    plain = on_a_terminal([AGENTWEB, *find], env | {"NO_COLOR": "1"})

    assert re.search(r'\x1b\[36m\^g\d+a1\x1b\[0m button "ERR_X: ✓"', painted)
    assert not ESCAPE.search(plain + server.cli(*find, env={"TERM": "xterm", "NO_COLOR": ""}).stdout)
    assert not ESCAPE.search(on_a_terminal([AGENTWEB, *find, "--json"], env))


def test_progress_goes_to_the_terminal_and_only_data_to_a_file(session, server, tmp_path):
    (tmp_path / "flow.aea").write_text("wait idle\n")

    with (tmp_path / "out").open("w") as out:
        shown = on_a_terminal(
            [AGENTWEB, "task", "run", "flow.aea", "--json"], server.env, stdout=out, cwd=tmp_path
        )

    assert "Running flow" in shown
    assert (tmp_path / "out").read_text().startswith('{\n  "')
    assert "Running" not in (tmp_path / "out").read_text()


def test_a_ref_needs_no_caret(session, server, phone):
    phone.show(screen(button("Pay")))

    assert server.cli("action", "tap", session.ref_of(label="Pay").removeprefix("^")).returncode == 0
    assert tapped(phone) == ["Pay"]


@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_devices_and_files(rig, shell, tmp_path):
    options, set_up = SHELLS[shell]
    (tmp_path / "release.apk").touch()
    path = f"{Path(AGENTWEB).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "HOME": str(tmp_path), "AGENTWEB_HOME": str(rig.server.home), "LANG": "C.UTF-8"}
    # Ctrl-A goes to the line's start, so that the completed line is saved and not run.
    typed = f"{set_up}\ragentweb app ins\t--dev\t{rig.serial[:-1]}\trel\t >line\x01echo \rexit\r"

    shown = on_a_terminal([needs.program(shell), *options], env, typed=typed, cwd=tmp_path)

    completed = (tmp_path / "line").read_text()
    assert completed == f"agentweb app install --device {rig.serial} release.apk\n", shown
