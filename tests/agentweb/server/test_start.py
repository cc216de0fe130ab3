"""Importing the ASGI application, and what that leaves out to be quick and small."""

import json
import os
import subprocess
import sys

import pytest

START = """
import asyncio, json, sys
import agentweb.asgi, agentweb.urls, agentweb.server.transport
from asgiref.testing import ApplicationCommunicator
from agentweb.core.table import COMMANDS

found = {
    "modules": list(sys.modules),
    "built": [name for name, command in COMMANDS.items() if command.output_type.__pydantic_complete__],
}

async def ask():
    scope = {"type": "http", "method": "GET", "path": "/api/v1/devices", "headers": [(b"host", b"localhost")]}
    client = ApplicationCommunicator(agentweb.asgi.application, scope)
    await client.send_input({"type": "http.request"})
    return await client.receive_output(60)

print(json.dumps(found | {"status": asyncio.run(ask())["status"]}))
"""


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    home = tmp_path_factory.mktemp("started")
    unset = ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")
    env = {name: value for name, value in os.environ.items() if name not in unset} | {
        "AGENTWEB_HOME": str(home)
    }
    printed = subprocess.run(
        [sys.executable, "-c", START], env=env, stdout=subprocess.PIPE, check=True
    ).stdout
    return json.loads(printed)


@pytest.mark.slow
def test_a_server_starts_without_what_few_commands_need(started):
    heavy = {"av", "boto3", "jsonschema", "mcp", "ninja", "prometheus_client", "psycopg", "redis"}
    heavy |= {"regex", "PIL.ImageFont"}

    assert heavy & set(started["modules"]) == set()
    assert started["built"] == []


def test_the_asgi_application_can_be_imported_and_called_by_any_server(started):
    assert started["status"] == 401
