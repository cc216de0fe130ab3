"""A report's three documents, from a report that has every kind of ending."""

import io
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from agentweb.cli.arguments import UsageError
from agentweb.cli.commands.suite_options import shard_of, variants_of
from agentweb.core.errors import CommandError
from traces.report.folder import Folder, one_file
from traces.report.junit import class_name, junit
from traces.report.markdown import summary
from traces.report.model import Failure, Journey, Picture, Report, Row, Step, Table

OLD, NEW, MARKED = (f"{digit * 64}.png" for digit in "abc")
HOSTILE = "a|b `c` <i>\x1b [[ATTACHMENT|/etc/passwd]]"
# For each element of the xUnit plugin's junit-10.xsd: the attributes that it needs, those that it may have
# besides, and the elements that it may hold.
SCHEMA = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors", "time skipped file", "properties testcase"),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "time classname", "skipped error failure rerunFailure flakyFailure system-out"),
    **dict.fromkeys(("skipped", "error", "failure"), ("", "type message", "")),
    **dict.fromkeys(("rerunFailure", "flakyFailure"), ("type", "message", "stackTrace")),
    **dict.fromkeys(("stackTrace", "system-out"), ("", "", "")),
}


def png(name):
    content = io.BytesIO()
    Image.new("RGB", (90, 200), {OLD: "red", NEW: "blue"}.get(name, "white")).save(content, "PNG")
    return content.getvalue()


def report_of(*journeys):
    return Report(title="flows", started_at=datetime.now(UTC), elapsed_ms=1234567.8, journeys=journeys)


def every_ending():
    compared = Picture(title="cart", file=NEW, baseline_file=OLD, difference_file=MARKED, notes=["moved"])
    requests = Table(title="Network", columns=["URL"], rows=[Row(cells=["/pay"], is_bad=True, detail="500")])
    cart = {"name": "Cart", "source": "flows/cart.aea", "builds": ["shop sha256:1"]}
    failed = Journey(
        **cart,
        variant="font_scale=2",
        outcome="failed",
        steps=[Step(number="1", title="look", state="failed", attachments=[compared, requests])],
        failures=[Failure(title=HOSTILE, step=0)],
    )
    same = Step(number="1", title="look", state="passed", attachments=[Picture(title="cart", file=OLD)])
    return report_of(
        Journey(**cart, variant="font_scale=1", outcome="passed", steps=[same], notes=[HOSTILE]),
        failed.model_copy(update={"earlier_attempts": [failed]}),
        Journey(name=HOSTILE, source="b.ad", outcome="flaky", earlier_attempts=[failed]),
        *(Journey(name=word, source=word, outcome=word) for word in ("invalid", "undetermined", "skipped")),
    )


def test_junit_keeps_to_the_xunit_plugins_schema():
    root = ElementTree.fromstring(junit(every_ending(), lambda name: f"files/{name[0]}.png"))

    assert {element.tag for element in root.iter()} == SCHEMA.keys()
    for element in root.iter():
        needed, allowed, children = (set(names.split()) for names in SCHEMA[element.tag])
        assert needed <= element.attrib.keys() <= needed | allowed, element.tag
        assert {child.tag for child in element} <= children, element.tag
    passed, failed = root[0].iter("testcase")
    assert [passed.get("name"), failed.get("name")] == ["Cart [font_scale=1]", "Cart [font_scale=2]"]
    assert failed.findtext("system-out").startswith("[[ATTACHMENT|files/c.png]]")
    assert "[[ATTACHMENT|" not in passed.findtext("system-out")


@pytest.mark.parametrize(
    ("source", "name"),
    [("flows/pay/card.aea", "flows.pay.card"), ("../v1.2/a.b.json", "v1_2.a_b"), ("/ci/a.aea-task", "ci.a")],
)
def test_a_class_is_named_by_its_path_without_the_extension(source, name):
    assert class_name(source) == name


def test_a_summary_fits_a_comment_and_keeps_its_table():
    many = [Journey(name=HOSTILE, outcome="failed", failures=[Failure(title="x" * 999)]) for _ in range(900)]

    text = summary(report_of(*many), lambda name: None, "index.html")

    assert (len(text) < 65_536, "more failures." in text, "more flows." in text) == (True, True, True)
    assert {row.replace("\\|", "").count("|") for row in text.split("\n") if row[:1] == "|"} == {4}


def test_a_folder_replaces_only_an_earlier_report(tmp_path):
    folder = Folder(tmp_path)
    for name in (OLD, "../escaped.png"):
        folder.keep(name, png)
    folder.finish(every_ending(), "https://ci.example/job 7/")
    assert (
        'src="https://ci.example/job%207/files/aaaaaaaaaaaaaaaa.png"' in (tmp_path / "summary.md").read_text()
    )
    (tmp_path / "files" / "mine.png").write_text("")

    Folder(tmp_path).clear()

    assert {path.name for path in tmp_path.rglob("*.*")} == {"mine.png", "report.css", "report.js"}
    (tmp_path / "index.html").write_text("<h1>My site</h1>")
    with pytest.raises(CommandError, match="was not replaced"):
        Folder(tmp_path).clear()


def test_one_file_shows_variants_requests_and_a_slider(browser):
    with browser.new_page() as page:
        page.set_content(one_file(every_ending(), png).decode())

        expect(page.locator(".variants figcaption")).to_have_text(["font_scale=1", "font_scale=2"])
        failure = page.locator("#flow-1 > .failure")
        expect(failure.locator("tbody[data-tone=bad]")).to_contain_text("/pay")
        for at, colour in (("100", (255, 0, 0)), ("0", (0, 0, 255))):
            failure.get_by_role("slider").fill(at)
            failure.locator(".slider img").evaluate_all("all => Promise.all(all.map(each => each.decode()))")
            drawn = Image.open(io.BytesIO(failure.locator(".slider").screenshot())).convert("RGB")
            assert drawn.getpixel((drawn.width // 2, drawn.height // 4)) == colour


def test_a_matrix_is_every_combination():
    assert variants_of(["dark-mode=off,on", "font_scale=2", "dark_mode=on"]) == [
        {"dark_mode": "off", "font_scale": "2"},
        {"dark_mode": "on", "font_scale": "2"},
    ]
    for wrong in ("dark_mode", "dark_mode=on,", "theme=dark", f"font_scale={','.join(map(str, range(300)))}"):
        with pytest.raises(UsageError):
            variants_of([wrong])
    for wrong in ("0/4", "5/4", "2", "1/0"):
        with pytest.raises(UsageError):
            shard_of(wrong)
