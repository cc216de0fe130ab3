import json
import re
from urllib.parse import urlencode

import pytest

from agentweb.core.table import COMMANDS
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
    assert entry.pop("elapsed_ms") > 0
    assert entry == {
        "diagnostic_id": answer["diagnostic_id"],
        "method": "POST",
        "path": "/actions/tap",
        "status_code": 404,
        "session_id": session.id,
        "serial": rig.serial,
        "request": {"session_id": session.id, "ref": "text:Unicorn", "timeout_ms": 0},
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
    for reference in set(re.findall(r'"\$ref": "(.*?)"', answer.text)):
        assert reference.removeprefix("#/components/schemas/") in answer["components"]["schemas"]


ODD_BY_TYPE = {
    "string": ["", "\0", "^g0a0", "x" * 5000, "👩‍💻\n"],
    "integer": [-1, 0, 10**30],
    "number": [-1, 0, 1e300],
    "boolean": [True],
    "array": [[], [""], [{}]],
    "object": [{}, {"": ""}],
}
USUAL = {"ref": "text:Nope", "text": "x", "timeout_ms": 1, "direction": "up", "start": "coords:5,500"}
USUAL |= {"end": "coords:9,500", "key": "a", "package": "a.b", "activity": "x"}


def test_no_command_fails_inside_whatever_its_fields_hold(own_rig):
    """Each field in turn is given values that are of its type and make no sense."""
    server = own_rig.server
    server.env |= dict.fromkeys(("HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT"), str(server.home))
    server.start().wait_for_device(own_rig.serial)
    session_id = server.open_session(own_rig.serial).id
    faults = []
    for command in COMMANDS.values():
        if command.name.startswith("session ") or "{" in command.route:
            continue
        schema = command.input_type.model_json_schema()
        fields, given = schema["properties"], {*schema.get("required", ()), "timeout_ms", "session_id"}
        usual = {name: each for name, each in (USUAL | {"session_id": session_id}).items() if name in given}
        for name in fields.keys() - {"timeout_ms", "settle", "settle_timeout_ms", "session_id", "force"}:
            kinds = [each.get("type") for each in fields[name].get("anyOf", [fields[name]])]
            for value in (value for kind in kinds for value in ODD_BY_TYPE.get(kind, ())):
                body = {key: each for key, each in usual.items() if key in fields} | {name: value}
                query, sent = (f"?{urlencode(body)}", None) if command.method == "GET" else ("", body)
                path = f"/api/v1{command.route}{query}"
                answer = server.request(command.method, path, sent, {"X-Timeout-Ms": "400"})
                if b"ERR_INTERNAL" in answer.body:
                    faults.append((command.name, name, str(value)[:20]))
    assert faults == []
