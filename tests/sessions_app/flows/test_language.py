"""Command lines, blocks, comments and headers in a script, as they are read."""

import json

import pytest

from agentweb.cli.commands.batch import compile_lines
from agentweb.core.table import COMMANDS
from sessions_app.flows import table
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.variables import Variables
from tests.sessions_app.flows.support import problems_of, requests_of


@pytest.mark.parametrize(
    "line",
    [
        "device set airplane_mode on",
        "agentweb system permissions grant a.b android.permission.CAMERA",
        "action tap 'text:\"Add plant\" enabled:true' --count 2 --timeout-ms=5 --json",
        "action set-text id:a -- --force",
        "action type s-0123abcd --into id:a",
        "expect exists --id cart_count --text 1",
        "wait text 'Order #4711' --timeout-ms 5",
        "expect count id:add --at-least 2",
        "wait time 5",
        "session list",
    ],
)
def test_a_line_of_a_batch_is_the_same_command_in_a_script_and_a_task(line):
    [request] = compile_lines([line.replace("s-0123abcd", "TEXT")])
    wanted = json.loads(json.dumps(request).replace("TEXT", "s-0123abcd"))
    flow = compile_flow("a.aea", f"{line}\nback")

    assert {"command": flow.steps[0].requests[0].command, **flow.steps[0].requests[0].fields} == wanted
    assert flow.as_task()["steps"][0] == wanted
    assert compile_flow("a.json", json.dumps({"steps": [wanted]})).steps[0].requests == flow.steps[0].requests


def test_all_that_works_on_a_session_is_a_statement_and_nothing_that_administers():
    on_devices = {
        name for name in COMMANDS if name.split()[0] in ("action", "wait", "expect", "app", "system")
    }
    assert on_devices | {"trace list", "ui screenshot"} <= table.statements().keys()
    assert not {"token create", "gc", "batch", "session stop", "trace stop"} & table.statements().keys()


def test_a_variable_stays_one_argument_of_a_command_line():
    script = "action set-text text:${A} ${B}\nwait time ${N}"
    assert requests_of("a.aea", script, A="a || id:b", B="--force", N="5") == [
        ("action set-text", {"ref": 'text:"a || id:b"', "text": "--force"}),
        ("wait time", {"duration_ms": "5"}),
    ]


def test_a_file_is_beside_its_script_and_typed_text_is_not_shown():
    part = "file push ../a.png\nui screenshot -o out/\naction type Quince --into id:a\noptional type Quince"
    flow = compile_flow("t/a.aea", "include parts/b.aea", includes={"t/parts/b.aea": part})

    assert (flow.files, flow.steps[0].requests[0].fields) == ({"t/a.png"}, {"local_path": "t/a.png"})
    assert (flow.steps[1].save_as, flow.steps[1].requests[0].fields) == ("out/", {})
    assert [step.statement for step in flow.steps[2:]] == ["action type … --into id:a", "optional type …"]


@pytest.mark.parametrize(
    ("line", "step", "shown"),
    [
        ("launch a.b extras=pin=7", {"app": "launch", "package": "a.b", "extras": ["pin=7"]}, False),
        ("key 7 count=2", {"kind": "action", "op": "key", "key": "7"}, False),
        ("key KEYCODE_7", {"action": "key", "key": "KEYCODE_7"}, False),
        ("key enter count=7", {"action": "key", "key": "enter", "count": 7}, True),
        ("wait text 7", {"wait": "text", "text": "7"}, True),
    ],
)
def test_a_short_form_hides_what_its_command_does(line, step, shown):
    for flow in (compile_flow("a.aea", line), compile_flow("a.json", json.dumps({"steps": [step]}))):
        statement = flow.steps[0].statement
        assert ("7" in statement, "…" in statement) == (shown, not shown), statement


def test_only_the_short_expect_waits_for_the_end_and_it_says_so():
    flow = compile_flow(
        "a.aea", "expect text A\nexpect text B --timeout-ms 5\nexpect state id:c --is enabled"
    )

    assert [step.requests[0].command for step in flow.steps] == ["expect text", "expect state"]
    assert [check.statement for check in flow.final_checks] == ["expect text A"]
    assert flow.plan()["verifier_count"] == 3
    assert flow.notes[0].startswith("a.aea:1: this `expect` is checked after the last step")


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("expect text Welcome to Shop#4711", {"text": "Welcome to Shop#4711"}),
        ("set-text id:email pa#ss@x.io # a comment", {"ref": "id:email", "text": "pa#ss@x.io"}),
        ("deeplink shop://product/2#reviews #why", {"uri": "shop://product/2#reviews"}),
        ('expect text Order "#4711"', {"text": "Order #4711"}),
        ("expect gone text:#1", {"ref": "text:#1"}),
        ("type git push --force", {"text": "git push --force"}),
        ("wait text see --help", {"text": "see --help"}),
        ("tap id:a count=2", {"ref": "id:a", "count": 2}),
    ],
)
def test_text_is_not_cut(line, fields):
    assert requests_of("a.aea", line)[0][1] == fields


