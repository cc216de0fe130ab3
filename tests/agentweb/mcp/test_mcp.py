"""MCP through the official SDK's client, over both transports."""

import io
import json
import re
import signal
import subprocess

import pytest
from PIL import Image

from devices.virtual import VirtualPhone
from tests.sessions_app.device_setup.building import apk
from tests.support.mcp import Agent
from tests.support.scenes import SHOP, button, calls, label, screen, tapped
from tests.support.server import AGENTWEB, SPECS, eventually


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def _stdio(_shared_rig, folder):
    with Agent.over_stdio(_shared_rig.server.env, "--tools", "all", cwd=folder) as agent:
        yield agent


@pytest.fixture
def stdio(rig, _stdio):
    yield _stdio
    _stdio("session_stop")


@pytest.fixture
def http(server):
    """A client that speaks only the protocol of 2026, which has no handshake and cancels by hanging up."""
    with Agent.over_http(server.url, server.token, "?tools=all", mode="2026-07-28") as agent:
        yield agent


@pytest.fixture
def older_http(server):
    """It falls back to the protocol of 2025, which has a handshake and cancels by a second request."""
    with Agent.over_http(server.url, server.token, "?tools=all") as agent:
        yield agent


@pytest.fixture(params=["stdio", "http"])
def agent(request):
    return request.getfixturevalue(request.param)


def open_sessions(server):
    return [each["session_id"] for each in server.call("session list")["sessions"]]


def test_the_default_tools_are_few_and_small(server):
    with Agent.over_http(server.url, server.token) as agent:
        tools, instructions = agent.tools(), agent.client.instructions

    assert len(tools) <= 15
    assert len(json.dumps(list(tools.values())) + instructions) < 8000


def test_a_tool_is_described_by_its_command(agent):
    tools = agent.tools()

    tap = tools["action_tap"]
    assert tap["description"] == SPECS["action tap"]["summary"]
    assert (
        tap["inputSchema"]["properties"]["ref"]["description"] == SPECS["action tap"]["arguments"][1]["help"]
    )
    assert {"debug_stack", "reliability_meminfo", "file_pull", "trace_show"} <= tools.keys()
    assert {"device_set_dark_mode", "system_permissions_grant", "app_deeplink"} <= tools.keys()
    changing = {re.sub("[ -]", "_", name) for name, spec in SPECS.items() if spec.get("changes_device")}
    read_only = {name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]}
    assert {"ui_snapshot", "expect_exists"} <= read_only
    assert not read_only & {*changing, "batch", "session_stop"}
    assert all(tools[name]["annotations"]["destructiveHint"] for name in ("action_tap", "batch", "file_push"))


def test_one_call_acts_and_shows_what_changed_with_no_session_named(agent, phone, server):
    shown = agent.do("app_launch", package=SHOP)
    email = re.search(r'(\^g\d+a\d+) textfield "Email"', shown)[1]

    changed = agent.do("action_set_text", ref=email, text="zoë@example.com")

    assert phone.field_value("email") == "zoë@example.com"
    assert re.search(r'^~ \^g\d+a\d+ textfield "Email" value="zoë@example.com"', changed, re.MULTILINE)
    assert "Sign in" not in changed
    assert len(open_sessions(server)) == 1
    agent.do("session_stop")
    assert open_sessions(server) == []


