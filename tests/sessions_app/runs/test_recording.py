"""A recorded script, run on a fresh app, does what was done."""

import pytest

from tests.sessions_app.flows.support import passes
from tests.sessions_app.mirror.support import device_id
from tests.support.scenes import SHOP, calls, tapped
from tests.support.server import eventually
from tests.traces.support import unique


@pytest.fixture
def person(rig):
    def act(command, **fields):
        answer = rig.server.call(f"mirror {command}", device_id=device_id(rig), **fields)
        assert answer.code is None, answer.text

    def click(resource_id, row=0):
        x, y = rig.phone.elements(resource_id)[row].bounds.center
        act("touch", x=x, y=y, width=1080, height=2400)

    act.click = click
    return act


def test_an_agents_refs_become_selectors_and_its_password_a_variable(server, session, phone, tmp_path):
    password = unique("Damson")
    session.do("app launch", package=SHOP)
    session.do("action set-text", ref=session.ref_of(label="Email"), text="o'neil+\"#${x}@example.com")
    session.do("action set-text", ref="id:password", text=password)
    session("action tap", ref="text:Nowhere", timeout_ms=0)
    session.do("action key", key="enter")
    elements = session.do("ui snapshot")["elements"]
    lamp = next(at for at, element in enumerate(elements) if element["label"] == "Ocean Lamp")
    session.do("action tap", ref=elements[lamp + 1]["ref"])
    session.do("expect exists", selector={"resourceId": "cart_count", "text": "1"})
    session.do("action clipboard set", text="unused")
    done = phone.signed_in_as, phone.cart
    assert done[1] == {"Ocean Lamp": 1}

    recorded = server.cli("task", "record", session.id, "--name", "Sign in", "-o", str(tmp_path))

    script = (tmp_path / "sign-in.aea").read_text()
    assert "-e TEXT=VALUE" in recorded.stdout
    assert [word for word in (password, "^g", "coords:", "Nowhere") if word in script] == []
    assert 'set-text id:password "${PASSWORD}" secret=true' in script
    assert "verify exists id:cart_count text:1" in script
    session.do("app reset", package=SHOP)
    copied = unique("Sloe")
    passes(session, script, secrets=[f"PASSWORD={password}"], env=[f"TEXT={copied}"])
    assert ((phone.signed_in_as, phone.cart), phone.clipboard) == (done, copied)


@pytest.mark.slow
def test_settings_grants_and_any_check_are_steps_and_cut_text_is_typed_whole(server, session, phone):
    session.do("device set airplane_mode", state="on")
    session.do("system permissions grant", package=SHOP, permission="android.permission.CAMERA")
    session.do("app launch", package=SHOP, activity=".CheckoutActivity")
    session.do("expect state", ref='text:"Place order"', state="disabled")
    session.do("action set-text", ref="id:postcode", text="123")
    session.do("action type", text="4567")
    session.do("action set-text", ref="id:postcode", text="98765-4321")
    session.do("app force-stop", package="Shop")

    script = server.call("task record")["script"]

    assert [line for line in script.splitlines() if not line.startswith("wait activity")] == [
        "device set airplane_mode on",
        f"system permissions grant {SHOP} android.permission.CAMERA",
        f"launch {SHOP} activity=.CheckoutActivity",
        'expect state text:"Place order" --is disabled',
        'set-text id:postcode "123"',
        'type "4567"',
        'verify state id:postcode --text "12345"',
        'set-text id:postcode "98765-4321"',
        'verify state id:postcode --text "98765"',
        "app force-stop Shop",
    ]
    session.do("device restore")
    session.do("app reset", package=SHOP)
    phone.clear_records()
    passes(session, script)
    assert [each.text for each in phone.inputs if each.kind == "text"] == ["123", "1234567", "98765-4321"]
    assert any("airplane-mode enable" in request.name for request in phone.requests)


