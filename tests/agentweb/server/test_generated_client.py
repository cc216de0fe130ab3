"""A client that openapi-python-client makes from the OpenAPI document."""

import json
import re
import subprocess
import sys
from importlib import import_module

import pytest

from tests.support.scenes import tapped

WANTED = ("action_tap", "ui_screenshot", "artifact_get", "metrics")


def only_wanted(document):
    """Generating all of it would take most of a minute."""
    paths = {
        path: methods
        for path, methods in document["paths"].items()
        if any(each["operationId"] in WANTED for each in methods.values())
    }
    schemas, kept = document["components"]["schemas"], {}
    shared = document["components"]["responses"]
    while new := set(re.findall(r'/schemas/([^"]+)', json.dumps([paths, shared, kept]))) - kept.keys():
        kept |= {name: schemas[name] for name in new}
    return document | {"paths": paths, "components": document["components"] | {"schemas": kept}}


@pytest.mark.slow
def test_it_taps_once_with_our_headers_and_downloads_a_screenshot(
    server, session, phone, tmp_path, monkeypatch
):
    (tmp_path / "api.json").write_text(
        json.dumps(only_wanted(server.request("GET", "/api/v1/openapi.json").json))
    )
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "generate --path api.json --config config.json --meta none --output-path generated"
    subprocess.run(
        [sys.executable, "-m", "openapi_python_client", *options.split()], cwd=tmp_path, check=True
    )
    monkeypatch.syspath_prepend(tmp_path)
    models = import_module("generated.models")

    def call(name, *arguments, **fields):
        operation = import_module(f"generated.api.{name.partition('_')[0]}.{name}")
        return operation.sync(*arguments, client=client, **fields)

    connect = import_module("generated").AuthenticatedClient
    with connect(server.url, token=server.token, httpx_args={"trust_env": False}) as client:
        tap = models.ActionTapBody(ref="text:Shop")
        late = call("action_tap", body=tap, x_timeout_ms=0)
        for _ in range(2):
            call("action_tap", body=tap, idempotency_key=session.id)
        picture = call("artifact_get", call("ui_screenshot", body=models.UiScreenshotBody()).file)
        metrics = call("metrics")

    assert (late.error.code, tapped(phone)) == ("ERR_DEADLINE", ["Shop"])
    assert picture.payload.read().startswith(b"\x89PNG")
    assert "agentweb_commands_total" in metrics
