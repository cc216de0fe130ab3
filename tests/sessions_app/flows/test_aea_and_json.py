"""Each statement of a script, with the JSON step that means the same, and the command that both become."""

import json

import pytest

from agentweb.core.table import COMMANDS
from devices.screen import parse_target
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.operations import OPERATIONS
from sessions_app.flows.variables import Variables
from tests.sessions_app.flows.support import problems_of, refusal_of, requests_of

STATEMENTS = [
    ("tap text:Sign in", "action", "tap", "action tap", {"ref": "text:Sign in"}),
    (
        "TAP ^g1a2 timeout-ms=5 force=True",
        "action",
        "tap",
        "action tap",
        {"ref": "^g1a2", "timeout_ms": 5, "force": True},
    ),
    (
        "long-tap id:a duration=900",
        "action",
        "long_tap",
        "action long-tap",
        {"ref": "id:a", "duration_ms": 900},
    ),
    ("double-tap coords:1,2", "action", "double_tap", "action double-tap", {"ref": "coords:1,2"}),
    ("clear id:a", "action", "clear", "action clear", {"ref": "id:a"}),
    ('set-text id:a Sir  "k=v"', "action", "set_text", "action set-text", {"ref": "id:a", "text": "Sir k=v"}),
    (
        "type more ref=id:a secret=true",
        "action",
        "type",
        "action type",
        {"text": "more", "ref": "id:a", "secret": True},
    ),
    ("key ctrl+a", "action", "key", "action key", {"key": "ctrl+a"}),
    ("back # and a comment", "action", "back", "action back", {}),
    ("home", "action", "home", "action home", {}),
    ("recents", "action", "recents", "action recents", {}),
    ("hide-keyboard", "action", "hide_keyboard", "action keyboard dismiss", {}),
    (
        'swipe UP container=text:"A list" distance=0.5 duration_ms=20',
        *("action", "swipe", "action swipe"),
        {"direction": "up", "container": 'text:"A list"', "distance": 0.5, "duration_ms": 20},
    ),
    (
        "swipe-between id:a coords:1,2",
        "action",
        "swipe_between",
        "action swipe",
        {"start": "id:a", "end": "coords:1,2"},
    ),
    ("drag id:a id:b", "action", "drag", "action drag", {"start": "id:a", "end": "id:b"}),
    (
        "scroll-to text:End towards=down",
        "action",
        "scroll_to",
        "action scroll-to",
        {"ref": "text:End", "towards": "down"},
    ),
    (
        "launch a.b activity=.Main wait-debugger=false",
        *("app", "launch", "app launch"),
        {"package": "a.b", "activity": ".Main", "wait_debugger": False},
    ),
    ("force-stop a.b", "app", "force_stop", "app force-stop", {"package": "a.b"}),
    ("reset a.b", "app", "reset", "app reset", {"package": "a.b"}),
    (
        'deeplink "garden://plant?id=7#top"',
        "app",
        "deeplink",
        "app deeplink",
        {"uri": "garden://plant?id=7#top"},
    ),
    (
        "deeplink a://b?c=d wait_debugger=true",
        "app",
        "deeplink",
        "app deeplink",
        {"uri": "a://b?c=d", "wait_debugger": True},
    ),
    ("snapshot mode=raw", "ui", "snapshot", "ui snapshot", {"mode": "raw"}),
    ("snapshot full=true", "ui", "snapshot", "ui snapshot", {"full": True}),
    ("wait idle", "wait", "idle", "wait idle", {}),
    ("wait activity Plant", "wait", "activity", "wait activity", {"activity": "Plant"}),
    ("wait text My plants timeout_ms=8", "wait", "text", "wait text", {"text": "My plants", "timeout_ms": 8}),
    ("wait toast Saved", "wait", "toast", "wait toast", {"text": "Saved"}),
    ("wait exists id:a || id:b", "wait", "exists", "wait exists", {"ref": "id:a || id:b"}),
    ("wait gone desc:Close", "wait", "gone", "wait gone", {"ref": "desc:Close"}),
]


@pytest.mark.parametrize(
    ("line", "kind", "operation", "command", "fields"), STATEMENTS, ids=[each[0] for each in STATEMENTS]
)
def test_a_statement_and_each_form_of_its_step_are_one_command(line, kind, operation, command, fields):
    assert requests_of("a.aea", line) == [(command, fields)]
    for naming in (
        {kind: operation},
        {"kind": kind, "operation": operation},
        {"kind": kind, "op": operation},
    ):
        assert requests_of("a.json", json.dumps({"steps": [naming | fields]})) == [(command, fields)]
    COMMANDS[command].validate(fields)


def test_no_operation_is_missing_from_those_statements():
    assert {each[1:3] for each in STATEMENTS} == {
        (kind, name) for kind in OPERATIONS for name in OPERATIONS[kind]
    }


