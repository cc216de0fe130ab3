"""`expect screenshot`, from each way in, with its files in the caller's folder."""

import shlex

import pytest
from PIL import Image

from agentweb.client import Client, Error
from tests.agentweb.client.test_pytest_plugin import run_pytest
from tests.support.mcp import Agent
from tests.support.scenes import SHOP, button, label, screen

PROFILE = "1080x2400-420dpi-api34-light-font1-en-US"
AT_ONCE = ("--timeout-ms", "1")


def till(total="12.50", lower=0):
    return screen(
        label("Total", (40, 200, 500, 300)),
        label(total, (600, 200, 1040, 300), resource_id="app:id/sum"),
        button("Pay", (40, 400 + lower, 1040, 540 + lower)),
    )


@pytest.fixture
def cli(session, server, tmp_path):
    """It reaches the server as a remote one, so the files are uploaded."""
    remote = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}
    return lambda *words: server.cli(*words, cwd=tmp_path, env=remote)


@pytest.fixture
def check(session, server, tmp_path):
    """The same through the Python client. It gives the reply, whatever its verdict."""
    with Client(server.url, server.token) as client:

        def run(name="till", **fields):
            try:
                fields = {"session_id": session.id, "baselines": tmp_path, "timeout_ms": 1} | fields
                return client.call("expect screenshot", name, **fields)
            except Error as error:
                return error.reply

        yield run


def test_a_baseline_is_written_compared_and_accepted(cli, phone, tmp_path):
    phone.show(till())
    missing = cli("expect", "screenshot", "till", *AT_ONCE)
    assert missing.returncode == 3, missing.stdout
    assert f"ERR_BASELINE_MISSING: There is no baseline baselines/till/{PROFILE}.png" in missing.stdout
    assert not list(tmp_path.iterdir())

    assert cli("batch", "expect screenshot till --update --timeout-ms 1").returncode == 0
    assert Image.open(tmp_path / f"baselines/till/{PROFILE}.png").size == (1080, 2400)

    phone.show(till(lower=12))
    moved = cli("expect", "screenshot", "till", *AT_ONCE)
    assert moved.returncode == 1
    assert moved.stdout.splitlines()[1] == '  button "Pay" moved down 12 px'
    assert "/bundles/" in moved.stdout

    accept = moved.stdout.splitlines()[2].split("`")[1].removeprefix("agentweb ")
    assert cli(*shlex.split(accept)).returncode == 0
    assert cli("expect", "screenshot", "till").returncode == 0


@pytest.mark.slow
def test_a_mask_hides_only_its_element_and_only_while_it_is_asked_for(check, phone, tmp_path):
    phone.show(till("12.50"))
    assert check(update=True, mask=["id:sum"])["to_write"]
    assert b"12.50" not in Image.open(next(tmp_path.glob("till/*"))).info["agentweb-tree"].encode()

    phone.show(till("99.00"))
    unchanged = check(update=True, mask=["id:sum"])
    assert (unchanged["verdict"], unchanged.get("to_write")) == ("passed", None)
    assert check()["verdict"] == "failed"
    assert check(mask=["class:android.widget.FrameLayout"])["error"]["code"] == "ERR_INVALID_REQUEST"


def test_other_sizes_a_secure_window_and_a_damaged_baseline_each_have_their_answer(check, phone, tmp_path):
    phone.show(till())
    check(update=True, crop="text:Pay")
    phone.show(screen(button("Pay", (40, 400, 1040, 600))))
    taller = check(crop="text:Pay")
    assert taller["verdict"] == "failed"
    assert taller["detail"].startswith("The sizes differ: the picture is 1000x200 px, and ")
    assert taller["changes"] == ['button "Pay" grew from 1000x140 to 1000x200 px']
    assert check(crop="text:Cancel")["verdict"] == "failed"

    baseline = tmp_path / f"till/{PROFILE}.png"
    baseline.write_bytes(baseline.read_bytes()[:-200])
    damaged = check(crop="text:Pay")
    assert (damaged["verdict"], damaged["error"]["code"]) == ("undetermined", "ERR_BASELINE_DAMAGED")

    phone.faults.secure_window = "black"
    secure = check(update=True)
    assert (secure["verdict"], secure["error"]["code"]) == ("undetermined", "ERR_CAPTURE_BLOCKED")
    assert "secure window" in secure["error"]["message"]


def test_a_secret_is_in_neither_the_picture_nor_the_tree(check, session, phone, tmp_path):
    phone.launch(SHOP)
    session.do("action set-text", ref="id:email", text="tuna-7731@example.com", secret=True)
    session.do("action keyboard dismiss")
    left, top, right, bottom = next(
        e["bounds"] for e in session.do("ui snapshot")["elements"] if e["role"] == "textfield"
    )

    check(update=True)

    picture = Image.open(next(tmp_path.glob("till/*")))
    assert picture.crop((left, top, right, bottom)).getbbox() is None
    assert "tuna" not in picture.info["agentweb-tree"]


@pytest.mark.slow
def test_pytest_keeps_them_beside_the_test_and_an_agent_finds_them_there(server, phone, tmp_path):
    phone.show(till())
    theirs = "def test_till(agentweb_session):\n    agentweb_session.expect_screenshot('till', timeout_ms=1)"
    ran = run_pytest(tmp_path, theirs, server.env | {"AGENTWEB_UPDATE_BASELINES": "1"})
    assert ran.returncode == 0, ran.stdout

    phone.show(till("13.00"))
    with Agent.over_stdio(server.env, cwd=tmp_path) as agent:
        failed = agent.run("expect_screenshot", name="till", timeout_ms=1)
        assert failed.is_error
        assert '"12.50" now reads "13.00"' in failed.text
        assert not agent.run("expect_screenshot", name="till", timeout_ms=1, update=True).is_error
    assert "13.00" in Image.open(tmp_path / f"baselines/till/{PROFILE}.png").info["agentweb-tree"]