def test_a_batch_shows_the_screen_once(agent, phone):
    steps = [{"command": "app_launch", "package": SHOP}, {"command": "action tap", "ref": "id:guest"}]

    shown = agent.do("batch", commands=[*steps, {"command": "expect_text", "text": "Products"}])

    assert phone.signed_in_as == "Guest"
    assert ("Amber Mug" in shown, "Welcome to Shop" in shown) == (True, False)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("action_tap", {}, "ref is missing"),
        ("action_tap", {"ref": 7}, "ref must be a JSON string"),
        ("action_tapp", {"ref": "text:Shop"}, "Did you mean action_tap?"),
        ("action_tap", {"ref": "text:Shop", "force": True}, "As a command of batch, it also takes force"),
        ("reliability_gfxinfo", {"package": SHOP, "reset": True}, "It has no 'reset'"),
        ("batch", {"commands": [{"tool": "action_back"}]}, 'Write it as {"command"'),
        ("batch", {"commands": ["action back"]}, "array of objects"),
        ("batch", {"commands": [{"command": "action_back"}, {"command": "nap"}]}, "Command 2"),
        ("batch", {"commands": [{"command": "action_back"}, {"command": "ui_screenshot"}]}, "by itself"),
        ("batch", {"commands": [{"command": "file_push", "local_path": 7}]}, "must be a JSON string"),
        ("batch", {"commands": [{"command": "batch", "commands": []}]}, "by itself"),
        ("batch", {"commands": [{"command": "action_back", "session_id": "s-1"}]}, "Give batch `device`"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(stdio, phone, server, tool, arguments, cause):
    refused = stdio(tool, **arguments)

    assert refused.is_error
    assert cause in refused.text
    assert (phone.inputs, open_sessions(server)) == ([], [])


def test_a_point_on_the_picture_leads_to_its_element(agent, phone):
    phone.launch(SHOP)
    x, y = phone.elements("guest")[0].bounds.center

    result = agent("ui_screenshot")

    factor = int(re.search(r"Multiply its x and y by (\d+) for coords", result.text)[1])
    picture, original = Image.open(io.BytesIO(result.picture)), Image.open(io.BytesIO(phone.screenshot()))
    assert picture.size == (original.width // factor, original.height // factor) == (540, 1200)
    on_button = phone.elements("sign_in")[0].bounds
    point = on_button.left + 100, on_button.center[1]
    seen = picture.getpixel((point[0] // factor, point[1] // factor))
    assert seen == pytest.approx(original.convert("RGB").getpixel(point), abs=12)
    assert seen != pytest.approx(picture.getpixel((2, 1000)), abs=12)
    agent.do("action_tap", ref=f"coords:{x // factor * factor},{y // factor * factor}")
    assert phone.signed_in_as == "Guest"


def test_a_refusal_has_its_remedy_and_a_link_that_opens(agent, phone, server, rig):
    phone.show(screen(button("Pay", enabled=False)))

    refused = agent("action_tap", ref="text:Pay", timeout_ms=0)

    assert refused.is_error
    code, hint, link, place = refused.text.split("\n")
    assert place == f"Using {rig.serial}, in {server.url}/sessions/{open_sessions(server)[0]}/"
    assert (code.partition(":")[0], hint[:6]) == ("ERR_BLOCKED_INPUT", "Hint: ")
    assert server.request("GET", link.removeprefix(f"See {server.url}")).status == 200
    assert phone.inputs == []


def test_the_three_verdicts_stay_distinct(agent, phone):
    phone.show(screen(label("Paid")))
    passed = agent("expect_exists", ref="text:Paid")
    failed = agent("expect_gone", ref="text:Paid", timeout_ms=1)
    phone.faults.spoil_dumps("empty", 1000)
    unread = agent("expect_gone", ref="text:Paid", timeout_ms=1)
    no_device = agent("expect_gone", ref="text:Paid", device="unplugged")

    assert (passed.is_error, passed.text[:8]) == (False, "✓ Passed")
    verdicts = [
        (each.is_error, re.findall(r"Verdict: (\w+)", each.text)) for each in (failed, unread, no_device)
    ]
    assert verdicts == [(True, ["failed"]), (True, ["undetermined"]), (True, ["undetermined"])]


@pytest.mark.parametrize("transport", ["stdio", "http", "older_http"])
def test_a_cancelled_call_sends_no_input_later(request, phone, server, transport):
    agent = request.getfixturevalue(transport)
    phone.show(screen(label("Loading")))
    agent.do("ui_snapshot")
    phone.clear_records()
    waiting = agent.begin("action_tap", ref="text:Pay", timeout_ms=100_000)
    eventually(lambda: calls(phone, "dumpWindowHierarchy"))

    waiting.cancel()

    history = f"/api/v1{SPECS['trace show']['route']}?id={open_sessions(server)[0]}"
    eventually(lambda: "ERR_DEADLINE" in server.request("GET", history).text)
    phone.show(screen(button("Pay")))
    agent.do("expect_exists", ref="text:Pay")
    assert phone.inputs == []


def test_one_clients_cancellation_leaves_anothers_call_alone(older_http, server, phone):
    phone.show(screen(label("Loading")))
    waiting = older_http.begin("action_tap", ref="text:Pay", timeout_ms=100_000)
    eventually(lambda: calls(phone, "dumpWindowHierarchy"))
    headers = {"Accept": "application/json", "Content-Type": "application/json", "Mcp-Session-Id": "another"}

    for request_id in range(5):
        message = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request_id}}
        assert server.request("POST", "/mcp", message, headers).status == 202
    phone.show(screen(button("Pay")))

    assert not waiting.result().is_error
    assert tapped(phone) == ["Pay"]


def test_input_is_not_repeated_in_a_new_session(stdio, phone, server):
    stdio.do("ui_snapshot")
    server.close_sessions()

    refused = stdio("action_tap", ref="text:Shop")

    assert (refused.is_error, phone.inputs) == (True, [])
    assert "Take a snapshot, which opens a new one" in refused.text
    stdio.do("ui_snapshot")
    server.close_sessions()
    assert '"Shop"' in stdio.do("ui_snapshot")


def test_with_several_devices_one_is_named_once(agent, rig):
    with VirtualPhone() as other:
        serial = rig.adb.connect(other.listen())
        try:
            rig.server.wait_for_device(serial)
            unclear = agent("action_tap", ref="text:Shop")
            agent.do("ui_snapshot", device=serial)
            agent.do("action_tap", ref="text:Shop")
            agent.do("ui_snapshot", device=rig.serial)
            using_both = agent("action_key", key="home")
            agent.do("session_stop", device=serial)
        finally:
            rig.adb.disconnect(serial)
            rig.server.wait_for_device(serial, None)

    for refused in (unclear, using_both):
        assert refused.is_error
        assert all(word in refused.text for word in (serial, rig.serial, "`device`"))
    assert (tapped(other), len(other.inputs), rig.phone.inputs) == (["Shop"], 1, [])


def test_a_command_that_is_not_listed_is_found_and_run(agent, phone):
    found = agent.do("help", about="open a deep link")
    assert found.startswith("app_deeplink: ")
    assert "\n  uri (string, required) " in found

    assert not agent.run("app_deeplink", uri="shop://cart").is_error
    assert phone.foreground.endswith("CartActivity")
    assert agent.run("artifact_screenshot").picture
    assert agent.run("session_info").text.startswith(agent.run("session_start").text)


def test_a_direction_is_where_to_look(stdio, phone):
    phone.launch(SHOP, ".CatalogActivity")

    at_the_top = stdio.do("action_scroll", direction="up")
    across = stdio.do("action_scroll", direction="right")
    phone.clear_records()
    steps = [
        {"command": "action_scroll", "direction": "Down"},
        {"command": "expect_gone", "ref": "text:Amber Mug"},
    ]
    stdio.do("batch", commands=steps)

    assert "no effect on the screen: the list ends here, and has more below" in at_the_top
    assert "no effect on the screen: the list scrolls up and down" in across
    assert [stroke.end_y < stroke.y for stroke in phone.inputs] == [True]


def test_each_agent_has_its_own_session_and_phone_or_none(stdio, rig):
    server = rig.server
    with (
        VirtualPhone() as other,
        Agent.over_http(server.url, server.token, "?device=free") as second,
        Agent.over_http(server.url, server.token, "?device=free") as third,
    ):
        stdio.do("ui_snapshot")
        busy = [third("action_tap", ref="text:Shop", device=name) for name in (None, rig.serial)]
        serial = rig.adb.connect(other.listen())
        try:
            server.wait_for_device(serial)
            assert f"Using {serial}, in " in second.do("action_tap", ref="text:Shop")
            assert len(open_sessions(server)) == 2
            third.do("session_stop")
            second.do("session_stop")
            left = server.call("session list")["sessions"]
        finally:
            rig.adb.disconnect(serial)
            server.wait_for_device(serial, None)

    assert [each.text.partition(":")[0] for each in busy] == ["ERR_DEVICE_BUSY"] * 2
    assert ([each["device_serial"] for each in left], tapped(other), rig.phone.inputs) == (
        [rig.serial],
        ["Shop"],
        [],
    )


def test_a_client_that_leaves_frees_its_device_but_not_one_that_it_joined(server, rig):
    with Agent.over_http(server.url, server.token) as agent:
        agent.do("ui_snapshot")
    assert open_sessions(server) == []

    by_hand = server.open_session(rig.serial)
    with Agent.over_http(server.url, server.token) as agent:
        assert agent("ui_snapshot", device="free").text.startswith("ERR_DEVICE_BUSY")
        assert by_hand.id in agent.do("ui_snapshot")
    assert open_sessions(server) == [by_hand.id]


def test_a_long_call_tells_its_progress_before_its_verdict(stdio, older_http, phone, session):
    phone.show(screen(label("Loading")))
    waits = []
    for agent in (stdio, older_http):
        told = []
        waits.append((told, agent.begin("expect_exists", told, ref="text:Paid", timeout_ms=100_000)))

    eventually(lambda: all(told for told, _ in waits), timeout_s=90)
    phone.show(screen(label("Paid")))

    for told, waiting in waits:
        assert (told[0], waiting.result().is_error) == ("expect_exists has run for 5 s", False)


def test_over_stdio_a_path_is_the_callers(stdio, folder):
    (folder / "note.txt").write_text("from the project")

    stdio.do("file_push", local_path="note.txt", remote_path="/sdcard/Download/note.txt")
    stdio.do("file_pull", remote_path="/sdcard/Download/note.txt", local_path="back.txt")

    assert (folder / "back.txt").read_text() == "from the project"
    assert stdio.tools()["file_pull"]["annotations"] == {"readOnlyHint": False, "destructiveHint": True}


@pytest.mark.alone
def test_a_path_outside_the_project_is_neither_read_nor_written(stdio, folder, server, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(private)
    (folder / "mine.txt").write_text("mine")
    there, unsent = "/sdcard/Download/mine.txt", "/sdcard/Download/unsent.txt"
    stdio.do("file_push", local_path="mine.txt", remote_path=there)
    check = {"command": "expect_accessible", "accepted": str(private), "update": True}
    stored = re.search(r"/\S+\.png", stdio.do("ui_screenshot"))[0]
    stdio.do("file_push", local_path=stored, remote_path="/sdcard/Download/screen.png")
    flow = {"script": f"file push a.txt --remote {unsent}", "files": {"a.txt": str(private)}}

    refusals = [
        stdio("file_push", local_path=str(private), remote_path=unsent),
        stdio("file_push", local_path="link.txt", remote_path=unsent),
        stdio("file_push", local_path=str(server.home / "secrets.json"), remote_path=unsent),
        stdio("file_pull", remote_path=there, local_path=f"../{tmp_path.name}/private.txt"),
        stdio("file_pull", remote_path=there, local_path=".git/hooks/pre-commit"),
        stdio("file_pull", remote_path=there, local_path=stored),
        stdio("batch", commands=[{"command": "ui_snapshot"}, check]),
        stdio.run("task_script_run", **flow),
    ]

    assert [
        each.text for each in refusals if not (each.is_error and "folders open to MCP" in each.text)
    ] == []
    assert "--folder" in refusals[0].text
    assert (private.read_text(), (folder / ".git").exists()) == ("private", False)
    assert "unsent" not in stdio.do("file_list", path="/sdcard/Download")


def test_credentials_and_other_folders_need_the_users_option(stdio, http, server, tmp_path):
    steps = [{"command": "device_list"}, {"command": "token_list"}]
    refusals = [stdio("token_list"), stdio("batch", commands=steps), http.run("gc")]
    assert [(each.text[:13], re.findall("--admin|admin=1", each.text)) for each in refusals] == [
        ("ERR_FORBIDDEN", [option]) for option in ("--admin", "--admin", "admin=1")
    ]

    (note := tmp_path / "note.txt").write_text("allowed")
    with (
        Agent.over_stdio(server.env, "--admin", "--folder", str(tmp_path)) as allowed,
        Agent.over_http(server.url, server.token, "?admin=1") as over_http,
    ):
        allowed.do("batch", commands=steps)
        over_http.do("batch", commands=steps)
        allowed.do("file_push", local_path=str(note), remote_path="/sdcard/Download/note.txt")


def test_a_capture_that_was_to_be_saved_keeps_its_verdict(stdio, folder):
    (folder / "app.apk").write_bytes(apk(SHOP))

    result = stdio(
        "evidence_capture", apk=["app.apk"], route="id:absent", timeout_ms=700, output_path="a.png"
    )

    assert result.is_error
    assert re.findall(r"Verdict: (\w+)", result.text) == ["failed"]


def test_over_http_a_path_is_never_the_servers(http, server, tmp_path):
    (tmp_path / "private.txt").write_text("on the server")
    there = "/sdcard/Download/sent.txt"

    read = http("file_push", local_path=str(tmp_path / "private.txt"), remote_path=there)
    assert (read.is_error, "sent.txt" in http.do("file_list", path="/sdcard/Download")) == (True, False)
    handle = server.request("POST", "/api/v1/uploads?name=sent.txt", b"uploaded")["upload"]
    http.do("file_push", local_path=handle, remote_path=there)
    written = http("file_pull", remote_path=there, local_path=str(tmp_path / "written.txt"))
    pulled = http.do("file_pull", remote_path=there)

    assert (written.is_error, (tmp_path / "written.txt").exists()) == (True, False)
    assert http.do("artifact_get", file=pulled) == "uploaded"
    assert str(server.home) not in pulled + http.do("ui_screenshot")


def test_the_log_comes_as_text(agent, phone):
    phone.log("a line for the agent", "Shop", "W")

    assert "Shop: a line for the agent" in re.sub(" +:", ":", agent.do("artifact_logs", level="warn"))


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("POST", "/mcp", {}, 401),
        ("POST", "/mcp", {"Authorization": "Bearer wrong"}, 401),
        ("POST", "/mcp?tools=debuger", None, 422),
        ("POST", "/mcp?token=x", None, 422),
        ("GET", "/mcp", None, 405),
    ],
)
def test_http_refuses_what_is_not_a_signed_call(server, phone, method, path, headers, status):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "action_tap", "arguments": {"ref": "text:Shop"}}

    answer = server.request(method, path, call, headers, signed=headers is None)

    assert (answer.status, phone.inputs) == (status, [])


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_device_is_freed_when_the_client_ends_us_by_a_signal(server, stdio, ending):
    env = server.env | {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "ui_snapshot"}},
    ]
    with subprocess.Popen(
        [AGENTWEB, "mcp"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as served:
        served.stdin.write(
            "".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages).encode()
        )
        served.stdin.flush()
        assert [json.loads(served.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        (its,) = open_sessions(server)
        assert stdio("ui_snapshot").text.startswith("ERR_DEVICE_BUSY")

        served.send_signal(ending)

        left = served.wait(60), open_sessions(server)
    assert left == ((0, []) if ending == signal.SIGTERM else (-ending, [its]))
    stdio.do("ui_snapshot")
    assert its not in open_sessions(server)


def test_stdio_starts_the_server_at_the_first_call_and_frees_the_device_at_its_end(own_rig):
    server = own_rig.server
    with Agent.over_stdio(server.env, "--device", own_rig.serial) as agent:
        tools = agent.tools()
        assert f"is for {own_rig.serial} only" in agent("action_tap", ref="text:Shop", device="another").text
        assert not (server.home / "server.json").exists()

        agent.do("action_tap", ref="text:Shop")

    assert tapped(own_rig.phone) == ["Shop"]
    eventually(lambda: open_sessions(server) == [])
    assert len(tools) <= 15
    assert len(json.dumps(list(tools.values()))) < 8000
