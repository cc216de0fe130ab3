"""Every way in has a stated rule, and keeps to it for each role. A new one fails here until it has one."""

import re

import pytest
from django.conf import settings
from django.urls import URLResolver, get_resolver

from agentweb import asgi
from agentweb.core.permissions import Role
from agentweb.core.table import COMMANDS
from agentweb.operations import probes
from tests.agentweb.accounts.support import device_id, handshake_status, path_of, refusal_on, socket_at
from tests.support.people import Visitor, member
from tests.traces.support import fail, finished_bundle

ANYONE, VIEWER, OPERATOR, ADMIN, NOBODY = 0, Role.VIEWER, Role.OPERATOR, Role.ADMIN, Role.ADMIN + 1

# Any other command needs an operator. So opening one to viewers, or keeping one for admins, shows here.
VIEWERS_COMMANDS = """
    artifact get, artifact list, device list, evidence export, evidence list, evidence show, failure comment,
    failure list, failure show, health, measure compare, measure list, metrics, mirror thumbnail,
    session info, session list, task json validate, task list, task record, task script validate, task status,
    token create, token list, token revoke, trace compare, trace export, trace list, trace show, trace status,
    user whoami, work list"""
ADMINS_COMMANDS = """
    access list, access resume, audit list, gc, user deactivate, user invite, user list, user reset,
    user set-role, webhook remove, webhook resend, webhook set, webhook show, webhook test"""

PAGES = {
    # An invitation and a shared link have their secret in the path.
    ANYONE: """
        sign-in/ join/<secret>/ shared/<secret>/ shared/<secret>/<place>/ shared/<secret>/steps/from/<first>
        shared/<secret>/steps/<place> shared/<secret>/pictures/<name> shared/<secret>/logs/<name>
        shared/<secret>/trees/<dump_file>/ask shared/<secret>/trees/<dump_file>/<windows_file>/ask""",
    VIEWER: """
        / sign-out/ account/tokens/ account/password/ api/v1/docs api/v1/openapi.json
        devices/<device_id>/ devices/<device_id>/thumbnail.jpg inspect/ inspect/ask
        sessions/ sessions/<session_id>/ sessions/<session_id>/steps/before/<step_id>
        sessions/<session_id>/generations/<number> sessions/<session_id>/generations/<number>/ask
        failures/ failures/<key>/ traces/ traces/<key>/ traces/<key>/<place>/
        traces/<key>/compare/<baseline_key>/ bundles/<key>/ bundles/<key>/<place>/
        review/<key>/steps/from/<first> review/<key>/steps/<place> review/pictures/<name>
        review/trees/<dump_file>/ask review/trees/<dump_file>/<windows_file>/ask
        evidence/ evidence/<key>/ evidence/<key>/export spans/ spans/<key>/
        flows/ flows/history/ runs/<key>/ suites/ suites/<key>/""",
    OPERATOR: "devices/<device_id>/manage/ api/v1/uploads flows/run/ flows/start",
    ADMIN: "team/members/ team/audit/ team/webhook/",
}
# What a viewer may send on one is tested below.
WEBSOCKETS = {
    VIEWER: """
        ws/overview/ ws/devices/<device_id>/ ws/sessions/<session_id>/ ws/review/ ws/review/<key>/ ws/runs/
        ws/debugger/ devices/<device_id>/mirror/"""
}
OUTSIDE_DJANGO = {"/healthz": ANYONE, "/readyz": ANYONE, f"{settings.STATIC_URL}favicon.svg": ANYONE}
ONLY_WITH_A_TOKEN = {"/mcp": VIEWER, "/mcp/": VIEWER, "/api/v1/mcp": VIEWER}


def rules(table):
    return {route: role for role, routes in table.items() for route in routes.split()}


def names(listed):
    return {" ".join(name.split()) for name in listed.split(",")}


def routes_in(patterns, prefix=""):
    for each in patterns:
        route = prefix + re.sub(r"\(\?P(<\w+>).*?\)|[$^]|(?<=<)\w+:", r"\1", str(each.pattern))
        if isinstance(each, URLResolver):
            yield from routes_in(each.url_patterns, route)
        else:
            yield route or "/"


def command_rules():
    stated = dict.fromkeys(names(VIEWERS_COMMANDS), VIEWER) | dict.fromkeys(names(ADMINS_COMMANDS), ADMIN)
    assert stated.keys() <= COMMANDS.keys()
    return {
        (command.method, "api/v1" + route.replace("{", "<").replace("}", ">")): stated.get(name, OPERATOR)
        for name, command in COMMANDS.items()
        for route in filter(None, [command.route, command.also_at])
    }


@pytest.fixture(scope="module")
def callers(_quiet_rig):
    """The role and the headers of each."""
    server, found = _quiet_rig.server, {"anonymous": (ANYONE, {})}
    for role in Role:
        person, visitor = member(server, role.label), Visitor(server)
        assert visitor.join(person.invitation).status == 302
        found[f"{role.label}'s token"] = role, person.headers
        found[f"{role.label}'s browser"] = role, visitor.headers
    return found


