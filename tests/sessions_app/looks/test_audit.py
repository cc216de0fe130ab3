"""The audit's rules, and the commands that report them."""

import pytest
from PIL import Image, ImageDraw

from devices.screen import read_screen
from sessions_app.looks.audit.findings import read_accepted
from sessions_app.looks.audit.rules import Audit
from tests.support.scenes import FULL, button, label, scene, screen, view, window

ICON = {"kind": "android.widget.ImageButton", "clickable": True}
LIST = {"kind": "androidx.recyclerview.widget.RecyclerView", "scrollable": True}
STATUS_BAR = window(bounds=(0, 0, 1080, 72), package="com.android.systemui")
CLOSE = view((900, 200, 972, 272), resource_id="app:id/close", **ICON)


def rules_broken(dump, picture=None):
    """At 480 dpi, where 48 dp are 144 px."""
    return [found.rule for found in Audit(read_screen(dump), 480, picture).findings()]


@pytest.mark.parametrize(
    ("views", "rules"),
    [
        ([button("Pay", (40, 400, 184, 544))], []),
        ([button("Pay", (40, 400, 184, 540))], ["small-target"]),
        ([button("Back", (0, 400, 96, 544))], []),
        ([view((0, 400, 1080, 900), button("Cut off", (40, 860, 1040, 900)), **LIST)], []),
        (
            [
                view(
                    (40, 400, 1040, 600),
                    button("Wi-Fi", (900, 450, 999, 550), checkable=True),
                    clickable=True,
                )
            ],
            [],
        ),
        ([view((40, 400, 200, 560), **ICON)], ["unnamed"]),
        ([view((40, 400, 200, 560), **ICON), label("Beside it", (220, 400, 900, 560))], ["unnamed"]),
        ([button("\ue88a", (40, 400, 200, 560))], ["unnamed"]),
        ([view((40, 400, 200, 560), content_desc="Close", **ICON)], []),
        ([view((40, 400, 900, 560), label("Mug", (60, 420, 300, 500)), clickable=True)], []),
        ([view(FULL, clickable=True)], []),
        ([button("Add", (40, 400, 400, 560)), button("Add", (40, 600, 400, 760))], ["duplicate-label"]),
        ([button("Pay", (40, 400, 600, 560)), button("Cancel", (450, 400, 1000, 560))], ["overlap"]),
    ],
)
def test_a_rule_tells_a_fault_from_what_only_resembles_one(views, rules):
    assert rules_broken(screen(*views)) == rules


def test_a_control_under_a_bar_is_found_unless_it_can_be_scrolled_clear():
    back = button("Back", (40, 0, 400, 130))
    assert rules_broken(scene(window(back), STATUS_BAR)) == ["under-bar"]
    assert rules_broken(scene(window(view(FULL, back, **LIST)), STATUS_BAR)) == []


def test_what_is_behind_a_dialog_is_not_audited():
    dialog = window(button("OK", (200, 1000, 600, 1150)), bounds=(100, 900, 980, 1300))
    assert rules_broken(scene(window(CLOSE), dialog)) == []


@pytest.mark.parametrize(
    ("ink", "height", "enabled", "is_low"),
    [
        ("#aaaaaa", 100, True, True),
        ("#aaaaaa", 100, False, False),
        ("#888888", 100, True, False),
        ("#888888", 48, True, True),
        ("#767676", 48, True, False),
        ("#ffffff", 48, True, False),
    ],
)
def test_contrast_is_judged_by_the_limit_that_is_sure_to_apply(ink, height, enabled, is_low):
    picture = Image.new("RGB", (1080, 2400), "white")
    ImageDraw.Draw(picture).text((50, 205), "Total", ink, font_size=32)
    dump = screen(label("Total", (40, 200, 400, 200 + height), enabled=enabled))
    assert rules_broken(dump, picture) == ["low-contrast"] * is_low


def test_a_file_of_accepted_findings_may_come_from_any_editor_and_a_typo_is_named():
    assert read_accepted(b"\xef\xbb\xbf# Old\r\n\r\nunnamed  app/.Main\tid:x \r\n") == {
        "unnamed app/.Main id:x"
    }
    assert read_accepted("unnamed app/.Main text:Cafe\u0301".encode()) == {"unnamed app/.Main text:Caf\xe9"}
    with pytest.raises(ValueError, match="line 2 "):
        read_accepted(b"\nunamed app/.Main id:x")


def test_an_app_adopts_the_check_and_only_new_findings_fail(session, server, phone, tmp_path):
    phone.show(screen(CLOSE))
    unnamed = session.do("ui audit")["findings"][1]
    assert (unnamed["rule"], unnamed["selector"]) == ("unnamed", "id:close")
    session.do("expect exists", ref=unnamed["ref"])
    assert session("expect accessible")["verdict"] == "failed"
    assert session("expect accessible", accepted="known.txt", files={}).code == "ERR_BASELINE_MISSING"

    known = tmp_path / "known.txt"
    known.write_text("# Reviewed")
    check = "expect accessible --accepted known.txt"
    assert server.cli("batch", f"{check} --update", f"{check} --update", cwd=tmp_path).returncode == 0
    assert [line.split()[::2] for line in known.read_text().splitlines()] == [
        ["#"],
        ["small-target", "id:close"],
        ["unnamed", "id:close"],
    ]

    phone.show(screen(CLOSE, button("Pay", (40, 400, 1040, 460))))
    failed = server.cli(*check.split(), cwd=tmp_path)
    assert failed.returncode == 1
    assert failed.stdout.startswith("ERR_EXPECTATION_FAILED: 1 finding (2 accepted, 0 as advice):\n")
    assert 'small-target: button "Pay" is 381x23 dp, under 48 <- text:Pay' in failed.stdout


def test_a_secure_window_leaves_the_check_undetermined(session, phone):
    phone.show(screen(button("Pay")))
    assert session("expect accessible")["verdict"] == "passed"
    phone.faults.secure_window = "black"
    blocked = session("expect accessible")
    assert (blocked["verdict"], blocked.code) == ("undetermined", "ERR_CAPTURE_BLOCKED")


def test_a_saved_dump_is_audited_without_a_server(tmp_path, capsys):
    from agentweb.cli.commands import parse

    (tmp_path / "dump.xml").write_text(screen(CLOSE))
    assert parse.run({"file": str(tmp_path / "dump.xml"), "audit": True}) == 0
    assert capsys.readouterr().out.splitlines() == [
        "1 finding",
        "unnamed: button id=close has no text or description for a screen reader <- id:close",
        "Not checked: small-target, since the density is unknown.",
        "Not checked: low-contrast, since there is no picture.",
    ]
