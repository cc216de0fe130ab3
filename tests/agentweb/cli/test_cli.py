import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from agentweb.cli.arguments import HelpWanted, UsageError, parse_fields, split_command
from agentweb.cli.help import help_for
from tests.support.adb import AdbServer, free_port
from tests.support.scenes import SHOP, button, screen
from tests.support.server import SPECS, Server

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
ID = "s-0c71e9ab"


def parse(*words):
    name, rest = split_command(list(words), SPECS)
    return parse_fields(name, SPECS[name], rest)


@pytest.fixture
def no_server(tmp_path):
    idle = Server(tmp_path / "home", AdbServer().env)
    yield idle
    assert not idle.home.exists()


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (f"action tap {ID} ^g1a1", {"session_id": ID, "ref": "^g1a1"}),
        ("action tap --settle ^g1a1 --timeout-ms=5", {"ref": "^g1a1", "settle": True, "timeout_ms": 5}),
        (f"action swipe up -s {ID} -d 0.5", {"session_id": ID, "direction": "up", "distance": 0.5}),
        ("action set-text id:a -5", {"ref": "id:a", "text": "-5"}),
        ("action set-text id:a -- --help", {"ref": "id:a", "text": "--help"}),
        (f"action set-text id:a {ID}", {"ref": "id:a", "text": ID}),
        (
            f"expect exists {ID} --text A --id b",
            {"session_id": ID, "selector": {"text": "A", "resourceId": "b"}},
        ),
        ("expect gone text:A", {"ref": "text:A"}),
        ("ui ground --ref a --ref b --no-screenshot", {"refs": ["a", "b"], "screenshot": False}),
        ("ui snapshot anything --raw", {"session_id": "anything", "mode": "raw", "json": True}),
    ],
)
def test_arguments(line, fields):
    assert parse(*line.split()) == fields


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("action tpa x", "Did you mean `action tap`"),
        ("snapshot", "Did you mean `ui snapshot`"),
        ("action tap x --setle", "Did you mean `--settle`"),
        (f"action set-text {ID} id:a", "TEXT is missing"),
        ("wait text Sign in", "Quote one"),
        ("wait idle --timeout-ms soon", "whole number"),
        ("wait idle --timeout-ms", "needs a value"),
        ("ui snapshot --full --raw", "contradicts"),
        ("action", "command is missing"),
    ],
)
def test_misuse_is_explained(line, message):
    with pytest.raises(UsageError, match=message):
        parse(*line.split())


@pytest.mark.slow
@quick
@given(st.text())
def test_any_text_after_two_dashes_is_the_text(text):
    assert parse("action", "set-text", "id:a", "--", text) == {"ref": "id:a", "text": text}


@quick
@given(st.sampled_from(sorted(SPECS)), st.data())
def test_any_words_give_known_fields_or_a_usage_error(name, data):
    spec = SPECS[name]
    flags = [flag for option in spec["options"] for flag in option["flags"]]
    words = data.draw(st.lists(st.sampled_from([*flags, ID, "--", "1"]) | st.text(max_size=4), max_size=5))
    try:
        fields = parse_fields(name, spec, words)
    except (UsageError, HelpWanted):
        return
    assert fields.keys() <= {each["field"] for each in [*spec["options"], *spec["arguments"]]} | {
        "json",
        "output",
    }


@pytest.mark.parametrize("name", SPECS)
def test_every_command_has_help_and_json(name):
    with pytest.raises(HelpWanted, match=name):
        parse(*name.split(), "--help")

    assert f"agentweb {name}" in help_for(name, SPECS)
    assert "--json" in help_for(name, SPECS)
    assert all(argument["help"] for argument in SPECS[name]["arguments"])


def test_help_version_and_misuse_need_no_server(no_server):
    assert "action tap" in no_server.cli("--help").stdout
    assert no_server.cli("version").stdout.startswith("agentweb v")
    assert json.loads(no_server.cli("version", "--json").stdout).keys() == {"version"}
    misused = no_server.cli("action", "tap")
    assert (misused.returncode, misused.stdout) == (2, "")


def test_a_command_imports_nothing_heavy(session, server):
    script = (
        "import sys; before = set(sys.modules); from agentweb.cli.main import main; main()\n"
        "print(*sys.modules.keys() - before, file=sys.stderr)"
    )

    ran = subprocess.run(
        [sys.executable, "-c", script, "ui", "snapshot"], env=server.env, capture_output=True
    )

    assert json.loads(ran.stdout)["elements"]
    imported = {name.partition(".")[0] for name in ran.stderr.decode().split()}
    assert imported - sys.stdlib_module_names == {"agentweb"}
    assert not imported & {"http", "ssl", "pathlib"}


