import json
import re

import pytest

from agentweb.core.wording import MASK
from tests.support.server import SPECS

TAP = "/api/v1/actions/tap"


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code", "cause"),
    [
        ("POST", TAP, {}, 422, "ERR_INVALID_REQUEST", "ref: Field required"),
        ("POST", TAP, {"ref": "a", "colour": 1}, 422, "ERR_INVALID_REQUEST", "colour"),
        ("POST", TAP, {"ref": "a", "timeout_ms": -1}, 422, "ERR_INVALID_REQUEST", "timeout_ms"),
        ("POST", TAP, [], 422, "ERR_INVALID_REQUEST", "body"),
        ("POST", TAP, "{“ref”: 1}".encode(), 422, "ERR_INVALID_REQUEST", "not JSON"),
        ("POST", TAP, b'{"ref": "\xe9"}', 422, "ERR_INVALID_REQUEST", "UTF-8"),
        ("POST", TAP, b'{"ref": "\\ud83d"}', 422, "ERR_INVALID_REQUEST", "not JSON"),
        ("POST", TAP, b"[" * 100_000, 422, "ERR_INVALID_REQUEST", "not JSON"),
        ("POST", TAP, b" " * (9 << 20), 413, "ERR_TOO_LARGE", "8 MiB"),
        ("GET", TAP, None, 405, "ERR_WRONG_METHOD", "POST"),
        ("POST", "/api/v1/actions/poke", {}, 404, "ERR_UNKNOWN_ROUTE", "poke"),
        ("GET", "/api/v1/devices?colour=1", None, 422, "ERR_INVALID_REQUEST", "colour"),
        ("GET", "/api/v1/sessions/%00", None, 404, "ERR_SESSION_EXPIRED", "unknown"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_refusal_has_the_envelope(server, method, path, body, status, code, cause):
    answer = server.request(method, path, body)

    assert (answer.status, answer["status"], answer.code) == (status, "error", code)
    assert cause in answer.error["message"]
    assert answer.error["remediation"]
    assert re.fullmatch("[0-9a-f]{12}", answer["diagnostic_id"])
    assert answer["diagnostic_id"] == answer.headers["x-diagnostic-id"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_powershell_writes_it(session, server, encoding):
    answer = server.request("POST", "/api/v1/ui/find", '{"ref": "text:Shop"}\r\n'.encode(encoding))

    assert answer["count"] == 1


def test_each_request_has_a_line_in_the_log(rig, session, server):
    answer = session("action tap", ref="text:Unicorn", timeout_ms=0)

    lines = (server.home / "diagnostics" / "requests.ndjson").read_text().splitlines()
    (entry,) = (json.loads(line) for line in lines if answer["diagnostic_id"] in line)
    assert entry.pop("timestamp")
    assert entry.pop("user", None) == (rig.team and "owner")
    assert entry.pop("elapsed_ms") > 0
    assert entry == {
        "diagnostic_id": answer["diagnostic_id"],
        "method": "POST",
        "path": "/actions/tap",
        "status_code": 404,
        "session_id": session.id,
        "serial": rig.serial,
        "request": {"session_id": session.id, "ref": MASK if rig.team else "text:Unicorn", "timeout_ms": 0},
        "error": {"code": "ERR_NOT_FOUND"},
    }


def test_openapi_describes_every_command(server):
    answer = server.request("GET", "/api/v1/openapi.json")

    for spec in (spec for spec in SPECS.values() if "route" in spec):
        assert (
            answer["paths"][f"/api/v1{spec['route']}"][spec["method"].lower()]["summary"] == spec["summary"]
        )
    assert answer["paths"][TAP]["post"]["requestBody"]["content"]["application/json"]["schema"][
        "required"
    ] == ["ref"]
    for route, field in (("/sessions/start", "session_id"), ("/emulator/start", "serial")):
        reply = answer["paths"][f"/api/v1{route}"]["post"]["responses"]["200"]["content"]["application/json"]
        assert field in answer["components"]["schemas"][reply["schema"]["$ref"].split("/")[-1]]["properties"]
    for reference in set(re.findall(r'"\$ref": "(.*?)"', answer.text)):
        kind, name = reference.removeprefix("#/components/").split("/")
        assert name in answer["components"][kind]