@pytest.mark.parametrize("name", ["a.aea", "a.ad"])
@pytest.mark.parametrize("opening", ["# @{} ", "# @{}: ", "#@{}:", "## @{} = ", "# @ {} "])
def test_a_header_is_read_however_it_is_punctuated(name, opening):
    selector = "id:a" if name == "a.aea" else "id=a"
    lines = [opening.format("Post") + selector, opening.format("tag") + "smoke, fast  slow # why"]

    flow = compile_flow(name, "\n".join([*lines, "# @author Kit", "# pre: signed out", "back"]))

    assert (len(flow.post), flow.pre, flow.headers.tags) == (1, [], ["smoke", "fast", "slow"])


MISTAKES = [
    ("expect text Order #4711", 19, "in quotes"),
    ("action type Order #4711", 19, "in quotes"),
    ("# @posts id:a", 1, "# @post"),
    ("# @post-condition id:a", 1, "# @post"),
    ("# @tags smoke", 1, "# @tag"),
    ("# @per id:a", 1, "# @pre"),
    ("# post: id:a", 1, "lacks its @"),
    ("back # @post id:a", 6, "line of its own"),
    ("# @post text:${ORDER}", 9, "-e ORDER=VALUE"),
    ("device set wfi on", 1, "device set wifi"),
    ("expect gone text:A --timeout 5", 1, "--timeout-ms"),
    ("action tap txt:a", 1, "Did you mean text:?"),
    ("action back -s s-0123abcd", 1, "own session"),
    ("token create ci", 1, "cannot be a step"),
    ("ui screenshot -o ${SEEN}", 1, "cannot come from the screen"),
    ("read SEEN id:a match=(", 16, "not a regular expression"),
    ("read id:a", 1, "a name and a selector"),
    ("env SEEN=1", 1, "read from the screen"),
    ("end", 1, "no block to close"),
    ("else", 1, "no if"),
    ("optional include a.aea", 1, "between `optional` and `end`"),
    ("repeat while exists id:a", 8, "the most rounds first"),
    ("  setup", 3, "inside another block"),
    ("  if exist id:a", 6, "Did you mean exists?"),
    ("  on gone id:a", 3, "waits for an element"),
]


def test_every_mistake_is_reported_at_its_place():
    script = "\n".join([*(line for line, _, _ in MISTAKES), *["back", "end"] * 4])

    problems = problems_of("a.aea", script)

    assert [each[:2] for each in problems] == [(line, each[1]) for line, each in enumerate(MISTAKES, 1)]
    assert [
        said for (*_, said), (*_, wanted) in zip(problems, MISTAKES, strict=True) if wanted not in said
    ] == []
    assert [said.partition(".")[0] for *_, said in problems_of("a.aea", "retry 1\nend\nif idle\nback")] == [
        "This retry has no step",
        "This if has no end",
    ]
    assert "over 16 deep" in problems_of("a.aea", "retry 1\n" * 17 + "back\nend\n" * 17)[0][2]


def test_a_parameter_of_a_block_needs_no_value_to_be_validated():
    script = "# @param N\nrepeat ${N} until count text:${N} ${N} --timeout-ms ${N}\nback\nend"
    assert compile_flow("a.aea", script, Variables(validating=True)).plan()["step_count"] == 2


def test_a_verify_is_not_skipped_with_the_optional_step_that_ends_an_include():
    flow = compile_flow("a.aea", "include b.aea\nverify text Home", includes={"b.aea": "optional tap id:a"})

    assert [(step.statement, step.optional, step.checks) for step in flow.steps] == [
        ("optional tap id:a", True, []),
        ("verify text Home", False, []),
    ]


def test_an_option_that_would_be_typed_gets_a_warning():
    flow = compile_flow("a.aea", 'set-text id:a Quince --secret\ntype ls --all\ntype "a --secret"')

    assert [note.partition(". ")[0] for note in flow.notes] == ["a.aea:1: --secret is typed as text"]
