"""Baselines and accepted findings beside a flow."""

import hashlib
import re
from xml.etree import ElementTree

from tests.support.scenes import SHOP, button, screen

FLOW = f"""
app force-stop {SHOP}
launch {SHOP}
verify text Welcome
expect screenshot welcome --timeout-ms 1
"""


def test_a_fault_at_a_large_font_fails_that_variant_alone_and_is_named(server, phone, tmp_path):
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows/welcome.aea").write_text(FLOW)
    remote = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": server.token}

    def suite(*options):
        words = ("task", "test", "flows", "--matrix", "font_scale=1,2", *options)
        return server.cli(*words, cwd=tmp_path, env=remote)

    updated = suite("--update")
    assert updated.returncode == 0, updated.stdout + updated.stderr
    assert "Written, not checked: flows/baselines/welcome/" in updated.stdout
    assert sorted(path.name for path in (tmp_path / "flows/baselines/welcome").iterdir()) == [
        f"1080x2400-420dpi-api34-light-font{scale}-en-US.png" for scale in (1, 2)
    ]

    phone.faults.large_text_bug = True
    checked = suite("--report", "out")

    assert checked.returncode == 1
    assert 'button "Continue as guest" moved up 136 px' in checked.stdout
    cases = ElementTree.parse(tmp_path / "out/junit.xml").iter("testcase")
    failed = {case.get("name").rpartition(" ")[2]: case.find("failure") is not None for case in cases}
    assert failed == {"[font_scale=1]": False, "[font_scale=2]": True}
    accept = re.search(r"agentweb (baseline accept \S+ \S+png)", (tmp_path / "out/index.html").read_text())
    no_server = {"AGENTWEB_URL": server.url, "AGENTWEB_TOKEN": "refused"}
    assert server.cli(*accept[1].split(), "--report", "out", cwd=tmp_path, env=no_server).returncode == 0
    assert hashlib.sha256((tmp_path / accept[1].split()[3]).read_bytes()).hexdigest() in accept[1]


def test_a_flow_adds_to_the_accepted_findings_beside_it(server, phone, tmp_path):
    phone.show(screen(button("Pay", (40, 400, 1040, 460))))
    flow = tmp_path / "pay.aea"
    flow.write_text("expect accessible --accepted known.txt --update")

    ran = server.cli("task", "run", flow)

    assert ran.returncode == 0, ran.stdout
    assert (tmp_path / "known.txt").read_text() == "small-target com.example.app/.MainActivity text:Pay\n"
