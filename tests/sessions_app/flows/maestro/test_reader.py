"""What is read from Maestro's files, and what is said about their mistakes."""

import csv
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentweb.cli.commands.flow_files import read_flow_file
from agentweb.core.errors import CommandError
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.maestro.document import Node
from sessions_app.flows.maestro.shapes import TRUTH
from sessions_app.flows.maestro.workspace import read_workspace
from sessions_app.flows.model import ANY, Place, walk
from sessions_app.flows.variables import Variables
from tests.devices.screen.dumps import CAPTURES, needs_captures
from tests.sessions_app.flows.support import EXAMPLES, problems_of, refusal_of

HEAD = "appId: com.example.app\n---\n"


def statements(flow):
    return [("  " * depth + step.statement) for step, depth in walk(flow.steps)]


@needs_captures
def test_every_real_flow_and_workspace_is_valid():
    folder = CAPTURES / "maestro"
    with (folder / "SOURCES.tsv").open() as listed:
        entries = [row["file"] for row in csv.DictReader(listed, delimiter="\t") if row["role"] == "entry"]

    flows = [
        compile_flow(str(folder / name), read_flow_file(folder / name), None, read_flow_file)
        for name in entries
    ]
    workspaces = [read_workspace(str(path), read_flow_file(path)) for path in folder.rglob("config.yaml")]

    assert (len(flows), [note for flow in flows for note in flow.notes]) == (30, [])
    assert sum(len(statements(flow)) for flow in flows) == 705
    assert sorted(len(workspace.order) for workspace in workspaces) == [2, 33]


def test_a_subflow_brings_its_hooks_and_is_found_beside_the_file_that_names_it():
    includes = {
        "parts/a.yml": "appId: x\nonFlowStart: [back]\nonFlowComplete: [stopApp]\n---\n"
        "- runScript: ../js/a.js",
        "js/a.js": "output.a = 1",
    }
    text = "appId: ${APP || 'a.b'}\nname: Buy\ntags: [smoke, No]\nowner: qa\n---\n- runFlow: ../parts/a.yml"

    flow = compile_flow("flows/buy.yaml", text, None, includes)

    assert (flow.name, flow.app, flow.headers.tags) == ("Buy", "a.b", ["smoke", "No"])
    assert statements(flow) == ["runFlow: ../parts/a.yml", "  back", "  runScript: ../js/a.js", "  stopApp"]
    assert str(flow.steps[0].body[1].place) == "parts/a.yml:5:3"


def test_a_step_shows_its_label_or_its_fields_but_nothing_that_it_types():
    text = """
- inputText: hunter2
- inputText: ${PASSWORD}
- setClipboard: {text: hunter2}
- evalScript: ${output.word = 'hunter2'}
- launchApp: {clearState: true, arguments: {word: hunter2}}
- runFlow: {env: {WORD: hunter2}, commands: [action: back]}
- tapOn: {text: 012, label: Choose the month}
- scrollUntilVisible: {element: {text: 12:30, optional: true}}
"""
    flow = compile_flow("a.yaml", HEAD + text)

    assert statements(flow) == [
        *("inputText: …", "inputText: ${PASSWORD}", "setClipboard: …", "evalScript: …"),
        *("launchApp: {clearState: true}", "runFlow", "  back", "Choose the month"),
        "scrollUntilVisible: {element: {text: 12:30, optional: true}}",
    ]
    assert [step.optional for step in flow.steps] == [False] * 7 + [True]


def test_the_callers_files_are_known_before_the_run_as_far_as_variables_tell():
    part = (
        HEAD
        + "- assertScreenshot: ${ROOT}/${maestro.platform}/${NAME}\n- takeScreenshot: ${ROOT}/${output.n}"
    )
    text = "appId: a\nenv:\n  ROOT: ${ROOT || 'shots/all'}\n---\n- addMedia: [../a.png]\n"
    text += "- runFlow: {file: part.yaml, env: {NAME: '${KIND}-cart'}}"

    flow = compile_flow("f/a.yaml", text, Variables({"KIND": "full"}), {"f/part.yaml": part})

    assert flow.files == {"a.png"}
    assert flow.possible_files == {"f/shots/all/android/full-cart.png", "shots/all/android/full-cart.png"}
    assert flow.steps[1].body[1].save_as == f"shots/all/{ANY}.png"


