import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentweb.core.errors import Code, CommandError
from devices.parsers.windows import parse_windows
from devices.screen import MAX_DUMP_BYTES, MAX_NODES, Listing, read_screen
from tests.devices.screen.dumps import (
    CAPTURES,
    FULL,
    button,
    dump,
    field,
    keyboard_window,
    needs_captures,
    node,
    page,
    refusal,
    screen_of,
    stacked,
    text,
    text_presence,
    the,
    window,
    window_text,
)

SHOP = dump(page(text("Grüße 中文", 200), button("Pay", 400)))


def status_bar(clock: str) -> str:
    system = {"package": "com.android.systemui"}
    return page(node("TextView", (0, 0, 200, 80), text=clock, **system), box=(0, 0, 1080, 80), **system)


def nested(inner: str, levels: int) -> str:
    opening = page().removesuffix("</node>")
    return opening * levels + inner + "</node>" * levels


@pytest.mark.parametrize(
    "saved",
    [
        SHOP.encode("utf-8-sig"),
        SHOP.encode("utf-16"),
        SHOP.encode("utf-16-be"),
        SHOP.encode("utf-32"),
        SHOP.replace("UTF-8", "GB18030").encode("gb18030"),
        SHOP.replace("><", ">\r\r\n<"),
        f"WARNING: linker\n{SHOP}UI hierchary dumped to: /dev/tty\n",
        f'<displays><display><window index="0">{SHOP.partition("?>")[2]}</window></display></displays>',
    ],
    ids=["bom", "utf-16", "no bom", "utf-32", "declared", "cr cr lf", "chatter", "with --windows"],
)
def test_reads_a_dump_however_it_was_saved(saved):
    screen = read_screen(saved)
    assert [n.text for n in screen.nodes] == ["", "Grüße 中文", "Pay"]
    assert screen.doubt is None


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (b"a&#0;b", "a\ufffdb"),
        (b"a\x1bb", "a\ufffdb"),
        (b"&#55357;\xf0\x9f\x8e\x89", "\ufffd🎉"),
        (b"&#55356;&#57225;", "🎉"),
        (b"a\xa0b", "a\ufffdb"),
        (b"R&D &#x110000;", "R&D \ufffd"),
        (b"a&#10;b&#0;", "a\nb\ufffd"),
    ],
)
def test_a_bad_character_costs_only_itself(written, read):
    screen = read_screen(dump(page(text("HERE", 200), button("Pay", 400))).encode().replace(b"HERE", written))
    assert [n.text for n in screen.nodes] == ["", read, "Pay"]
    assert screen.doubt is None
    json.dumps(Listing(screen, 1).elements_json(), ensure_ascii=False).encode()


def test_entities_are_not_expanded():
    declared = '<!DOCTYPE hierarchy [<!ENTITY word "expanded">]>'
    document = dump(page(text("HERE", 200))).replace("?>", "?>" + declared).replace("HERE", "&word;")
    assert read_screen(document).nodes[1].text == "&word;"


def test_appium_names_an_inner_class_in_its_tag():
    tag = "org.sample.Bar$Tab"
    screen = read_screen(f'<hierarchy><{tag} class="{tag}" text="Home" bounds="[0,0][9,9]"/></hierarchy>')
    assert (screen.nodes[0].class_name, screen.doubt) == (tag, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "It is empty"),
        ("ERROR: could not get idle state.", "could not get idle state"),
        ("<html><body/></html>", "no <hierarchy>"),
        ("<hierarchy rotation=", "breaks before its first element"),
        (SHOP + SHOP, "more than one dump"),
        (b" " * (MAX_DUMP_BYTES + 1), "larger than 32 MiB"),
        (dump(page("<node/>" * MAX_NODES)), "50,000 elements"),
        (dump("<node/>" * 101), "100 windows"),
    ],
    ids=["empty", "error", "html", "broken", "two", "bytes", "nodes", "windows"],
)
def test_refuses_what_is_not_one_dump_and_says_why(content, cause):
    error = refusal(read_screen, content)
    assert error.code is Code.INVALID_DUMP
    assert cause in error.message


def test_a_truncated_dump_shows_what_it_has_but_proves_no_absence():
    screen = read_screen(SHOP[: SHOP.index("Pay")])
    assert text_presence(screen, "Grüße").found is True
    assert text_presence(screen, "Pay").found is None
    assert "incomplete: the dump is cut short" in Listing(screen, 1).text()