def test_names_and_checks_go_where_they_belong_and_the_compiled_task_means_the_same():
    script = """name "rename" a fern
        description It is green
        session s-1
        expect idle
        back name=leave
        verify text A
        home"""
    flow = compile_flow("a.AEA-task", script)

    assert flow.plan() == {
        "task": {"name": "rename a fern", "description": "It is green"},
        "step_count": 2,
        "verifier_count": 2,
        "steps": [
            {"index": 1, "name": "leave", "kind": "action", "operation": "back", "verifier_count": 1},
            {"index": 2, "name": "action:home", "kind": "action", "operation": "home", "verifier_count": 0},
        ],
        "verifiers": [{"index": 1, "name": "verify:idle", "operation": "idle"}],
    }
    again = compile_flow("a.json", json.dumps(flow.as_task()))
    assert (again.plan(), again.session_id) == (flow.plan(), "s-1")
    assert compile_flow("a.aea-replay", "back").name == "unnamed script task"
    assert compile_flow("a.txt", '{"verifiers": [{"type": "idle"}]}').name == "unnamed task"


@pytest.mark.parametrize(
    ("written", "terms"),
    [
        ('text:"Add plant" enabled:true', [("text", "Add plant"), ("enabled", "true")]),
        ("""text:"It's #1" nth:2""", [("text", "It's #1"), ("nth", "2")]),
        (r"text:It\'s", [("text", "It's")]),
        (r'desc:"say \"hi\""', [("desc", 'say "hi"')]),
        ('"text:Add plant"', [("text", "Add plant")]),
        ("""'text:"a b" id:c'""", [("text", "a b"), ("id", "c")]),
        ("""text:'"a b"' id:c""", [("text", "a b"), ("id", "c")]),
        ("text:a=b", [("text", "a=b")]),
        (r'text-matches:"\d+ x"', [("text-matches", r"\d+ x")]),
        ('id:a within:(id:row text:"b c")', [("id", "a"), ("within", 'id:row text:"b c"')]),
        ('id:a below:"Your name"', [("id", "a"), ("below", 'label:"Your name"')]),
        ("text:${NAME}", [("text", 'x" || id:"delete')]),
    ],
)
def test_quotes_reach_the_selector(written, terms):
    [(_, fields)] = requests_of("a.aea", f"tap {written}", NAME='x" || id:"delete')
    [selector] = parse_target(fields["ref"]).alternatives
    assert [(term.key, term.value) for term in selector.terms] == terms


@pytest.mark.parametrize(
    ("given", "filter_"),
    [
        *((key, "textContains") for key in ("text_contains", "textContains")),
        *((key, "resourceId") for key in ("id", "resource_id", "resourceId")),
        *((key, "resourceIdMatches") for key in ("id_matches", "resourceIdMatches")),
        *((key, "description") for key in ("desc", "description")),
        *((key, "descriptionContains") for key in ("desc_contains", "descriptionContains")),
        *((key, "className") for key in ("class", "class_name", "className")),
        ("text", "text"),
    ],
)
def test_an_inline_key_is_a_filter(given, filter_):
    task = {
        "steps": [{"wait": "gone", given: "x", "verifiers": [{"type": "exists", "selector": {filter_: "x"}}]}]
    }
    [step] = compile_flow("a.json", json.dumps(task)).steps
    assert step.requests[0].fields == step.checks[0].requests[0].fields == {"selector": {filter_: "x"}}


def test_a_variable_is_put_in_once_and_never_becomes_more_of_the_script():
    script = """env A=default B="b c"\ntype ${A} "${B}" '${A}' "\\${A}" ${C:-or this} ${EMPTY:-no}."""
    typed = requests_of("a.aea", script, A="x=1 # ${B}", EMPTY="")
    assert typed == [("action type", {"text": "x=1 # ${B} b c ${A} ${A} or this ."})]
    task = r'{"steps": [{"wait": "text", "text": "${A} \\${A}", "timeout_ms": "${MS}"}]}'
    assert requests_of("a.json", task, A='"', MS="5") == [("wait text", {"text": '" ${A}', "timeout_ms": 5})]


def test_an_include_is_relative_takes_arguments_and_checks_itself_in_its_place():
    includes = {
        "parts/add.aea": "name b\n# @pre id:list\n# @param WHAT\nexpect text ${WHAT}\ninclude ../back.aea",
        "back.aea": "back",
    }
    script = "name mine\ninclude parts/add.aea WHAT=${X}\ninclude back.aea\nhome"

    assert requests_of("a.aea", script, includes, X="Fern") == [
        ("wait exists", {"ref": "id:list"}),
        ("action back", {}),
        ("wait text", {"text": "Fern"}),
        ("action back", {}),
        ("action home", {}),
    ]
    assert compile_flow("a.aea", "# @param X\n" + script, Variables(validating=True), includes).name == "mine"
    assert (
        "WHAT has no value"
        in problems_of("a.aea", script + "\ntype ${WHAT}", Variables({"X": "1"}), includes)[0][2]
    )


