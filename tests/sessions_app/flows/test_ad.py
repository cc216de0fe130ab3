"""Each statement of an .ad flow, and what its selectors match."""

import pytest

from agentweb.core.table import COMMANDS
from devices.screen import find_all, parse_target, read_screen
from sessions_app.flows import ad_commands
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.variables import Variables
from tests.sessions_app.flows.support import problems_of, requests_of
from tests.support.scenes import button, label, screen, view

A = "ad:id=a"
PAY = 'ad:any="Pay" || any*="Pay"'


def stroke(x, y, end_x, end_y, duration_ms=100):
    return "action swipe", {
        "start": f"coords:{x},{y}",
        "end": f"coords:{end_x},{end_y}",
        "duration_ms": duration_ms,
    }


def at_once(command, **fields):
    return [(command, fields | {"timeout_ms": 1000})]


def read(ref, **fields):
    return [("wait exists", {"ref": ref, "timeout_ms": 3000}), ("ui get", {"ref": ref, **fields})]


STATEMENTS = {
    'type "ls" --delay-ms 0': [("action type", {"text": "ls"})],
    "fill id=a b --delay-ms 40": [("action set-text", {"ref": "ad:id=a", "text": "b"})],
    "press id=a --settle": [("action tap", {"ref": "ad:id=a", "settle": True})],
    "back --settle --timeout 90": [("action back", {"settle": True, "settle_timeout_ms": 90})],
    "open settings": [("app launch", {"package": "com.android.settings"})],
    'open a.b --relaunch --launch-url "" --activity a.b/.Main': [
        ("app force-stop", {"package": "a.b"}),
        ("app launch", {"package": "a.b", "activity": ".Main"}),
    ],
    "open a.b x://y": [("app deeplink", {"uri": "x://y", "package": "a.b"})],
    "open a.b --launch-url x://y": [("app deeplink", {"uri": "x://y", "package": "a.b"})],
    "open https://example.com/#a": [("app deeplink", {"uri": "https://example.com/#a"})],
    "close a.b": [("app force-stop", {"package": "a.b"})],
    "close": [],
    'press label="Sign in" || id=a': [("action tap", {"ref": 'ad:label="Sign in" || id=a'})],
    "click 10 20.4 --count 3 --interval-ms 5 --jitter-px 2": [
        ("action tap", {"ref": "coords:10,20", "count": 3, "interval_ms": 5, "jitter_px": 2})
    ],
    "press id=a --hold-ms 700": [("action long-tap", {"ref": A, "duration_ms": 700})],
    "press id=a --double-tap": [("action double-tap", {"ref": A})],
    'press @e12~s3 "Sign in"': [("action tap", {"ref": 'ad:label="Sign in"'})],
    "longpress id=a 900": [("action long-tap", {"ref": A, "duration_ms": 900})],
    "longpress 1 2": [("action long-tap", {"ref": "coords:1,2"})],
    r"""fill id=a "x\ty" 'it\'s' #1""": [("action set-text", {"ref": A, "text": "x\ty it's #1"})],
    'fill 1 2 ""': [("action clear", {"ref": "coords:1,2"})],
    'type "--count" 5': [("action type", {"text": "--count 5"})],
    "wait 250": [("wait time", {"duration_ms": 250})],
    "wait id=a": [("wait exists", {"ref": A})],
    """wait 'id=a' 40""": [("wait exists", {"ref": A, "timeout_ms": 40})],
    'wait "Selected" 40': [("wait exists", {"ref": 'ad:label*="Selected"', "timeout_ms": 40})],
    "wait text id=a is here": [("wait exists", {"ref": 'ad:label*="id=a is here"'})],
    "wait absent id=a 40": [("wait gone", {"ref": A, "timeout_ms": 40})],
    "wait stable": [("wait idle", {"quiet_ms": 500})],
    "wait stable 20 40": [("wait idle", {"quiet_ms": 20, "timeout_ms": 40})],
    **{f"is {word} id=a": at_once("expect exists", ref=A) for word in ("exists", "visible")},
    **{f"is {word} id=a": at_once("expect gone", ref=A) for word in ("absent", "hidden")},
    **{
        f"is {word} id=a": at_once("expect state", ref=A, state=word)
        for word in ("editable", "selected", "checked", "focused")
    },
    "is text id=a role=text Two words": at_once("expect state", ref=f"{A} role=text", text="Two words"),
    **{f"find Pay {word}": [("action tap", {"ref": PAY})] for word in ("", "click", "press", "tap", "focus")},
    "find id a --last": [("action tap", {"ref": 'ad:id="a" nth=-1 || id*="a" nth=-1'})],
    "find role b --first": [("action tap", {"ref": 'ad:role="b" nth=1 || role*="b" nth=1'})],
    "find Pay fill a b": [("action set-text", {"ref": PAY, "text": "a b"})],
    "find Pay type a": [("action type", {"ref": PAY, "text": "a"})],
    "find Pay exists": at_once("expect exists", ref=PAY),
    "find Pay wait 40": [("wait exists", {"ref": PAY, "timeout_ms": 40})],
    "find label Pay list": [("ui find", {"ref": 'ad:label*="Pay"'})],
    'find Pay "get text"': read(PAY, attribute="text"),
    "find Pay get attrs": read(PAY),
    "get text id=a": read(A, attribute="text"),
    "get attrs id=a": read(A),
    "scroll down": [("action scroll", {"direction": "up", "distance": 0.6})],
    "scroll left 3": [("action scroll", {"direction": "right", "distance": 0.8})],
    "scroll up 0.2 --until id=a": [("action scroll-to", {"ref": A, "towards": "up", "distance": 0.2})],
    "scroll top": [("action scroll-end", {"towards": "up"})],
    "scroll bottom": [("action scroll-end", {"towards": "down"})],
    "swipe 1 2 3 4 --count 2 --pattern one-way": [stroke(1, 2, 3, 4)] * 2,
    "swipe 1 2 3 4 --count 2 --pause-ms 9 --pattern ping-pong": [
        stroke(1, 2, 3, 4),
        ("wait time", {"duration_ms": 9}),
        stroke(3, 4, 1, 2),
    ],
    "gesture pan 50 60 -10 20 300": [stroke(50, 60, 40, 80, 300)],
    "gesture pan 5 6 1 2 --pointer-count 2": [
        ("action transform", {"ref": "coords:5,6", "by_x": 1, "by_y": 2, "duration_ms": 500})
    ],
    "gesture fling left 500 60": [stroke(500, 60, 320, 60)],
    "gesture fling down 5 60 40": [stroke(5, 60, 5, 100)],
    "gesture pinch 0.5": [("action transform", {"scale": 0.5})],
    "gesture rotate -45 5 6": [("action transform", {"ref": "coords:5,6", "degrees": -45})],
    "gesture transform 5 6 1 2 2 30 90": [
        (
            "action transform",
            {"ref": "coords:5,6", "by_x": 1, "by_y": 2, "scale": 2, "degrees": 30, "duration_ms": 90},
        )
    ],
    "gesture drag id=a id=b 1 2 3": [
        ("action drag", {"start": A, "end": "ad:id=b", "hold_ms": 1, "duration_ms": 2, "rest_ms": 3})
    ],
    "back": [("action back", {})],
    "Home": [("action home", {})],
    "app-switcher": [("action recents", {})],
    **{f"keyboard {word}": [("action keyboard status", {})] for word in ("status", "get")},
    **{f"keyboard {word}": [("action key", {"key": "enter"})] for word in ("enter", "return")},
    "keyboard dismiss": [("action keyboard dismiss", {})],
    "snapshot -i -d 2": [("ui snapshot", {"interactive": True, "depth": 2})],
    "snapshot --raw -s a": [("ui snapshot", {"mode": "full", "scope": 'ad:any="a" nth=1 || any*="a" nth=1'})],
    "screenshot out/a.png": [("ui screenshot", {})],
    "appstate": [("app current", {})],
    "react-native dismiss-overlay": [("action dismiss-overlay", {})],
}


