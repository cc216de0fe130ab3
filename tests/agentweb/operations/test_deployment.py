"""A team's server as docker-compose.yml describes it. Each process has a home, and so a disk, of its own."""

import json
import os
import random
from contextlib import closing

import psycopg
import pytest

from devices.virtual import VirtualPhone
from tests.agentweb.operations.compose import LOOPBACK, PASSWORDS, Stack, compose_config, last_in_dockerfile
from tests.agentweb.operations.s3 import BUCKET, s3_server
from tests.agentweb.operations.support import (
    assert_shows_the_released_home,
    members_of,
    samples_of,
    unpack_released_home,
)
from tests.support.adb import AdbServer
from tests.support.scenes import SHOP
from tests.support.server import Server, eventually
from tests.traces.support import stored


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with (
        AdbServer() as adb,
        AdbServer() as demo_adb,
        VirtualPhone() as phone,
        closing(Stack(folder, adb)) as stack,
    ):
        stack.phone, stack.serial = phone, adb.connect(phone.listen())
        stack.start("redis", "--bind", LOOPBACK)
        stack.start_postgres()
        stack.await_health("redis")
        stack.start("web")
        stack.start("web", home="second-web")
        stack.start("worker")
        # In its container, the default port is its own.
        stack.start("demo", env=demo_adb.env)
        for name in ("web", "worker", "demo"):
            stack.await_health(name)
        stack.await_health("web", "second-web")
        stack.client("web").wait_for_device(stack.serial)
        yield stack


@pytest.fixture
def web(stack):
    yield (client := stack.client("web"))
    client.close_sessions()


@pytest.fixture
def second_web(stack):
    return stack.client("second-web")


def logged(stack, label):
    return [json.loads(line) for line in stack.printed(label, ["err"]).splitlines()]


def age_every_file(database_url):
    with psycopg.connect(database_url) as database:
        database.execute("UPDATE operations_storedfile SET stored_at = stored_at - interval '2 days'")


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(missing):
    refused = compose_config(dict.fromkeys(PASSWORDS, "x") | {missing: ""})
    assert (refused.returncode, f"{missing} is missing" in refused.stderr) == (1, True)


def test_nothing_runs_as_root_or_listens_beyond_the_host():
    for name, service in json.loads(compose_config(dict.fromkeys(PASSWORDS, "x")).stdout)["services"].items():
        user = service.get("user", last_in_dockerfile("USER") if "build" in service else "root")
        assert user not in ("root", "0"), name
        assert {port["host_ip"] for port in service.get("ports", ())} <= {LOOPBACK}, name


@pytest.mark.slow
def test_the_hosts_phone_and_the_demos_can_be_driven(stack, web):
    def ready():
        return [each["serial"] for each in web.call("device list")["devices"] if each["state"] == "device"]

    [demo] = eventually(lambda: set(ready()) - {stack.serial})
    for serial in (stack.serial, demo):
        session = web.open_session(serial)
        session.do("app launch", package=SHOP, settle=True)
        session.do("action tap", ref='text:"Continue as guest"')
        assert session.do("expect text", text="Ocean Lamp")["verdict"] == "passed"


@pytest.mark.slow
def test_a_file_travels_between_hosts_in_blocks_until_gc_takes_it(stack, web, second_web, tmp_path):
    content = random.Random(3).randbytes((2 << 20) + 5000)
    (tmp_path / "up.bin").write_bytes(content)
    on_phone = ("--device", stack.serial, "--json")

    assert web.cli("file", "push", "up.bin", *on_phone, cwd=tmp_path).returncode == 0
    pulled = second_web.cli(
        "file", "pull", "/sdcard/Download/up.bin", "--local", "down.bin", *on_phone, cwd=tmp_path
    )

    assert (tmp_path / "down.bin").read_bytes() == content
    name = json.loads(pulled.stdout)["file"]
    part = web.request("GET", f"/api/v1/artifacts/file/{name}", headers={"Range": "bytes=524000-1100000"})
    assert (part.status, part.body) == (206, content[524000:1100001])
    assert (
        web.call("file push", serial=stack.serial, local_path=str(tmp_path / "up.bin")).code
        == "ERR_FORBIDDEN"
    )
    picture = web.open_session(stack.serial).do("ui screenshot")
    assert (picture.json.get("path"), list(stack.folder.glob("*/files"))) == (None, [])

    age_every_file(web.env["DATABASE_URL"])
    assert second_web.call("gc")["files"] >= 3
    assert web.call("artifact get", file=name).code == "ERR_FILE_NOT_FOUND"
    assert stored(second_web, picture["file"]).startswith(b"\x89PNG")


