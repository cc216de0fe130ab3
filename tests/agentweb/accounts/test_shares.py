import html
import json
import re

import pytest

from tests.agentweb.accounts.support import handshake_status, path_of, stored_anywhere
from tests.support.people import Visitor, call, member
from tests.support.scenes import SHOP
from tests.support.server import eventually
from tests.traces.support import fail, finished_bundle, unique


@pytest.fixture
def bundle_id(server, session):
    return finished_bundle(server, fail(session)["url"])["bundle"]["bundle_id"]


def sides_in(page):
    return json.loads(html.unescape(re.search(r'data-scene="(.*?)"', page.text)[1]))["sides"]


def test_a_link_opens_its_bundle_and_nothing_else(server, session, phone):
    phone.log("a line for its log")
    for _ in range(21):
        session.do("app current")
    bundle_id = finished_bundle(server, fail(session)["url"])["bundle"]["bundle_id"]
    server.call("failure comment", id=bundle_id, text="for the team alone")
    root, stranger = path_of(server.call("share create", id=bundle_id)["link"]), Visitor(server)
    phone.launch(SHOP)
    later = sides_in(server.request("GET", path_of(finished_bundle(server, fail(session)["url"])["url"])))[-1]

    page = stranger.get(root)
    own = sides_in(page)[-1]
    steps = stranger.get(f"{root}steps/from/0")["steps"]

    assert "ERR_EXPECTATION_FAILED" in page.text
    assert "for the team alone" not in page.text + stranger.get(f"{root}steps/20").text
    assert [step["command"] for step in steps] == ["app current"] * 19 + ["expect text"]
    picture = stranger.get(f"{root}pictures/{own['picture']}")
    assert (picture.status, picture.headers["content-type"]) == (200, "image/png")
    assert "no-store" in picture.headers["cache-control"]
    assert stranger.get(f"{root}trees/{'/'.join(own['tree'])}/ask")["tree"]["nodes"]
    assert stranger.get(re.search(r'href="([^"]+)">Open all', page.text)[1]).status == 200
    for path in ("0/", "21/", "steps/21", f"pictures/{later['picture']}", f"logs/{later['tree'][0]}"):
        assert stranger.get(root + path).status == 404, path
    assert stranger.get(f"{root}trees/{later['tree'][0]}/ask").status == 404
    for path in (f"/bundles/{bundle_id}/", f"/review/pictures/{own['picture']}", "/api/v1/devices"):
        assert stranger.get(path).status == 401, path
    assert handshake_status(server, "/ws/review/", stranger.headers) == 403
    assert server.request("GET", root, headers={"Host": "example.invalid"}).status == 403
    assert stored_anywhere(server, root.split("/")[2]) == []


def test_a_link_ends_when_it_expires_is_revoked_or_its_maker_loses_the_role(server, bundle_id):
    maker, colleague, stranger = member(server, "operator"), member(server, "operator"), Visitor(server)
    brief = maker.call("share create", id=bundle_id, days=0.2 / 86_400)
    revoked, kept = maker.call("share create", id=bundle_id), maker.call("share create", id=bundle_id)

    eventually(lambda: stranger.get(path_of(brief["link"])).status == 404)
    assert colleague.call("share revoke", id=revoked["share"]["share_id"]).code == "ERR_FORBIDDEN"
    assert maker.call("share revoke", id=revoked["link"]).code is None
    assert "expired or has been revoked" in stranger.get(path_of(revoked["link"])).text
    assert call(server, "share list", id=bundle_id)["shares"] == [kept["share"]]
    assert stranger.get(path_of(kept["link"])).status == 200
    server.call("user set-role", name=maker.name, role="viewer")
    assert stranger.get(path_of(kept["link"])).status == 404


def test_only_a_bundle_is_shared(server, session):
    assert server.call("share create", id=session.id).code == "ERR_TRACE_NOT_FOUND"


def test_a_failure_lists_the_links_to_all_its_occurrences(server, session):
    text = unique("Unicorn")
    first = finished_bundle(server, fail(session, text)["url"])
    shared = server.call("share create", id=first["failure"]["failure_id"])["share"]
    again = fail(session, text)["url"]

    for named in (first["failure"]["failure_id"], first["failure"]["url"], first["url"], session.id):
        assert call(server, "share list", id=named)["shares"] == [shared], named
    assert call(server, "share list", id=again)["shares"] == []
