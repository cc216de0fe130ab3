"""Files as people save them, the reference's routes, and input that nobody meant."""

import json
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import CommandError
from agentweb.core.table import COMMANDS
from devices.screen import parse_target
from devices.screen.selectors import write_term
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.reading import MAX_FLOW_BYTES, decode
from sessions_app.flows.variables import Variables
from sessions_app.flows.writing import aea_selector, aea_text
from tests.sessions_app.flows import test_ad, test_aea_and_json
from tests.sessions_app.flows.support import EXAMPLES, requests_of, written
from tests.support import needs

QUICK = settings(max_examples=200, derandomize=True, deadline=None)
# Exits with 99 if the command has loaded any of the server's libraries.
WITHOUT_THE_SERVER = """import sys
from agentweb.cli.main import main
code = main()
sys.exit(99 if {"django", "pydantic", "celery"} & sys.modules.keys() else code)"""


def validate(home, *words):
    program = [sys.executable, "-c", WITHOUT_THE_SERVER, "task", "validate", *map(str, words)]
    ran = subprocess.run(program, env={"AGENTWEB_HOME": str(home / "home")}, capture_output=True, text=True)
    assert not (home / "home").exists()
    return ran


def test_the_examples_validate_without_a_server(tmp_path):
    ran = validate(tmp_path, EXAMPLES / "shop", EXAMPLES / "signing-in")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert f"✓ {EXAMPLES}/shop/checkout.aea: 11 steps, 3 checks" in ran.stdout.splitlines()


def test_the_examples_of_the_reference_validate():
    formats = needs.captures().parent / "reference" / "formats.md"
    blocks = re.findall(
        r"```\w*\n(.*?)```", formats.read_text() if formats.exists() else pytest.skip("No reference."), re.S
    )
    examples = {"a.aea": 'name "rename', "a.json": '{"name"', "a.ad": "# @desc"}
    texts = {
        name: next(block for block in blocks if block.startswith(start)) for name, start in examples.items()
    }

    plans = [compile_flow(name, text, Variables(validating=True)).plan() for name, text in texts.items()]

    assert [(plan["step_count"], plan["verifier_count"]) for plan in plans] == [(4, 2), (3, 2), (2, 0)]


def test_each_files_mistakes_are_listed_with_the_file_that_has_them(tmp_path):
    first = written(tmp_path, a_aea="include part.aea\nbakc\n", part_aea="back\ntap idd:a\n", b_ad="back\n")

    ran = validate(tmp_path, first, tmp_path / "b.ad", tmp_path / "absent.ad", "--json")

    faulty, sound, absent = json.loads(ran.stdout)["flows"]
    places = [
        (each["source"], each["line"], each["column"]) for each in faulty["error"]["context"]["problems"]
    ]
    assert places == [(first, 2, 1), (str(tmp_path / "part.aea"), 2, 5)]
    assert (ran.returncode, sound["plan"]["step_count"], absent["error"]["code"]) == (
        1,
        1,
        "ERR_FILE_NOT_FOUND",
    )


def test_what_looks_like_a_flow_is_named_with_the_cause(tmp_path):
    texts = {
        "a.aea": "back",
        "win.aea.txt": "back",
        "capital.json": '{"Steps": [{"action": "back"}]}',
        "bare.json": '[{"action": "back"}]',
        "data.json": '{"step": 1}',
        "old.aea.bak": "back",
        "notes.txt": "back",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)

    ran = validate(tmp_path, tmp_path)

    said = ran.stdout.replace(f"{tmp_path}/", "")
    assert (ran.returncode, "notes.txt" in said) == (1, False)
    for cause in (
        "win.aea.txt:1:1: It is not JSON: expecting value.\nHint: A script's name must end in .aea",
        "capital.json:1:2: 'Steps' is not a key of a task.\nHint: Did you mean steps?",
        "bare.json:1:1: It is not a JSON object",
        "Left out as no steps were found in it: data.json",
        "Left out as its name does not end as a flow's does: old.aea.bak",
    ):
        assert cause in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_means_the_same_however_it_was_saved(encoding, line_end):
    texts = {
        "a.aea": "# ünï\n\ttype\u00a0café \n",
        "a.ad": "env A=café\n\ntype ${A}\n",
        "a.json": '{"steps":\n[{"action": "type", "text": "café"}]}\n',
    }
    for name, text in texts.items():
        saved = text.replace("\n", line_end).encode(encoding)
        assert requests_of(name, decode(saved, name)) == [("action type", {"text": "café"})]