@pytest.mark.parametrize("line", STATEMENTS)
def test_a_statement_is_these_commands(line):
    assert requests_of("a.ad", line) == STATEMENTS[line]
    for command, fields in STATEMENTS[line]:
        COMMANDS[command].validate(fields)


def test_no_command_is_missing_from_those_statements():
    assert {line.split()[0].lower() for line in STATEMENTS} == set(ad_commands.COMMANDS)


def test_the_header_and_the_variables():
    text = """context platform=android target=mobile kind=emulator timeout=900 retries=2
# @desc   Opens one.
# @span   Open
# @tag    smoke
# @measure canonical
# @reset  a/b.ad
# @param  PLANT Its label.
# @pre    id="${PLANT}"
env A=from the file
env B="two\\nlines"
env EMPTY=
# agent-device:target-v1 {"id": "a"}
type ${A} ${B} [${EMPTY:-no}] ${C:-or this} "\\${A}" ${PLANT} ${AD_PLATFORM} ${AD_FILENAME}
close
"""
    flow = compile_flow("a.ad", text, Variables({"A": "given ${B}", "PLANT": "--first"}))

    typed = "given ${B} two\nlines [] or this ${A} --first android a.ad"
    assert flow.steps[0].requests[0].fields == {"text": typed}
    assert (flow.budget_ms, flow.retries, flow.ends_session, flow.description) == (900, 2, True, "Opens one.")
    headers = flow.headers
    assert (headers.spans, headers.tags, headers.measure, headers.reset) == (
        ["Open"],
        ["smoke"],
        "canonical",
        "a/b.ad",
    )
    assert headers.params == {"PLANT": "Its label."}
    assert [check.requests[0].fields for check in flow.pre + flow.post] == [{"ref": 'ad:id="--first"'}]
    assert compile_flow("a.ad", "back").budget_ms == 60_000


