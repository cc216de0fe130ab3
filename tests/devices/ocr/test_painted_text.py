"""Words that only pixels show. Only the first test runs the OCR engine; `scripts/bench ocr` measures it."""

import sys

import pytest
from PIL import Image, ImageDraw

from agentweb.core.errors import CommandError
from devices.ocr import engine
from devices.screen import Listing, Rect, diff, parse_target, presence, read_screen, suggest_selectors
from devices.screen.painted import CANVAS, is_canvas, with_words
from devices.virtual.ui.fonts import roboto
from devices.virtual.ui.saved import parse_screen
from sessions_app.session.painted_text import require_ocr
from sessions_app.ui.absence import cannot_tell
from tests.support.needs import missing
from tests.support.scenes import FULL, button, label, screen, view

GAME = screen(view(FULL, kind="android.view.SurfaceView", content_desc="Game view"))
PLAY = Rect(400, 1200, 680, 1320)


def test_a_game_is_read_tapped_and_checked_but_nothing_is_proved_absent(session, phone, tmp_path):
    if not engine.is_installed():
        missing("The ocr extra", "scripts/setup installs it.")

    def paint(name, words):
        image = Image.new("RGB", FULL[2:], "#203060")
        for text, middle in words.items():
            ImageDraw.Draw(image).text(middle, text, "white", roboto(90, "Bold"), anchor="mm")
        image.save(tmp_path / name)
        phone.android.show([parse_screen(GAME, tmp_path / name)])

    paint("menu.png", {"Score 120": (540, 500), "Play": PLAY.center})
    shown = session.text("ui snapshot", ocr=True)
    assert '^g1a3 text "Play" ocr' in shown
    session.do("action tap", ref="^g1a3")
    [tap] = phone.inputs
    assert PLAY.holds(tap.x, tap.y)
    # This window exposes nothing, so nobody has to ask.
    assert '"Score 120" ocr' in session.text("ui snapshot")
    session.do("expect text", text="Score 120")
    assert session("expect gone", ref="text:Quit", timeout_ms=1)["verdict"] == "undetermined"

    paint("over.png", {"Quit": PLAY.center})
    assert session("action tap", ref="^g1a3", timeout_ms=0).error["context"]["input_sent"] is False
    assert session("expect gone", ref="^g1a3", timeout_ms=1)["verdict"] == "undetermined"


def found(looked_at, target):
    return presence(looked_at, parse_target(target), {}).found


def test_only_words_that_the_tree_lacks_are_added_and_none_from_a_field_or_a_secret():
    field = view((40, 700, 1040, 840), kind="android.widget.EditText", text="•••", password=True)
    dump = screen(label("Monthly sales"), button("Share"), field, view((40, 900, 1040, 1900)))
    lines = [
        ("Monthly sa1es", Rect(40, 210, 400, 290)),
        ("Share", Rect(450, 440, 630, 500)),
        ("hunter2", Rect(60, 740, 300, 800)),
        ("Token a81f", Rect(60, 950, 400, 1010)),
        ("<March> & 12", PLAY),
        ("→", Rect(900, 1200, 960, 1260)),
    ]
    plain = read_screen(dump)
    read = read_screen(with_words(dump, plain, lines, hidden=[Rect(40, 940, 500, 1020)]))
    [added] = [node for node in read.nodes if node.source]
    assert (added.text, added.bounds) == ("<March> & 12", PLAY)
    assert suggest_selectors(read, added)[0] == 'text:"<March> & 12" ocr:true'
    assert not is_canvas(plain)
    assert found(read, "text-contains:March ocr:true") is True
    assert found(read, "text:April ocr:true") is None
    assert found(plain, "text:April") is False
    assert diff(Listing(read, 1), Listing(plain, 2)).removed == []


def test_words_on_a_screen_without_a_tree_leave_it_in_doubt():
    for dump in ('<hierarchy width="1080" height="2400"/>', screen(), GAME):
        read = read_screen(with_words(dump, read_screen(dump), [("Play", PLAY)], []))
        assert (found(read, "text:Play"), found(read, "text:Quit")) == (True, None)


def test_without_the_extra_the_hint_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    assert "agentweb[ocr]" in cannot_tell(read_screen(GAME), CANVAS).remediation
    with pytest.raises(CommandError, match="OCR is not installed"):
        require_ocr()
