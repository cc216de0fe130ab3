"""A browser keeps the dashboard's scripts and styles, but never across a change to one of them."""

import runpy
import shutil

from agentweb.core import assets
from tests.support.server import ROOT

_FETCHED = """performance.getEntriesByType("resource")
  .filter(({ name }) => /[.](js|css)$/.test(name)).map(({ transferSize }) => transferSize > 0)"""


def test_a_page_that_is_opened_again_fetches_no_script_or_style(page):
    page.goto("/sessions/")
    assert set(page.evaluate(_FETCHED)) == {True}

    page.goto("/sessions/?page=1")
    assert set(page.evaluate(_FETCHED)) == {False}


def test_their_address_follows_their_content_alone(tmp_path, monkeypatch):
    def address():
        return runpy.run_path(str(ROOT / "agentweb/settings/static.py"))["STATIC_URL"]

    here = address()
    shutil.copytree(ROOT / "static", tmp_path / "static", copy_function=shutil.copy)
    monkeypatch.setattr(assets, "ASSETS", tmp_path)
    assert address() == here

    with (tmp_path / "static/js/shared/dom.js").open("a") as script:
        script.write("\n")
    assert address() != here