def test_validation_takes_any_value_for_a_parameter_but_still_sees_a_mistake_beside_it():
    header = "# @param A\n# @param B\n"
    validating = Variables(validating=True)

    assert (
        len(compile_flow("a.ad", header + "open ${A}\nscroll ${A} ${B}\nwait ${A} ${B}", validating).steps)
        == 3
    )
    assert "Did you mean label?" in problems_of("a.ad", header + 'press lable="${A}"', validating)[0][2]
    assert "-e A=VALUE" in problems_of("a.ad", header + "open ${A}")[0][2]


MISTAKES = [
    ("context platform=ios", 9, "only Android"),
    ("context target=desktop", 9, "runs Android"),
    ("context retries=4", 9, "0 to 3"),
    ("context retries=1", 9, "set twice"),
    ("env AD_X=1", 1, "does not begin with AD_"),
    ("close", 1, "steps follow it"),
    ("env A=1", 1, "after an action"),
    ("pres id=a", 1, "Did you mean press?"),
    ("press id=a --cuont 2", 12, "Did you mean --count?"),
    ("press id=a --count", 12, "lacks its value"),
    ("press colour=red", 7, "not a key"),
    ("press text:Pay", 7, "not a key=value term"),
    ("press label*=Pay", 7, "use `find`"),
    ("press checked=maybe", 7, "checked=true"),
    ("press label=“Pay”", 7, "curly quotes"),
    ('press "label=a', 7, "not closed"),
    ("press @e12", 7, "no label to go by"),
    ("back # go back", 6, "line of its own"),
    ("wait lable='a'", 6, "Did you mean label?"),
    ("is shiny id=a", 4, "not a predicate"),
    ("open com..shop", 6, "not a package"),
    ("gesture rotate 180", 16, "90 degrees at most"),
    ("gesture pan 1 1 1 1 --pointer-count 3", 37, "two fingers at most"),
    ("gesture fling up 5 5", 1, "off the display"),
    ("type ${NOBODY}", 6, "NOBODY has no value"),
    ("alert accept", 1, "not a command that agentweb runs"),
]


def test_every_mistake_and_all_that_android_cannot_do_is_refused_at_once():
    problems = problems_of("a.ad", "\n".join(line for line, _, _ in MISTAKES))

    assert [each[:2] for each in problems] == [(line, each[1]) for line, each in enumerate(MISTAKES, 1)]
    assert [
        said for (_, _, said), (_, _, wanted) in zip(problems, MISTAKES, strict=True) if wanted not in said
    ] == []
    assert "set twice" in problems_of("a.ad", "env A=1\nenv A=2\nback")[0][2]


def row(number):
    return 0, number * 100, 1000, number * 100 + 90


SCREEN = read_screen(
    screen(
        button("Pay  now", row(1), resource_id="app:id/pay", content_desc="Other"),
        view(row(2), content_desc="Cart", resource_id="cart-icon", focusable=True, selected=True),
        view(row(3), kind="android.widget.EditText", text='It\'s "x"', focused=True, resource_id="on"),
        view(row(4), kind="android.widget.EditText", enabled=False, resource_id="off"),
        view(row(5), kind="android.widget.CheckBox", checkable=True, checked=False, resource_id="box"),
        label("Later", row(6), visible_to_user=False),
    )
)


@pytest.mark.parametrize(
    ("selector", "rows"),
    [
        ('LABEL=" pay NOW"', [1]),
        ("label=Pay", []),
        ("label=Other", []),
        ("label=cart", [2]),
        ("value=cart", []),
        ("text=box", [5]),
        ("id=pay", []),
        ("id=app:id/pay", [1]),
        (r'value="it\'s \"X\""', [3]),
        (r"""value='it\'s "x"'""", [3]),
        ("role=button hittable", [1]),
        ("role=edittext", [3, 4]),
        ("role=text-field editable=true", [3]),
        ("role=heading", []),
        ("role=group selected hittable=true", [2]),
        ("checked=false", [5]),
        ("focused", [3]),
        ("enabled=false visible", [4]),
        ("label=later", []),
        ("label=later hidden", [6]),
        ("any*=ART", [2]),
    ],
)
def test_what_a_selector_matches(selector, rows):
    [parsed] = parse_target(f"ad:{selector}").alternatives
    assert [node.bounds.top // 100 for node in find_all(SCREEN, parsed)] == rows