def test_exit_codes(session, server, phone):
    def exit_code(*words):
        return server.cli(*words, "--timeout-ms", "100", "--json").returncode

    assert exit_code("expect", "text", "Shop") == 0
    assert exit_code("expect", "text", "Unicorn") == 1
    assert exit_code("action", "tap", "text:Unicorn") == 1
    assert exit_code("action", "long-tap", "text:Shop", "--duration", "0") == 2
    phone.faults.spoil_dumps("empty", 1000)
    assert exit_code("expect", "gone", "text:Shop") == 3
    assert server.cli("ui", "snapshot", "s-00000000").returncode == 1


def test_text_survives_a_c_locale(session, server, phone):
    phone.launch(SHOP)

    ran = server.cli("action", "set-text", "id:email", "zoë 中文", "--settle", env={"LC_ALL": "C"})

    assert phone.field_value("email") == "zoë 中文"
    assert "zoë 中文" in ran.stdout


def test_pull_copies_to_the_callers_folder(session, server, tmp_path):
    into_folder = json.loads(server.cli("ui", "screenshot", "--pull", "--json", cwd=tmp_path).stdout)
    server.cli("ui", "screenshot", "-o", "new/shot.png", cwd=tmp_path)

    assert into_folder["pulled_path"].startswith(str(tmp_path))
    assert (
        Image.open(into_folder["pulled_path"]).size
        == Image.open(tmp_path / "new/shot.png").size
        == (1080, 2400)
    )


def test_agentweb_url_points_the_cli_at_another_server(session, server, no_server):
    def run(url, token):
        return no_server.cli("session", "info", env={"AGENTWEB_URL": url, "AGENTWEB_TOKEN": token})

    assert session.id in run(f"{server.url}/", server.token).stdout
    assert run(server.url, "wrong").stdout.startswith("ERR_UNAUTHENTICATED")
    assert run(f"http://127.0.0.1:{free_port()}", "x").returncode == 3
    assert "AGENTWEB_URL" in run("localhost", "x").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ui_parse_reads_a_saved_dump(no_server, tmp_path, encoding):
    (tmp_path / "dump.xml").write_text(screen(button("Zahlen ü")), encoding=encoding)

    as_text = no_server.cli("ui", "parse", "dump.xml", cwd=tmp_path).stdout
    as_json = json.loads(no_server.cli("ui", "parse", "dump.xml", "--format", "json", cwd=tmp_path).stdout)

    assert '^g1a1 button "Zahlen ü"' in as_text
    assert [element["label"] for element in as_json["elements"]] == ["Zahlen ü"]


@pytest.mark.parametrize(("content", "code"), [(None, "FILE_NOT_FOUND"), (b"\x89PNG\r\n", "INVALID_DUMP")])
def test_ui_parse_says_what_is_wrong_with_a_file(no_server, tmp_path, content, code):
    if content:
        (tmp_path / "dump.xml").write_bytes(content)

    ran = no_server.cli("ui", "parse", str(tmp_path / "dump.xml"))

    assert (ran.returncode, ran.stdout.partition(":")[0]) == (1, f"ERR_{code}")


def test_daemon_start_refuses_a_port_that_cannot_exist(no_server):
    ran = no_server.cli("daemon", "start", "--port", "70000")

    assert (ran.returncode, ran.stderr.partition("\n")[0]) == (2, "--port takes 0 to 65535.")


@pytest.mark.slow
def test_a_suite_that_ends_early_leaves_no_earlier_junit_file(no_server, tmp_path):
    (tmp_path / "typo.aea").write_text("bakc")
    (tmp_path / "notes.xml").write_text("<notes/>")

    def run(flow, junit):
        return no_server.cli("task", "test", flow, f"--junit={junit}", cwd=tmp_path, env={"HOME": tmp_path})

    run("typo.aea", "~/junit.xml")
    assert (tmp_path / "junit.xml").exists()

    (tmp_path / "empty").mkdir()
    for junit in ("junit.xml", "notes.xml"):
        assert "has no flow in it" in run("empty", junit).stdout
    assert [path.name for path in tmp_path.glob("*.xml")] == ["notes.xml"]


def test_a_name_that_begins_with_a_tilde_need_not_be_a_users_home(no_server, tmp_path):
    (tmp_path / "~dump.xml").write_text(screen(button("Pay")))
    (tmp_path / "typo.aea").write_text("bakc")

    assert "Pay" in no_server.cli("ui", "parse", "~dump.xml", cwd=tmp_path).stdout
    no_server.cli("task", "test", "typo.aea", "--report", "~report", cwd=tmp_path)
    assert (tmp_path / "~report" / "index.html").exists()
