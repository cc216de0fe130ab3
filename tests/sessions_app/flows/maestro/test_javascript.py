"""The JavaScript child process: what a script has, and where it is stopped."""

import json
import os
import re
from contextlib import closing

import psutil
import pytest

from agentweb.core.errors import CommandError
from sessions_app.flows.maestro.javascript.child import is_allowed
from sessions_app.flows.maestro.javascript.engine import Engine
from sessions_app.flows.model import Place
from tests.agentweb.accounts.receiver import listening

PLACE = Place("a.js", 1)


def started(hosts=(), remaining_s=lambda: 600, **limits):
    return closing(Engine(remaining_s, hosts, **limits))


@pytest.fixture(scope="module")
def engine():
    with started() as running:
        yield running


def value_of(engine, source, **variables):
    return engine.evaluate(source, PLACE, variables)


def error_of(engine, source):
    with pytest.raises(CommandError) as raised:
        engine.evaluate(source, PLACE, {}, is_file=True)
    return f"{raised.value.message} {raised.value.remediation}"


def children():
    own = (each for each in psutil.process_iter(["ppid", "cmdline"]) if each.info["ppid"] == os.getpid())
    return [each.pid for each in own if "child.py" in " ".join(each.info["cmdline"] or ())]


def test_only_output_outlasts_an_evaluation(engine):
    assert value_of(engine, "var a = 1; let b = 2; output.n = a + b + COUNT", COUNT="4") == "34"

    assert value_of(engine, "[typeof a, b, COUNT, output.n].join()") == "undefined,,,34"
    assert value_of(engine, "let b = 3") is None
    assert value_of(engine, "MISSING || 'Ünï 🎉'") == "Ünï 🎉"


def test_it_has_maestros_globals(engine):
    source = (
        "[maestro.platform, maestro.copiedText, json('{\"a\": 2}').a, relativePoint(0.5, 0.25)].join(' ')"
    )

    assert engine.evaluate(source, PLACE, {}, "Lamp") == "android Lamp 2 50%,25%"
    assert re.fullmatch(r"[a-z.]+@example\.com", value_of(engine, "faker.internet().emailAddress()"))
    value_of(engine, "console.log('total', {a: 1})")
    assert engine.printed[-1] == 'total {"a":1}'


def test_it_has_no_way_to_files_or_processes(engine):
    names = "require, process, std, os, fetch, Java, load, send, Worker"

    assert value_of(engine, f"[{names}].every((each) => each === undefined)") == "true"
    upload = "http.post('http://127.0.0.1', {multipartForm: {a: {filePath: 'a.txt'}}})"
    assert "cannot read a file" in error_of(engine, upload)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("const a = 1;\n\nlet b = ;", r"a.js:3:\d+: SyntaxError"),
        ("function f() {\n  null.x;\n}\nf();", r"a.js:2:\d+: TypeError"),
        ("\n\njson('{')", r"a.js:3:\d+: SyntaxError"),
        ("\nfaker.beer()", r"a.js:2:\d+: .*faker has only name, internet"),
        ("throw 'No stock'", "a.js:1:1: No stock"),
        ("(function f() { f() })()", "stack"),
        ("new Uint8Array(400e6)", "over 64 MB"),
        ("const all = []; for (;;) all.push('x'.repeat(1e5) + all.length)", "over 64 MB"),
    ],
)
def test_an_error_has_its_place_and_leaves_the_engine_usable(engine, source, said):
    assert re.search(said, error_of(engine, source))
    assert value_of(engine, "1 + 1") == "2"


@pytest.mark.parametrize("source", ["for (;;) try { for (;;); } catch {}", "/(a+)+b/.test('a'.repeat(50))"])
def test_a_script_that_never_ends_is_stopped(source):
    before = children()

    with started(cpu_limit_s=0.05) as engine:
        assert "computed for over 0.05 s" in error_of(engine, source)
        assert children() == before


def test_the_end_of_the_run_stops_a_script_that_waits_for_an_answer():
    before = children()
    with listening() as got, started(None, lambda: 0 if got.messages else 600) as engine:
        got.speaks.clear()

        assert "was stopped" in error_of(engine, f"http.get('{got.address}')")
        assert children() == before


def test_http_reaches_the_allowed_hosts_alone_also_after_a_redirect():
    with listening() as allowed, listening() as other, started([allowed.address.split("/")[2]]) as engine:
        allowed.statuses += [201, 404]
        post = "http.post(URL, {headers: {'X-Key': 7}, body: JSON.stringify({name: 'Zoë'})})"

        answer = json.loads(value_of(engine, f"JSON.stringify({post})", URL=allowed.address))
        assert (answer["ok"], answer["status"], answer["headers"]["location"]) == (True, 201, "/elsewhere")
        assert (allowed.messages[0].name, allowed.messages[0].headers["x-key"]) == ("Zoë", "7")
        assert value_of(engine, "http.request(URL).ok", URL=allowed.address) == "false"

        assert "AGENTWEB_SCRIPT_HOSTS" in error_of(engine, f"http.get('{other.address}')")
        allowed.statuses, allowed.location = [302], other.address
        assert "may not reach 127.0.0.1" in error_of(engine, f"http.get('{allowed.address}')")
        assert (len(allowed.messages), other.messages) == (3, [])


@pytest.mark.parametrize(
    ("scheme", "host", "port", "allowed"),
    [
        ("https", "api.example.com", 443, True),
        ("https", "api.example.com", 8443, False),
        ("https", "my-api.example.com", 443, False),
        ("http", "a.b.test.example", 8080, True),
        ("http", "latest.example", 8080, False),
        ("http", "::1", 81, True),
    ],
)
def test_an_entry_allows_one_host_or_a_domains_hosts_on_one_port(scheme, host, port, allowed):
    assert is_allowed(["API.example.com", "*.test.example:8080", "[::1]:81"], scheme, host, port) is allowed