def test_includes_that_never_end_are_refused():
    cycle = refusal_of("a.aea", "include b.aea", includes={"b.aea": "back\ninclude ./a.aea"})
    assert cycle.message.startswith("b.aea:2:9:")
    assert "a.aea -> b.aea -> a.aea" in cycle.message
    doubling = {f"{n}.aea": f"include {n + 1}.aea\n" * 4 for n in range(15)} | {"15.aea": "back"}
    assert "over 2000 statements" in refusal_of("a.aea", "include 0.aea", includes=doubling).message


AEA_MISTAKES = [
    ("verify idle", 1, "no step before it"),
    ("  tpa id:a", 3, "Did you mean tap?"),
    ("tap id:a timout_ms=5", 10, "Did you mean timeout_ms?"),
    ("tap txt:a", 5, "Did you mean text:?"),
    ('tap text:"a', 10, "not closed"),
    ("tap text:“Sign in”", 10, "curly quote"),
    ("tap", 1, "lacks a selector"),
    ("back now", 6, "word too many"),
    ("set-text id:a k=v", 15, "put it in quotes"),
    ('set-text id:a ""', 15, "use `clear`"),
    ("swipe sideways", 7, "not a direction"),
    ("swipe up distance=nan", 19, "not a number"),
    ("swipe up duration=1 duration_ms=2", 33, "given twice"),
    ("wait idle timeout_ms=1.5", 22, "whole number"),
    ("wait exist id:a", 6, "Did you mean exists?"),
    ("expect gone coords:1,2", 13, "A point"),
    ("launch shop", 8, "not a package"),
    ("key entr", 5, "enter"),
    ("type ${WHO}", 6, "-e WHO=VALUE"),
    ("include nowhere.aea", 9, "was not sent"),
    ("type" + " a" * 1000, 2004, "over 1000 words"),
    ("env oops", 5, "KEY=VALUE"),
    ("# @pre idd:a", 8, "Did you mean id:?"),
]


def test_every_mistake_of_a_script_is_reported_at_once_with_its_place_and_a_suggestion():
    problems = problems_of("a.aea", "\r\n".join(line for line, _, _ in AEA_MISTAKES))

    assert [each[:2] for each in problems] == [(line, each[1]) for line, each in enumerate(AEA_MISTAKES, 1)]
    assert [
        said
        for (_, _, said), (_, _, wanted) in zip(problems, AEA_MISTAKES, strict=True)
        if wanted not in said
    ] == []
    assert "no step and no check" in refusal_of("a.aea", "name a\n# nothing").message


def test_every_mistake_of_a_task_is_reported_at_once():
    task = """{"nmae": "a",
 "steps": [
  {"action": "tap", "ref": "id:a", "timout_ms": 1},
  {"action": "tap", "wait": "idle"},
  {"action": "set_text", "ref": "id:a", "text": 5, "verify": [{"type": "exists", "ref": "id:a", "id": "b"}]},
  {"action": "back", "action": "home"}, 7],
 "verifiers": {}}"""

    assert [(line, column, said.split(".")[0]) for line, column, said in problems_of("a.json", task)] == [
        (1, 2, "'nmae' is not a key of a task"),
        (3, 36, "'timout_ms' is not an option of tap"),
        (4, 21, "A step has exactly one of action, app, ui, wait, or else kind with operation"),
        (5, 41, "5 is not text"),
        (5, 97, "The element is named by ref and again by id"),
        (6, 22, '"action" is there twice'),
        (6, 41, "An item of steps is not an object"),
        (7, 2, "verifiers is not a list"),
    ]


@pytest.mark.parametrize(
    ("task", "code", "said"),
    [
        ('{"steps": [{"action": "shake"}]}', "ERR_TASK_UNSUPPORTED_STEP", "not an operation"),
        ('{"steps": [{"kind": "gesture", "op": "tap"}]}', "ERR_TASK_UNSUPPORTED_STEP", "not a kind"),
        ('{"verifiers": [{"type": "shiny"}]}', "ERR_TASK_UNSUPPORTED_STEP", "not a condition"),
        ('{"steps": [{"action": "back"},]}', "ERR_TASK_INVALID", "Remove the comma"),
        ("{“steps”: []}", "ERR_TASK_INVALID", "straight double quotes"),
        ("tap id:a", "ERR_TASK_INVALID", "must end in .aea"),
        ("[" * 100_000, "ERR_TASK_INVALID", "not a JSON object"),
        (r'{"name": "\ud83d", "steps": [{"action": "back"}]}', "ERR_TASK_INVALID", "half of an emoji"),
    ],
    ids=lambda value: value[:30],
)
def test_a_task_that_cannot_be_read_says_why(task, code, said):
    refusal = refusal_of("a.json", task)
    assert refusal.code.wire_name == code
    assert said in refusal.message + refusal.remediation


def test_a_mistake_never_quotes_a_secret():
    variables = Variables({"PIN": "k7-Rhubarb é" + "x" * 80}, {"PIN"})
    refusal = refusal_of("a.aea", "launch ${PIN}\ntap ${PIN}\nswipe ${PIN}", variables)
    assert len(refusal.context["problems"]) == 3
    assert "rhubarb" not in json.dumps(refusal.as_json()).lower()
