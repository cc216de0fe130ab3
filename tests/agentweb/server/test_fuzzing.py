"""schemathesis, on the server's own OpenAPI document. FUZZ_EXAMPLES=200 makes it a long run."""

import os
import random

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.support.people import member
from tests.support.scenes import SHOP
from tests.support.team import Team

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
SEED = int(os.environ.get("FUZZ_SEED", 1))
# These would start programs on the host, or send to an address of the fuzzer's making.
LEFT_OUT = r"^(emulator_(start|list_avds)|network_(start|ca)|webhook_(set|test))$"
BOOTING = ("boot", "avd")
# A device's own failure, such as a field that did not take its text, has this status too.
DEVICE_FAILURES = (
    b"ERR_ACTION_FAILED",
    b"ERR_LAUNCH_FAILED",
    b"ERR_SYSTEM_COMMAND_FAILED",
    b"ERR_RECORDING_FAILED",
)

USUAL = {
    "ref": "role:button nth:1",
    "text": "x",
    "direction": "up",
    "start": "coords:5,500",
    "end": "coords:9,500",
}
USUAL |= {"key": "a", "activity": "x", "device_id": 1, "script": "back", "name": "x"}
USUAL |= {"state": "on", "uri": "shop://cart", "x": 9, "y": 9, "width": 1080, "height": 2400}
USUAL |= {"remote_path": "/sdcard", "path": "/sdcard", "permission": "android.permission.CAMERA"}
ODD = {
    "string": ["", "\0", "a\0b", "^g0a0", "x" * 5000, "👩‍💻\n"],
    "integer": [-1, 0, 2**31, 10**30],
    "number": [-1, 0, 1e300],
    "boolean": [True],
    "array": [[], [""], [{}], ["\0"]],
    "object": [{}, {"": ""}, {"\0": "\0"}],
}


def steered(made_up, schema, known, dice):
    """Most made-up requests stop at their session or package. So most are made sound but for one field."""
    made_up = {name: value for name, value in made_up.items() if name not in BOOTING}
    fields = {name: field for name, field in schema["properties"].items() if name not in BOOTING}
    if not fields or dice.random() < 0.15:
        return made_up
    odd = dice.choice(sorted(fields.keys() - {"session_id", "timeout_ms"} or fields))
    kinds = [each.get("type") for each in fields[odd].get("anyOf", [fields[odd]])]
    values = [value for kind in kinds for value in ODD.get(kind, ())] or [None]
    needed = {
        *schema.get("required", ()),
        "timeout_ms",
        "id",
        *["session_id"] * (odd != "serial"),
    } & fields.keys()
    sound = {name: known.get(name, made_up.get(name)) for name in sorted(needed)}
    return sound | {odd: made_up[odd] if odd in made_up and dice.random() < 0.6 else dice.choice(values)}


def schema_of(operation):
    definition = operation.definition.raw
    if body := definition.get("requestBody", {}).get("content", {}).get("application/json"):
        return body["schema"]
    in_query = [each for each in definition.get("parameters", ()) if each["in"] == "query"]
    return {
        "properties": {each["name"]: each["schema"] for each in in_query},
        "required": [each["name"] for each in in_query if each.get("required")],
    }


def cases_of(operation, count):
    cases = []
    strategy = operation.as_strategy()
    if EXAMPLES:
        strategy |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

    @seed(SEED)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(case):
        cases.append(case)

    collect()
    return cases


@pytest.fixture
def fuzzed(request, tmp_path):
    """A server of its own, since it ends up with made-up users and secrets."""
    no_sdk = dict.fromkeys(("HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT"), str(tmp_path))
    if request.config.getoption("--team"):
        with Team(tmp_path, *map(request.getfixturevalue, ["postgres", "redis"]), no_sdk) as team:
            team.new_worker("north")
            yield team.start().web
        return
    rig = request.getfixturevalue("own_rig")
    rig.server.env |= no_sdk
    rig.server.start().wait_for_device(rig.serial)
    yield rig.server


def is_fault(answer):
    # The metrics name that code even while its count is 0.
    said = answer.content.replace(b'outcome="ERR_INTERNAL"} 0.0', b"")
    if b"ERR_INTERNAL" in said or b"not recorded" in said:
        return True
    return answer.status_code == 500 and not any(code in answer.content for code in DEVICE_FAILURES)


@pytest.mark.slow
@pytest.mark.timeout(7200 if EXAMPLES else 600)
def test_no_request_makes_the_server_fail(fuzzed):
    server = fuzzed
    # Not the local owner, whose paths would be on this machine's disk.
    user, dice = member(server, "admin"), random.Random(SEED)
    # Or it would spend a fifth of its requests on made-up tokens.
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    declared = server.request("GET", "/api/v1/openapi.json").json
    # A made-up deadline or key would stop most requests before their command.
    for each in (operation for path in declared["paths"].values() for operation in path.values()):
        each["parameters"] = [parameter for parameter in each["parameters"] if parameter["in"] != "header"]
    document = schemathesis.openapi.from_dict(declared, config=config)
    headers = user.headers | {"X-Timeout-Ms": "400"}
    faults, succeeded, known = [], 0, {}

    with requests.Session() as client:
        client.trust_env = False
        for found in document.exclude(operation_id_regex=LEFT_OUT).get_all_operations():
            operation = found.ok()
            if not known:
                user.call("device release")
                session_id = user.call("session start")["session_id"]
                known = USUAL | {"session_id": session_id, "id": session_id, "timeout_ms": 1}
            # The routes that follow need the shop.
            known["package"] = "a.b" if operation.path.endswith("/uninstall") else SHOP
            if EXAMPLES:
                user.call("app launch", package=SHOP)
            for case in cases_of(operation, EXAMPLES or 4):
                if isinstance(case.body, dict):
                    case.body = steered(case.body, schema_of(operation), known, dice)
                elif operation.method == "get":
                    case.query = steered(case.query or {}, schema_of(operation), known, dice)
                answer = case.call(base_url=server.url, headers=headers, session=client)
                succeeded += answer.status_code == 200
                if is_fault(answer):
                    faults.append(f"{operation.label} {case.body or case.query!a:.300} {answer.text:.300}")
            if operation.path.endswith(("/sessions/start", "/sessions/stop", "/devices/release")):
                known = {}

    assert not faults, "\n".join(faults)
    assert succeeded > 100, "Too few requests got past validation to show anything."