@pytest.mark.parametrize("levels", [90, 300, 3000])
def test_reads_a_deep_tree_whole(levels):
    screen = read_screen(dump(nested(button("Deep", 400), levels)))
    assert Listing(screen, 1).text().endswith('^g1a1 button "Deep"')


def test_a_tree_that_reaches_the_depth_limit_may_be_cut():
    document = dump(nested(button("Deep", 400), 50))
    assert text_presence(read_screen(document, depth_limit=50), "Error").found is None
    assert text_presence(read_screen(document, depth_limit=51), "Error").found is False


@pytest.mark.parametrize(
    "document", ['<hierarchy rotation="0"/>', dump(), dump(page()), dump(status_bar("9:41"))], ids=range(4)
)
def test_an_empty_tree_proves_no_absence(document):
    screen = read_screen(document)
    assert screen.is_empty
    assert text_presence(screen, "Error").found is None


def test_a_focused_window_missing_from_the_tree_proves_no_absence():
    dialog = window(frame=(80, 900, 1000, 1400), type="APPLICATION")
    screen = stacked([page(button("Pay", 400))], dialog, window(), focus=0)
    assert text_presence(screen, "Error").found is None


def test_the_signature_ignores_the_clock_and_the_order_of_windows():
    app = page(button("Pay", 400))
    signature = read_screen(dump(app, status_bar("9:41"))).signature
    assert read_screen(dump(status_bar("9:42"), app)).signature == signature
    assert read_screen(dump(page(button("Pay", 401)), status_bar("9:41"))).signature != signature


def test_the_signature_notices_a_keyboard_that_is_not_in_the_dump():
    app = [page(button("Pay", 400))]
    hidden, shown = (stacked(app, keyboard_window(visible=state), window()) for state in (False, True))
    assert (hidden.keyboard_visible, shown.keyboard_visible) == (False, True)
    assert hidden.signature != shown.signature


def test_only_the_active_display_is_read():
    cover, inner = page(button("Clock", 400), display_id=1), page(button("Pay", 400), display_id=0)
    assert [n.text for n in stacked([cover, inner], window()).nodes] == ["", "Pay"]


def test_the_size_follows_the_dump_when_the_display_turned_in_between():
    turned = dump(page(button("Pay", 400), box=(0, 0, 2400, 1080)), rotation=1)
    screen = read_screen(turned, parse_windows(window_text(window())))
    assert (screen.width, screen.height, screen.context_json()["orientation"]) == (2400, 1080, "LANDSCAPE")


def test_the_focused_field_is_the_one_in_the_focused_window():
    box = (0, 900, 1080, 1400)
    roots = [
        page(field(200, hint="Search", focused=True)),
        page(field(1000, hint="Name", focused=True), box=box),
    ]
    screen = stacked(roots, window(frame=box, type="APPLICATION"), window(), focus=0)
    assert screen.focused_field.hint == "Name"


def test_a_hint_is_not_a_value():
    screen = screen_of(field(200, text="Email", hint="Email"), field(400, text="Ivy", hint="Name"))
    assert (the(screen, "label:Email").value, the(screen, "label:Name").value) == ("", "Ivy")


def test_the_context_names_a_permission_prompt():
    package = "com.android.permissioncontroller"
    prompt = window(f"{package}/{package}.GrantPermissionsActivity", FULL, package=package)
    context = stacked([page(button("Allow", 400), package=package)], prompt, window(), focus=0).context_json()
    assert context["top_resumed_activity"] == f"{package}/.GrantPermissionsActivity"
    assert context["system_dialogs"] == ["runtime_permission"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(0, len(SHOP)), st.integers(0, 30), st.binary(max_size=8))
def test_a_damaged_dump_is_read_or_refused(at, dropped, inserted):
    data = SHOP.encode()
    try:
        listing = Listing(read_screen(data[:at] + inserted + data[at + dropped :]), 1)
    except CommandError as error:
        refused_as = error.code
    else:
        refused_as = None
        (listing.text() + json.dumps(listing.elements_json(), ensure_ascii=False)).encode()
    assert refused_as in (None, Code.INVALID_DUMP)


@needs_captures
@pytest.mark.parametrize(
    ("name", "nodes"),
    [
        ("appium-wrong-encoding-korean", 59),
        ("compose-saved-homes-raw-stdout", 51),
        ("home-chooser-invalid-utf8", 18),
    ],
)
def test_reads_real_dumps_that_are_not_well_formed(name, nodes):
    screen = read_screen((CAPTURES / "shell" / "uiautomator-dump" / f"{name}.txt").read_bytes())
    assert (len(screen.nodes), screen.cut) == (nodes, None)