@pytest.mark.parametrize(
    ("commands", "line", "column", "said"),
    [
        ("- tapon: Pay", 3, 3, "Did you mean tapOn?"),
        ("- tapOn:\n    txt: Pay", 4, 5, "Did you mean text?"),
        ("- tapOn:\n  id: pay", 4, 3, "indent it further"),
        ("- tapOn", 3, 3, "No element is named"),
        ("- tapOn:\n    id: a\n    text: #4711", 5, 10, "quotes around a #"),
        ("- tapOn: {point: '50%,101%'}", 3, 18, "is not a point"),
        ("- tapOn: {id: a, below: {index: first}}", 3, 33, "whole number"),
        ("- tapOn: {css: .pay}", 3, 16, "web flows"),
        ("- tapOn: [Pay]", 3, 10, "Put quotes"),
        ("- tapOn: !important", 3, 10, "in quotes"),
        ("- tapOn: '((a{999}){999}){999}'", 3, 10, "repeat counts"),
        ("- assertVisible: {text: a, timeout: 5}", 3, 28, "extendedWaitUntil"),
        ("- assertTrue: ${a} == 1", 3, 15, "could never fail"),
        ("- assertTrue: ${price == '$5'}", 3, 15, "cannot hold another $"),
        ("- assertWithAI: It looks right", 3, 3, "assertWithAI asks a model"),
        ("- extractTextWithAI: The total", 3, 3, "extractTextWithAI asks a model"),
        ("- assertNoDefectsWithAI", 3, 3, "assertNoDefectsWithAI asks a model"),
        ("- pressKey: Entr", 3, 13, "Did you mean Enter?"),
        ("- swipe: {start: '1,1'}", 3, 10, "`start` and `end`"),
        ("- launchApp: {permissions: {camra: allow}}", 3, 29, "Did you mean camera?"),
        ("- setLocation: {latitude: 91, longitude: 0}", 3, 27, "from -90 to 90"),
        ("- extendedWaitUntil: {timeout: 5}", 3, 22, "Nothing is waited for"),
        ("- repeat: {commands: [back]}", 3, 11, "would never end"),
        ("- runFlow: {when: {}, commands: [back]}", 3, 19, "condition is empty"),
        ("- runFlow: lost.yaml", 3, 12, "relative to this file"),
        ("- runFlow: a.yaml", 3, 12, "include itself"),
        ("- retry:\n    commands:\n      - back\n      - bak", 6, 9, "Did you mean back?"),
        ("- tapOn:\n\tid: a", 4, 1, "not with tabs"),
        ('- tapOn: "Pay\n- back', 3, 10, "Close the quote"),
        ('- tapOn: "\\d+"', 3, 11, "single quotes"),
        ("- tapOn:\n    id:\xa0a\n    text: b", 5, 9, "no-break spaces"),
        ("- tapOn: Total: 5", 3, 15, "Put quotes"),
        ("- tapOn: a\0", 3, 11, "Remove it"),
        ("- back\n---\n- back", 5, 1, "third part"),
        ("- " + "[" * 200, 3, 63, "nests over"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_has_its_place_and_a_suggestion(commands, line, column, said):
    [(*place, message)] = problems_of("a.yaml", HEAD + commands, None, {"a.yaml": HEAD + commands})

    assert (place, said in message) == ([line, column], True), message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- back", "no header"),
        ("name: a\n---\n- back", "no appId"),
        ("appId: a", "no commands"),
        ("url: https://example.com\n---\n- back", "web browser"),
        ("appId: a\nonFlowstart: [back]\n---\n- back", "Did you mean onFlowStart?"),
        ("appId: a\ntags: smoke\n---\n- back", "A list belongs here"),
        ("appId: a\njsEngine: rhino\n---\n- back", "Rhino"),
    ],
)
def test_a_faulty_header_is_refused(text, said):
    assert said in problems_of("a.yml", text)[0][2]


def test_every_mistake_is_listed_under_its_own_file():
    refused = refusal_of(
        "a.yaml", HEAD + "- bak\n- runFlow: b.yaml\n- scrol", None, {"b.yaml": HEAD + "- tap"}
    )

    assert re.findall(r"^\S+", refused.message, re.MULTILINE) == ["a.yaml:3:3:", "a.yaml:5:3:", "b.yaml:3:3:"]


def test_what_maestro_passes_over_in_silence_gets_a_warning():
    text = "- inputText: {text: a, id: b}\n- tapOn: {id: a, id: b}\n- evalScript: output.a = 1\n"

    notes = compile_flow("a.yaml", HEAD + text + "- runFlow: {when: {true: A == 1}, commands: [back]}").notes

    assert sorted(note.split()[0] for note in notes) == [
        f"a.yaml:{at}:" for at in ("3:24", "4:18", "5:15", "6:26")
    ]


def test_aliases_and_subflows_cannot_multiply_without_end():
    aliases = "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
    deep = "".join(f"a{n}: &a{n} {{below: *a{n - 1}}}\n" for n in range(1, 400))
    parts = {f"{n}.yaml": HEAD + f"- runFlow: {n + 1}.yaml\n" * 9 for n in range(12)} | {
        "12.yaml": HEAD + "- back"
    }

    assert "100,000 values" in refusal_of("a.yaml", f"a0: &a0 x\n{aliases}{HEAD}- back").message
    assert "nests over" in refusal_of("a.yaml", f"a0: &a0 x\n{deep}{HEAD}- tapOn: *a399").message
    large = {"b.yaml": HEAD + "- back\n#" + "x" * 1_000_000}
    assert "too large" in refusal_of("a.yaml", HEAD + "- runFlow: b.yaml\n" * 900, None, large).message
    doubling = {
        f"{n}.yaml": f"env: {{A: '${{A}}${{A}}${{A}}'}}\n{HEAD}- runFlow: {n + 1}.yaml" for n in range(29)
    }
    doubling["29.yaml"] = HEAD + "- takeScreenshot: ${A}"
    *_, (last, _) = walk(compile_flow("0.yaml", doubling["0.yaml"], Variables({"A": "a"}), doubling).steps)
    assert len(last.save_as) < 1100
    assert "2000 statements" in refusal_of("0.yaml", parts["0.yaml"], None, parts).message


@pytest.mark.parametrize(
    ("globs", "chosen"),
    [
        ("", ["a.yaml", "wip_b.yml"]),
        ("flows: '**'", ["a.yaml", "wip_b.yml", "auth/c.yaml", "auth/old/d.yaml"]),
        ("flows: [auth/*]", ["auth/c.yaml"]),
        ("flows: ['**', '!**/old/**', '!wip_*']", ["a.yaml", "auth/c.yaml"]),
        ("flows: ['{a,auth/[b-c]}.y?ml']", ["a.yaml", "auth/c.yaml"]),
    ],
)
def test_a_workspaces_globs_choose_its_flows(globs, chosen):
    workspace = read_workspace("config.yaml", globs)

    assert [*filter(workspace.has, ["a.yaml", "wip_b.yml", "auth/c.yaml", "auth/old/d.yaml"])] == chosen


def test_a_workspaces_mistake_has_its_place():
    with pytest.raises(CommandError, match=r"config.yaml:2:1: 'excludeTag' is not") as refused:
        read_workspace("config.yaml", "notifications: {}\nexcludeTag: [wip]")

    assert refused.value.remediation == "Did you mean excludeTags?"


SAMPLE = (EXAMPLES / "maestro" / "order.yaml").read_text()
PIECES = [*re.findall(r"\w+|\s+|.", SAMPLE), *"{}[]&*!|>'\"\\\t\r\ud800é", "null", "${", "<<", "? ", "---\n"]


@settings(
    max_examples=80, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(
    st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 20), st.sampled_from(PIECES)), max_size=4)
)
def test_however_a_flow_is_damaged_it_is_read_or_refused_at_a_place_within_it(edits):
    text = SAMPLE
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    with suppress(CommandError):
        read_workspace("config.yaml", text.partition("---")[0].replace("tags", "flows"))

    try:
        flow = compile_flow("a.yaml", text, None, lambda name: HEAD + "- back")
    except CommandError as refused:
        places = [(each["line"], each["column"], each["suggestion"]) for each in refused.context["problems"]]
    else:
        places = [(*step.place[1:], step.statement) for step, _ in walk(flow.steps)]

    assert places
    assert all(
        1 <= line <= len(text.splitlines()) + 1 and column >= 1 and said for line, column, said in places
    )


def test_validation_finds_syntax_errors_and_runs_no_script():
    commands = ["evalScript: ${1 +}", "runScript: bad.js", "runScript: good.js", "tapOn: ${2FA} \\${a b}"]
    scripts = {"bad.js": "// One\nvar a = ;", "good.js": "JSON.parse('{')"}
    text = HEAD + "".join(f"- {command}\n" for command in commands)

    with pytest.raises(CommandError) as refused:
        compile_flow("a.yaml", text, Variables(validating=True), scripts)

    places = re.findall(r"(\S+): SyntaxError", refused.value.message)
    assert places == ["a.yaml:3:15", "bad.js:2:9"]


def test_a_condition_that_computed_nothing_is_not_true():
    truth_of = TRUTH(Node(Place("a.yaml", 3), "${output.total}")).check

    assert [*map(truth_of, ["NaN", "undefined", "0", "12.5"])] == [False, False, False, True]
    with pytest.raises(MistakeError):
        truth_of("[object Promise]")
