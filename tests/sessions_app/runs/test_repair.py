"""`task repair`, and where a run left the last pass."""

import json
import subprocess

import pytest

from devices.screen import parse_target, read_screen
from sessions_app.flows.compiling import compile_flow
from sessions_app.flows.patches import with_repair
from sessions_app.flows.repairs import clear_repair
from sessions_app.flows.variables import Variables
from tests.sessions_app.flows.support import passes, run
from tests.support.scenes import SHOP, button, label, screen, tapped
from tests.traces.support import get, unique

LOW = (40, 900, 1040, 1040)


def show(phone, first, second_id, last="Thanks"):
    phone.show(
        screen(label("Basket"), button(first, resource_id="go")),
        screen(label("Payment"), button("Pay", LOW, resource_id=second_id)),
        screen(label(last)),
    )
    phone.clear_records()


def test_one_patch_mends_each_selector_and_no_check(server, session, phone, tmp_path):
    flow, part = tmp_path / "buy.aea", tmp_path / "pay.aea"
    flow.write_bytes(
        f'\ufeffname {unique("buy")}\r\ntap text:"Check out" timeout_ms=0  # on\r\ninclude pay.aea\r\n'
        "expect text Thanks timeout_ms=1".encode()
    )
    part.write_text("tap id:pay timeout_ms=0")
    show(phone, "Check out", "pay")
    assert server.cli("task", "repair", "buy.aea", cwd=tmp_path).returncode == 0
    show(phone, "Continue", "confirm")

    ran = server.cli("task", "repair", "buy.aea", cwd=tmp_path, text=False)

    assert (ran.returncode, tapped(phone)) == (1, ["Continue", "Pay"]), ran.stderr
    assert b"With 2 repairs, the rest of the flow held" in ran.stderr
    assert get(server, "task list", limit=1)["runs"][0]["outcome"] == "failed"
    subprocess.run(["git", "apply"], input=ran.stdout, cwd=tmp_path, check=True)
    assert b"\r\ntap id:go timeout_ms=0  # on\r\n" in flow.read_bytes()
    assert part.read_text() == "tap id:confirm timeout_ms=0"
    show(phone, "Continue", "confirm", last="Thank you")
    stopped = json.loads(server.cli("task", "repair", "buy.aea", "--json", cwd=tmp_path).stdout)
    assert (stopped["patch"], stopped["verdict"], stopped["failure"]["line"]) == ("", "failed", 4)


@pytest.mark.parametrize(
    ("name", "text", "old", "selector", "ref"),
    [
        ("a.aea", 'tap text:"Log in" role:button settle=true', 'text:"Log in" role:button', "id:go", "id:go"),
        ("a.aea", "set-text id:mail id:mail", "id:mail", "id:go", "id:go"),
        ("a.ad", "back\nfill 'label=\"E mail\"' ada", "'label=\"E mail\"'", "'id=\"go\"'", 'ad:id="go"'),
        (
            "a.json",
            '{"steps": [{"name": "x", "action": "tap", "ref": "id:a"}]}',
            '"id:a"',
            '"id:go"',
            "id:go",
        ),
        ("a.aea", "env A=b\ntap text:${A}", None, "id:go", "id:go"),
    ],
)
def test_only_the_selector_is_rewritten(name, text, old, selector, ref):
    def compiled(texts):
        return compile_flow(name, texts[name], Variables())

    step = compiled({name: text}).steps[-1]
    repair = step.place.as_json() | {"was": step.requests[-1].fields["ref"], "selector": selector, "ref": ref}

    assert with_repair({name: text}, repair, compiled) == (old and {name: text.replace(old, selector, 1)})


def test_a_maestro_selector_keeps_its_key():
    def compiled(texts):
        return compile_flow("a.yaml", texts["a.yaml"], Variables())

    text = "appId: a.b\n---\n- tapOn:\n    label: Pay\n    text: 'Pay' # now\n- tapOn: Pay\n"
    step, target = compiled({"a.yaml": text}).steps[0], parse_target('maestro:{"text": "Pay"}')
    earlier, now = (read_screen(screen(button(words))) for words in ("Pay", "Buy ($5)"))
    repair = clear_repair(step, "maestro", target, now, earlier)._asdict()

    edited = with_repair({"a.yaml": text}, repair | step.place.as_json() | {"was": target.source}, compiled)

    assert edited == {"a.yaml": text.replace("'Pay'", r'"Buy \\(\\$5\\)"')}


@pytest.mark.slow
def test_a_run_is_compared_with_its_own_last_pass_from_where_it_began(session, phone):
    name = unique("mail") + ".aea"
    script = (
        f"back\nhome\nreset {SHOP}\nlaunch {SHOP} settle=true\nset-text id:email ${{WHO}}\nhide-keyboard\n"
        "expect exists id:email text:ada timeout_ms=1"
    )
    passes(session, script, source_name=name, env=["WHO=ada"])
    session.do("trace start", label=name)
    session.do("action back")
    by_hand = session.do("trace stop")
    phone.launch(SHOP, ".CartActivity")

    compared = run(session, script, source_name=name, env=["WHO=bob"])["comparison"]

    assert (by_hand["outcome"], compared["baseline"] == by_hand["trace_id"]) == ("passed", False)
    assert (compared["statement"], compared["why"]) == (
        "set-text id:email ${WHO}",
        "It left other text in the field.",
    )
