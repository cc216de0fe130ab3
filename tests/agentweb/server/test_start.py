"""What a start leaves out to be quick and small."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

START = """
import json, sys
import django
from agentweb import home
home.create(), home.ensure_secrets(), django.setup()
import agentweb.asgi, agentweb.urls, agentweb.server.transport
from agentweb.core.table import COMMANDS
print(json.dumps({
    "modules": list(sys.modules),
    "built": [name for name, command in COMMANDS.items() if command.output_type.__pydantic_complete__],
}))

from django.core.management import call_command
from django.db import connection
from agentweb.server.first_tables import create_if_empty
assert create_if_empty() and not create_if_empty()
connection.close()
connection.settings_dict["NAME"] = home.directory() / "migrated.sqlite3"
call_command("migrate", verbosity=0, skip_checks=True)
"""


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    home = tmp_path_factory.mktemp("started")
    env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    env |= {"AGENTWEB_HOME": str(home), "DJANGO_SETTINGS_MODULE": "agentweb.settings"}
    printed = subprocess.run(
        [sys.executable, "-c", START], env=env, stdout=subprocess.PIPE, check=True
    ).stdout
    return json.loads(printed) | {"home": home}


def test_a_server_starts_without_what_few_commands_need(started):
    heavy = {"av", "boto3", "jsonschema", "mcp", "ninja", "prometheus_client", "psycopg", "redis"}

    assert heavy & set(started["modules"]) == set()
    assert started["built"] == []


def shape_of(database):
    with closing(sqlite3.connect(database)) as connection:

        def rows(query, *values):
            return sorted(connection.execute(query, values), key=str)

        shape = {"applied": rows("select app, name from django_migrations")}
        for table, sql in rows("select name, sql from sqlite_master where type = 'table'"):
            indexes = rows('select name, "unique", partial from pragma_index_list(?)', table)
            shape[table] = [
                rows('select name, type, "notnull", dflt_value, pk from pragma_table_info(?)', table),
                rows('select "from", "table", "to" from pragma_foreign_key_list(?)', table),
                sorted(
                    (rows("select seqno, name from pragma_index_info(?)", name), *rest)
                    for name, *rest in indexes
                ),
                sql.count("CHECK"),
            ]
        return shape


def test_a_new_database_is_what_the_migrations_would_have_made(started):
    made = shape_of(started["home"] / "agentweb.sqlite3")

    assert made == shape_of(started["home"] / "migrated.sqlite3")
    assert ("traces", "0001_initial") in made["applied"]
