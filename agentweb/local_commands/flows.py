"""Checking and running flows."""

from agentweb.cli.spec import Argument, option
from agentweb.local_commands import local

_FLOW = Argument(field="path", required=True, many=False, help="An .aea script, an .ad flow or a JSON task.")
_FLOWS = Argument(field="path", required=True, many=True, help="Flows, or folders of them.")
_VARIABLES = [
    option("env", "--env -e", "list", "KEY=VALUE: a variable."),
    option("secrets", "--secret", "list", "KEY=VALUE, or KEY from the environment: a masked variable."),
]
_RUNNING = [
    *_VARIABLES,
    option("timeout", "--timeout", "str", "Each attempt's wall-clock limit: 90s, 5m or plain milliseconds."),
    option("retries", "--retries", "int", "After a failure, reset and try again, up to 3 times."),
    option("clear_data", "--clear-data", "set", "Without a @reset, delete the app's data before a retry."),
    option("continue_on_failure", "--continue-on-failure", "set", "Go on after a step or check fails."),
    option("artifacts", "--artifacts", "str", "The value of AD_ARTIFACTS. Without it, artifacts."),
]

SPECS = {
    "task validate": local(
        "Check flows, and report every mistake. It needs no server.",
        "flows:validate",
        *_VARIABLES,
        arguments=[_FLOWS],
    ),
    "task run": local(
        "Run a flow, traced under its name.",
        "flows:run",
        option(
            "session_id", "--session -s", "str", "Without it, the flow's, the only open one or a new one."
        ),
        option("serial", "--device -d", "str", "Open a session on this device for the run."),
        *_RUNNING,
        option("keep_session", "--keep-session", "set", "Skip the flow's final `close`."),
        option("progress", "--progress", "set", "Print each step on standard error, as on a terminal."),
        arguments=[_FLOW],
    ),
    "task test": local(
        "Run flows across the free devices.",
        "suites:test",
        option("serials", "--device -d", "list", "Use only this device. It may be repeated."),
        *_RUNNING,
        option("tags", "--tag", "list", "Run only the flows with this @tag. It may be repeated."),
        option("fail_fast", "--fail-fast", "set", "Start no more flows once one has not passed."),
        option("junit", "--junit", "str", "Write a JUnit report to this file."),
        option("reporter", "--reporter", "str", "junit:FILE is the same as --junit FILE."),
        arguments=[_FLOWS],
    ),
}
