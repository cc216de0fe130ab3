import json
import logging
import sys
from contextvars import copy_context
from types import SimpleNamespace

import pytest
from django.db import OperationalError

from agentweb.core.calls import current_diagnostic_id
from agentweb.operations.logs import JsonFormatter, NotTooOften, TextFormatter


def logged_fault(formatter, typed):
    current_diagnostic_id.set("0123456789ab")
    try:
        try:
            raise OperationalError("the server closed the connection")
        except OperationalError:
            int(typed)
    except ValueError:
        return formatter.format(logging.LogRecord("a", logging.ERROR, "", 0, "It failed", (), sys.exc_info()))


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
@pytest.mark.parametrize("is_worker", [False, True])
def test_only_a_process_that_knows_the_secrets_quotes_an_exception(monkeypatch, formatter, is_worker):
    monkeypatch.setattr("agentweb.operations.logs.settings", SimpleNamespace(TEAM=True, IS_WORKER=is_worker))

    line = copy_context().run(logged_fault, formatter, "typed words, with token=abc123")

    assert ("typed words" in line, "abc123" in line) == (is_worker, False)
    assert all(
        kept in line for kept in ("0123456789ab", "ValueError", "logged_fault", "closed the connection")
    )
    if isinstance(formatter, JsonFormatter):
        assert ("\n" in line, json.loads(line)["diagnostic_id"]) == (False, "0123456789ab")


def test_a_repeated_warning_is_said_every_ten_seconds():
    said = NotTooOften()
    warnings = [("no connection", 100), ("no connection", 109), ("another", 109), ("no connection", 111)]
    passed = [said.filter(logging.makeLogRecord({"msg": text, "created": at})) for text, at in warnings]
    assert passed == [True, False, True, True]