@pytest.fixture
def filled(rig, session):
    """Gives a route's path, with things that exist where there are some."""
    server = rig.server
    session.do("ui snapshot")
    shown = finished_bundle(server, fail(session)["url"])
    key = shown["bundle"]["bundle_id"]
    scene = server.request("GET", f"/bundles/{key}/").text
    picture, dump, windows = (
        re.search(rf"[0-9a-f]{{64}}\.{kind}", scene)[0] for kind in ("png", "xml", "txt")
    )
    values = {"key": key, "baseline_key": key, "name": picture, "file": picture, "session_id": session.id}
    values |= {"dump_file": dump, "windows_file": windows, "device_id": device_id(server, rig.serial)}
    secrets = {"join": member(server, "viewer").invitation}
    secrets["shared"] = path_of(server.call("share create", id=key)["link"])

    def path_for(route):
        first = route.partition("/")[0]
        own = {"secret": secrets[first].split("/")[2]} if first in secrets else {}
        own |= {"key": shown["failure"]["failure_id"]} if first == "failures" else {}
        return "/" + re.sub(r"<(\w+)>", lambda name: str((values | own).get(name[1], 1)), route).lstrip("/")

    return path_for


def test_each_way_in_has_a_rule_and_keeps_to_it(server, phone, callers, filled):
    pages, commands, sockets = rules(PAGES), command_rules(), rules(WEBSOCKETS)
    assert set(routes_in(get_resolver().url_patterns)) == pages.keys() | {route for _, route in commands}
    assert set(routes_in(asgi.websocket_urlpatterns)) == sockets.keys()
    assert {*asgi.mounts, *probes.PATHS} <= OUTSIDE_DJANGO.keys() | ONLY_WITH_A_TOKEN.keys()
    # A command that is let in stops at this unknown field, so none runs.
    asked = [(method, f"{filled(route)}?no_such_field=1", role) for (method, route), role in commands.items()]
    asked += [("POST" if "uploads" in route else "GET", filled(route), role) for route, role in pages.items()]
    asked += [("GET", path, role) for path, role in OUTSIDE_DJANGO.items()]
    wrong = []

    for who, (role, headers) in callers.items():
        # A browser's command costs ten of a token's, and only a viewer's can tell more.
        skips_commands = "browser" in who and role != VIEWER
        mounted = [("GET", path, NOBODY if "browser" in who else r) for path, r in ONLY_WITH_A_TOKEN.items()]
        for method, path, needed in [*asked[len(commands) * skips_commands :], *mounted]:
            body = {"no_such_field": 1} if method == "POST" else None
            status = server.request(method, path, body, headers, signed=False).status
            refusal = 401 if role == ANYONE or needed == NOBODY else 403
            if status >= 500 or (status in (401, 403) if role >= needed else status != refusal):
                wrong.append((who, method, path, status))
        for route, needed in sockets.items():
            if (status := handshake_status(server, filled(route), headers)) != (
                101 if role >= needed else 403
            ):
                wrong.append((who, "websocket", route, status))

    assert wrong == []
    assert phone.inputs == []


def test_a_viewer_cannot_act_through_a_websocket_or_a_batch(server, phone, session, callers, rig):
    headers, device = callers["viewer's browser"][1], device_id(server, rig.serial)

    with socket_at(server, f"/devices/{device}/mirror/", headers) as mirror:
        assert refusal_on(mirror, type="input", command="key", fields={"key": "home"}) == "ERR_FORBIDDEN"
    with socket_at(server, f"/ws/devices/{device}/", headers) as bench:
        assert refusal_on(bench, type="take_over") == "ERR_FORBIDDEN"
    with socket_at(server, "/ws/debugger/", headers) as debugger:
        assert refusal_on(debugger, type="follow", session_id=session.id) == "ERR_FORBIDDEN"
    batched = server.call(
        "batch", headers=callers["operator's token"][1], commands=[{"command": "user list"}]
    )

    assert batched.code == "ERR_FORBIDDEN"
    assert phone.inputs == []


@pytest.mark.parametrize("name", ["page.html", "drawing.svg", "page.xhtml", "script.js", "photo.png"])
def test_a_stored_file_is_never_active_content_nor_a_viewers_if_it_was_pulled(session, server, callers, name):
    content = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    sent = server.request("POST", f"/api/v1/uploads?name={name}", content)
    session.do("file push", local_path=sent["upload"], remote_path=f"/sdcard/{name}")
    file = session.do("file pull", remote_path=f"/sdcard/{name}")["file"]
    viewer = callers["viewer's token"][1]

    served = server.call("artifact get", file=file)

    assert served.body == content
    assert served.headers.get_content_type() in ("text/plain", "application/octet-stream", "image/png")
    assert served.headers.get_all("x-content-type-options") == ["nosniff"]
    assert "script-src 'self';" in served.headers["content-security-policy"]
    assert server.request("GET", f"/review/pictures/{file}").status == 404
    assert server.call("artifact get", file=file, headers=viewer).status == 403
    assert server.request("GET", f"/review/pictures/{file}", headers=viewer).status == 403
    assert server.request("GET", f"/review/trees/{file}/ask", headers=viewer).status == 404