def test_a_persons_clicks_and_keys_become_a_script(server, session, phone, person):
    password = unique("Greengage")
    session.do("app launch", package=SHOP)
    session.do("trace start", label=unique("clicked"))
    person.click("email")
    for burst in ("kit@exa", "mple.comm"):
        person("type", text=burst)
    person("key", key="del")
    person.click("password")
    person("type", text=password)
    person("key", key="enter")
    person("wheel", x=500, y=1200, width=1080, height=2400, by_y=-1500)
    person.click("add", 5)
    done = phone.signed_in_as, phone.cart
    assert (done[0], sum(done[1].values())) == ("kit@example.com", 1)

    recorded = server.call("task record", id=session.do("trace stop")["trace_id"])

    script = recorded["script"]
    assert (recorded["params"], password in script, "coords:" in script) == (["PASSWORD"], False, False), (
        script
    )
    assert script.count("set-text") == 2
    assert "scroll-to" in script
    session.do("app reset", package=SHOP)
    session.do("app launch", package=SHOP)
    passes(session, script, secrets=[f"PASSWORD={password}"])
    assert (phone.signed_in_as, phone.cart) == done


def test_without_a_trace_a_click_waits_for_no_tree_and_cannot_be_recorded(server, session, phone, person):
    phone.launch(SHOP)
    person.click("guest")
    assert (phone.signed_in_as, calls(phone, "dumpWindowHierarchy")) == ("Guest", [])

    refused = server.call("task record", id=session.id)

    assert refused.code == "ERR_TRACE_INVALID"
    assert "trace start" in refused.error["message"]
    session.do("action home")
    [place] = server.call("task record").error["context"]["steps"]
    script = server.call("task record", leave_out=[place])["script"]
    assert script == f"# Step {place}, mirror touch, is left out.\nhome\n"


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["from the launcher", "inside the app"])
def test_with_a_reset_it_passes_although_the_app_remembers(server, session, phone, opening):
    session.do("action tap", ref="text:Shop") if opening == "from the launcher" else phone.launch(SHOP)
    session.do("action tap", ref="id:guest")
    session.do("action tap", ref="id:account")

    assert f"--reset {SHOP}" in server.call("task record")["warning"]
    recorded = server.call("task record", reset=SHOP)

    assert "warning" not in recorded.json
    passes(session, recorded["script"])
    assert tapped(phone).count("Continue as guest") == 2


def test_the_input_that_crashed_is_kept_with_a_warning_or_left_out(server, session, phone):
    phone.launch(SHOP)
    session.do("action tap", ref="id:guest")
    session.do("action tap", ref="id:account")
    answers = [session.do("action tap", ref="id:crash")]
    eventually(lambda: answers[-1].json.get("crashes") or answers.append(session.do("ui snapshot")))

    whole, cut = (server.call("task record", before_crash=choice) for choice in (False, True))

    assert ("tap id:crash" in whole["script"], "crashed the app" in whole["warning"]) == (True, True)
    assert ("tap id:account" in cut["script"], "id:crash" in cut["script"]) == (True, False)


def test_with_no_session_open_it_names_the_last_one(server, session):
    session.do("session stop")

    refused = server.call("task record")

    assert refused.code == "ERR_TARGET_REQUIRED"
    assert f": {session.id}" in refused.error["remediation"]


def test_an_extra_becomes_a_variable_and_the_ref_of_a_crop_a_selector(server, session, phone):
    phone.launch(SHOP)
    session.do("app broadcast", action=f"{SHOP}.NOTHING", package=SHOP, extras=["title=Shipped"])
    crop = session.ref_of(label="Continue as guest")
    session.do("expect screenshot", name="guest", crop=crop, update=True, files={})

    recorded = server.call("task record", id=session.id)

    assert recorded["params"] == ["EXTRAS_SECRET"], recorded.text
    assert (recorded["script"].count("--extra"), "--crop id:guest" in recorded["script"]) == (1, True)