def test_another_encoding_and_a_huge_file_are_refused_by_name():
    with pytest.raises(CommandError, match=r"a\.aea:2:9: The file is not UTF-8"):
        decode("back\ntype café".encode("cp1252"), "a.aea")
    with pytest.raises(CommandError, match=r"a\.aea:2:9: The file is not UTF-8: it has the byte 0xe9"):
        decode(b"\xef\xbb\xbf" + "back\ntype café!".encode("cp1252"), "a.aea")
    with pytest.raises(CommandError, match="over 1 MiB"):
        decode(b"\n" * (MAX_FLOW_BYTES + 1), "a.aea")


def test_the_routes_answer_in_the_references_shapes(server):
    task = {"name": "n", "steps": [{"action": "back", "verify": [{"type": "idle"}]}]}
    of_task = server.call("task json validate", task=task)
    of_script = server.call("task script validate", script="name n\nback\nverify idle")
    refused = server.call("task script validate", script="back\nbakc", source_name="b.aea")

    assert (of_task["status"], of_task["step_count"], of_task["verifier_count"]) == ("done", 1, 1)
    assert of_script["plan"].items() <= of_task.json.items()
    assert (of_script["source_name"], of_script["task"]["steps"][0]["action"]) == ("<script>", "back")
    assert (refused.status, refused.code) == (400, "ERR_TASK_SCRIPT_INVALID")
    assert {"source": "b.aea", "line": 2}.items() <= refused.error["context"].items()


def lines_like(statements):
    words = sorted({word for line in statements for word in line.split()})
    odd = st.sampled_from(['""', "-1", "1e99", "${A}", "${B}", "\\", "'", "=", "||", "\0", "²", "@e1"])
    rest = st.lists(st.sampled_from(words) | odd | st.text(max_size=3), max_size=3)
    cut = st.tuples(st.sampled_from(statements), st.integers(1, 6), rest)
    return cut.map(lambda parts: " ".join([*parts[0].split()[: parts[1]], *parts[2]]))


def compiles_to_commands_or_is_refused(name, text):
    flow = None
    with suppress(CommandError):
        flow = compile_flow(name, text, Variables({"A": ""}))
    for step in [*flow.steps, *flow.final_checks] if flow else ():
        for command, fields in step.requests:
            COMMANDS[command].validate(fields)


@QUICK
@given(lines_like([each[0] for each in test_aea_and_json.STATEMENTS]), lines_like(list(test_ad.STATEMENTS)))
def test_whatever_a_script_is_it_is_refused_or_its_commands_take_it(aea, ad):
    compiles_to_commands_or_is_refused("a.aea", aea)
    compiles_to_commands_or_is_refused("a.ad", ad)


ODD_JSON = st.sampled_from(
    [None, True, -1, 1.5, 1e99, "", "x", "${A}", [], [1], [{}], {}, {"text": 1}, {"a": "b"}]
)


@QUICK
@given(st.sampled_from(test_aea_and_json.STATEMENTS), st.data())
def test_whatever_a_task_holds_it_is_refused_or_its_commands_take_it(statement, data):
    _, kind, operation, _, fields = statement
    step = {kind: operation, **fields}
    step[data.draw(st.sampled_from([*step, "name", "verify", "selector", "kind", "op", "id"]))] = data.draw(
        ODD_JSON
    )
    task = {
        "steps": [step],
        data.draw(st.sampled_from(["name", "pre", "params", "verifiers"])): data.draw(ODD_JSON),
    }
    compiles_to_commands_or_is_refused("a.json", json.dumps(task))
    compiles_to_commands_or_is_refused("a.json", json.dumps({"steps": [step]}))


@QUICK
@given(st.text("ab \"'\\#$={}|:()\u00a0é", min_size=1), st.booleans())
def test_what_is_written_into_a_script_is_read_back(text, as_one_word):
    selector = f"{write_term('text', text)} enabled:true"
    script = f"type {aea_text(text)}\ntap {aea_selector(selector, as_one_word=as_one_word)}"

    typed, tapped = (fields for _, fields in requests_of("a.aea", script))

    assert typed["text"] == text
    assert parse_target(tapped["ref"]).alternatives[0].terms == parse_target(selector).alternatives[0].terms
