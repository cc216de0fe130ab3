"""A ref to one of several rows that a dump cannot tell apart reaches that row, or nothing."""

import random

import pytest
from PIL import Image, ImageDraw

from devices.virtual.ui.saved import parse_screen
from tests.support.scenes import SHOP, calls, label, screen, view

COLUMNS, LINES, SIDE, TOP = 3, 5, 360, 300
CELLS = [
    (SIDE * column, TOP + SIDE * line, SIDE * (column + 1), TOP + SIDE * (line + 1))
    for line in range(LINES)
    for column in range(COLUMNS)
]
PHOTOS = list(range(len(CELLS)))
SCROLLED = [photo + COLUMNS for photo in PHOTOS]
MEANT = 4


@pytest.fixture
def show_grid(tmp_path):
    """The tree is the same whichever photos show, as a RecyclerView's is."""

    def show(phone, photos, *others, scroll_bar=False):
        picture = Image.new("RGB", (1080, 2400), "white")
        for photo, box in zip(photos, CELLS, strict=True):
            colours = Image.frombytes("RGB", (4, 4), random.Random(photo).randbytes(48))
            picture.paste(colours.resize((SIDE, SIDE)), box)
        if scroll_bar:
            ImageDraw.Draw(picture).rectangle((1066, TOP, 1080, 1200), "black")
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jpg"
        picture.save(path)
        cells = (
            view(box, kind="android.widget.ImageView", clickable=True, content_desc="Photo") for box in CELLS
        )
        grid = view((0, TOP, 1080, TOP + LINES * SIDE), *cells, kind="RecyclerView", scrollable=True)
        phone.android.show([parse_screen(screen(grid, *others), path)])

    return show


def refs(session):
    return [e["ref"] for e in session.do("ui snapshot")["elements"] if e["label"] == "Photo"]


def tap(session, phone, ref):
    """The cell that was hit, or the error's code."""
    phone.clear_records()
    answer = session("action tap", ref=ref, timeout_ms=0)
    hit = [CELLS.index(received.element.bounds) for received in phone.inputs]
    assert len(hit) == (answer.code is None)
    return answer.code or hit[0]


def stored_pictures(session):
    rows = session.server.rows(
        "SELECT picture_file FROM sessions_app_snapshot WHERE session_id = ?", session.id
    )
    return [row["picture_file"] for row in rows if row["picture_file"]]


def test_an_untouched_grid_is_tapped_while_its_scroll_bar_fades_or_another_cell_plays(
    session, phone, show_grid
):
    show_grid(phone, PHOTOS, scroll_bar=True)
    given = refs(session)
    assert tap(session, phone, given[MEANT]) == MEANT

    show_grid(phone, [99, *PHOTOS[1:]])
    assert tap(session, phone, given[5]) == 5


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PHOTOS, SCROLLED),
        (PHOTOS, [*PHOTOS[:MEANT], *PHOTOS[MEANT + 1 :], 99]),
        ([0] * 12 + [1] * 3, [0] * 9 + [1] * 6),
    ],
    ids=["scrolled", "one deleted", "scrolled among equal pictures"],
)
def test_a_grid_that_moved_with_no_sign_in_its_tree_is_refused(session, phone, show_grid, before, after):
    show_grid(phone, before)
    ref = refs(session)[MEANT]
    show_grid(phone, after)

    assert tap(session, phone, ref) == "ERR_STALE_REF"
    assert session("expect exists", ref=ref, timeout_ms=1)["verdict"] == "undetermined"
    found_again = session.do("ui find", ref=f"desc:Photo nth:{MEANT + 1}")["matches"][0]["ref"]
    assert tap(session, phone, found_again) == MEANT


@pytest.mark.parametrize("command", ["action swipe", "mirror wheel"])
def test_anybodys_swipe_ends_the_refs_to_rows_that_even_look_the_same(
    rig, session, phone, show_grid, command
):
    show_grid(phone, [0] * len(CELLS))
    ref = refs(session)[MEANT]
    assert tap(session, phone, ref) == MEANT

    if command == "action swipe":
        rig.server.open_session(rig.serial).do(command, direction="up")
    else:
        (device,) = rig.server.rows("SELECT id FROM devices_device WHERE serial = ?", rig.serial)
        wheel = {"device_id": device["id"], "x": 500, "y": 1200, "width": 1080, "height": 2400, "by_y": -360}
        assert rig.server.call(command, **wheel).code is None

    assert tap(session, phone, ref) == "ERR_STALE_REF"


def test_a_secure_grid_is_refused_and_a_selector_still_works(session, phone, show_grid):
    show_grid(phone, PHOTOS)
    phone.faults.secure_window = True
    ref = refs(session)[MEANT]

    assert "nth:5" in session("action tap", ref=ref, timeout_ms=0).error["remediation"]
    assert phone.inputs == []
    assert tap(session, phone, "desc:Photo nth:5") == MEANT


def test_a_screen_without_such_rows_costs_no_picture(session, phone):
    phone.launch(SHOP, ".CatalogActivity")

    session.do("action tap", ref=session.ref_of(text="Add"))

    assert (calls(phone, "takeScreenshot"), stored_pictures(session)) == ([], [])


@pytest.mark.slow
@pytest.mark.alone
def test_the_guard_outlives_a_restart_and_stores_no_picture_once_a_secret_is_known(own_rig, show_grid):
    phone, server = own_rig.phone, own_rig.server.start()
    session = server.open_session(own_rig.serial)
    show_grid(phone, PHOTOS)
    kept = refs(session)[MEANT]
    show_grid(phone, [0] * len(CELLS))
    among_equals = refs(session)[MEANT]
    phone.launch(SHOP)
    session.do("action set-text", ref="id:password", text="correct horse")
    show_grid(phone, PHOTOS, label("Albums"))
    unstored = refs(session)[MEANT]
    assert (tap(session, phone, unstored), len(stored_pictures(session))) == (MEANT, 2)

    server.stop()
    server.start().wait_for_device(own_rig.serial)

    assert tap(session, phone, unstored) == "ERR_STALE_REF"
    show_grid(phone, PHOTOS)
    assert tap(session, phone, kept) == MEANT
    show_grid(phone, SCROLLED)
    assert tap(session, phone, kept) == "ERR_STALE_REF"
    show_grid(phone, [0] * len(CELLS))
    assert tap(session, phone, among_equals) == "ERR_STALE_REF"
