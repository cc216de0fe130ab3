"""Which page belongs to which WebView, and how it joins a dump."""

import json

from devices.screen import Rect, read_screen
from devices.screen.additions import PAGE, Added, with_additions
from devices.webview.pages import listed_page, pair
from tests.support.needs import captures
from tests.support.scenes import button, label, screen, view

WEB = "android.webkit.WebView"
PLACE = (0, 200, 1080, 1200)


def entry(name, title="", **said):
    place = {"screenX": 0, "screenY": 200, "width": 1080, "height": 1000}
    description = json.dumps({"attached": True, "visible": True, "empty": False} | place | said)
    return {"id": name, "type": "page", "title": title, "description": description}


def paired(dump, *entries):
    views = [node for node in read_screen(dump).nodes if node.role == "webview" and node.depth == 1]
    return [page.id for _, page in pair(views, list(filter(None, (listed_page("s", it) for it in entries))))]


def test_only_a_page_that_shows_in_the_webviews_place_is_taken():
    others = [
        entry("hidden", visible=False),
        entry("detached", attached=False),
        entry("elsewhere", screenY=1300),
        entry("worker") | {"type": "service_worker", "description": ""},
        entry("chrome's") | {"description": ""},
    ]
    assert paired(screen(view(PLACE, kind=WEB)), *others) == []
    assert paired(screen(view(PLACE, kind=WEB)), *others, entry("mine")) == ["mine"]
    # A list has scrolled half of it away.
    assert paired(screen(view((0, 200, 1080, 700), kind=WEB)), entry("mine")) == ["mine"]


def test_of_two_pages_in_one_place_neither_is_guessed():
    both = entry("first", "Cart"), entry("second", "Help")
    assert paired(screen(view(PLACE, kind=WEB)), *both) == []
    assert paired(screen(view(PLACE, view(PLACE, kind=WEB, text="Help"), kind=WEB)), *both) == ["second"]


def merged(dump, text):
    host = next(node for node in read_screen(dump).nodes if node.role == "webview")
    page = Added(
        PAGE, WEB, host.bounds, {}, children=[Added(PAGE, "android.view.View", Rect(*PLACE), {"text": text})]
    )
    return read_screen(with_additions(dump, {host: [page]}, replacing=True))


def test_a_page_replaces_what_the_webview_reported_and_its_text_stays_text():
    dump = screen(view(PLACE, view(PLACE, label("Stale"), kind=WEB), button("Native"), kind=WEB))
    texts = [node.text for node in merged(dump, '"/><node text="x\x00\n').nodes if node.text]
    assert texts == ["Native", '"/><node text="x\ufffd\n']


def test_a_page_joins_the_dumps_of_real_webviews():
    for path in (captures() / "screens").glob("webview-*.xml"):
        dump = path.read_text()
        after = merged(dump, "Merged")
        assert [node.text for node in after.nodes if node.source and node.text] == ["Merged"], path.name
        assert after.package == read_screen(dump).package