@pytest.mark.slow
def test_logs_are_json_and_an_echoed_secret_is_in_none(stack, web, second_web):
    secret, session = "Vq7-marzipan-lantern", web.open_session(stack.serial)
    session.do("app reset", package=SHOP)
    session.do("app launch", package=SHOP, settle=True)
    session.do("action set-text", ref="id:password", text=secret)

    echoes = [
        second_web.call("expect text", session_id=session.id, text=secret, timeout_ms=1),
        session("action tap", ref=f'text:"{secret}"', timeout_ms=0),
        session("batch", commands=[{"command": "ui find", "query": secret}]),
        web.call("action tap", session_id=secret, ref="id:email"),
        web.call("artifact get", file=secret),
        web.request("GET", f"/api/v1/{secret}"),
        web.request("GET", f"/api/v1/sessions/{secret}", signed=False),
    ]

    def lines_about(label, answer):
        return [line for line in logged(stack, label) if line["diagnostic_id"] == answer["diagnostic_id"]]

    for label in ("second-web", "worker"):
        [line] = eventually(lambda label=label: lines_about(label, echoes[0]))
        assert (line["path"], line["error"], line["user"]) == (
            "/expect/text",
            {"code": echoes[0].code},
            "owner",
        )
    assert all(lines_about("web", answer) for answer in echoes[1:])
    printed = "".join(map(stack.printed, ("web", "second-web", "worker")))
    assert [word for word in ("marzipan", web.token, web.env["AGENTWEB_SECRET_KEY"]) if word in printed] == []


@pytest.mark.slow
def test_metrics_count_what_every_web_process_answered(web, second_web):
    for client in (web, second_web, second_web):
        client.call("task list")
    refused = web.call("task status", run_id="r-0123456789")

    def counted(client):
        samples = samples_of(client)
        return samples.get(("agentweb_commands_total", "task list", "ok")) == 3 and samples

    eventually(lambda: counted(second_web))
    samples = eventually(lambda: counted(web))
    assert samples["agentweb_command_seconds_bucket", "task list", "+Inf"] == 3
    assert samples["agentweb_commands_total", "task status", refused.code] == 1
    assert samples["agentweb_commands_total", "action pinch", "ERR_OUTCOME_UNKNOWN"] == 0
    assert samples["agentweb_commands_total", "action pinch", "ERR_INTERNAL"] == 0
    assert samples["agentweb_worker_up", "demo"] == samples["agentweb_devices", "device", "host"] == 1
    assert web.request("GET", "/api/v1/metrics", signed=False).status == 401


@pytest.mark.slow
def test_one_persons_history_moves_to_a_team_with_s3(stack, tmp_path):
    answered = unpack_released_home(tmp_path / "alone")
    backup = Server(tmp_path / "alone", {}).cli("backup", "-", text=False).stdout
    with s3_server(tmp_path) as s3:
        env = s3.env | {
            "DATABASE_URL": stack.new_database("moved"),
            "REDIS_URL": stack.environment("web")["REDIS_URL"][:-1] + "1",
        }
        moved = stack.client("moved", env)
        restored = moved.cli("restore", "-", input=backup, text=False)
        assert restored.returncode == 0, restored.stdout
        stack.start("web", env=env, home="moved")
        stack.await_health("web", "moved")

        assert_shows_the_released_home(moved, answered)
        assert {key.rpartition(".")[2] for key in s3.objects()} == {"png", "jpg", "zip", "somebody-elses"}
        lost = next(key for key in s3.objects() if key.endswith(".jpg"))
        s3.client.delete_object(Bucket=BUCKET, Key=lost)
        made, before, lost = moved.cli("backup", "-", text=False), members_of(backup), lost.rpartition("/")[2]
        again = members_of(made.stdout)
        differing = [name for name in before if name.startswith("files/") and again.get(name) != before[name]]
        assert (differing, lost in made.stderr.decode()) == ([f"files/{lost}"], True)
        assert moved.call("trace export", id=answered["pages"][0], format="archive")["missing_files"] == [
            lost
        ]

        kept = s3.objects()
        assert moved.request("POST", "/api/v1/uploads?name=a", bytes(1000)).code is None
        [chunk] = s3.objects() - kept
        s3.client.delete_object(Bucket=BUCKET, Key=chunk)
        assert moved.request("POST", "/api/v1/uploads?name=a", bytes(1000)).code is None
        assert chunk in s3.objects()
        age_every_file(env["DATABASE_URL"])
        moved.call("gc", keep_days=36_500)
        assert {"somebody-elses", chunk} & s3.objects() == {"somebody-elses"}
        s3.process.kill()
        assert moved.request("POST", "/api/v1/uploads?name=a", bytes(1000)).code == "ERR_BUCKET_UNAVAILABLE"
        refused = stack.client("elsewhere", env).cli("restore", "-", input=backup, text=False)
        assert b"Another program is connected" in refused.stdout
        stack.stop("moved")


@pytest.mark.slow
def test_without_redis_a_web_process_is_alive_and_not_ready(stack, web):
    def probe(path):
        answer = web.request("GET", path, headers={"Host": "10.0.0.7"}, signed=False)
        return answer.status, answer.text

    assert probe("/readyz") == (200, "ok\n")
    stack.stop("redis")
    try:
        eventually(lambda: probe("/readyz") == (503, "not ready\n"))
        assert (probe("/healthz"), stack.is_healthy("web"), stack.is_healthy("redis")) == (
            (200, "ok\n"),
            False,
            False,
        )
        # Its own heartbeats have stopped, or they would undo this.
        eventually(
            lambda: os.utime(stack.folder / "worker" / "heartbeat", (0, 0)) or not stack.is_healthy("worker")
        )
    finally:
        stack.start("redis", "--bind", LOOPBACK)
    stack.await_health("web")
    stack.await_health("worker")
