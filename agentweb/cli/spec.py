"""What the CLI knows of each command. `scripts/generate` writes the server's part to commands.json."""

import json
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

TABLE_FILE = Path(__file__).with_name("commands.json")


class Option(TypedDict):
    field: str
    flags: list[str]
    # `set` stores `value`, `key` stores under the key `value` of a map, and `list` may be repeated.
    kind: Literal["str", "int", "float", "set", "key", "list"]
    help: str
    value: NotRequired[Any]


class Argument(TypedDict):
    field: str
    required: bool
    many: bool
    help: str


class Spec(TypedDict):
    summary: str
    arguments: list[Argument]
    options: list[Option]
    # Either a route on the server, or the `module:function` that runs in the CLI's own process.
    route: NotRequired[str]
    method: NotRequired[str]
    changes_device: NotRequired[bool]
    has_file: NotRequired[bool]
    # The fields that name local files to send, and whether each may name a folder.
    uploads: NotRequired[dict[str, bool]]
    # The field that says where the reply's file goes, and whether it is saved even without that.
    saves_as: NotRequired[str]
    always_saves: NotRequired[bool]
    # It may take many minutes, and with `has_progress` says how far it has come.
    is_long: NotRequired[bool]
    has_progress: NotRequired[bool]
    runs: NotRequired[str]


def option(field: str, flags: str, kind: Any, help_text: str, value: Any = True) -> Option:
    return Option(field=field, flags=flags.split(), kind=kind, help=help_text, value=value)


def _local(summary: str, runs: str, *options: Option, arguments: list[Argument] | None = None) -> Spec:
    return Spec(summary=summary, runs=runs, options=list(options), arguments=arguments or [])


JSON = option("json", "--json", "set", "Print the reply as JSON.")
FORMAT = option("format", "--format -f", "str", "json or text.")
PULL = [
    option("pull", "--pull", "set", "Copy the file to the working directory."),
    option("output", "--output -o", "str", "Copy it to this file, or into this folder."),
]

_SERVING = [
    option("port", "--port", "int", "The port on 127.0.0.1; 0 for any. Without it, 8642 if that is free."),
    option("demo", "--demo", "set", "Start a virtual phone too.", "always"),
    option(
        "demo", "--demo-if-no-device", "set", "Start one only if no device is attached.", "without-device"
    ),
]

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

_LOCAL = {
    "serve": _local(
        "Run the server and the dashboard in the foreground.",
        "serving:serve",
        *_SERVING,
        option("no_browser", "--no-browser", "set", "Do not open the dashboard."),
    ),
    "daemon start": _local(
        "Run the server in the background, and print its link.", "daemon:start", *_SERVING
    ),
    "daemon stop": _local("Stop the server.", "daemon:stop"),
    "daemon status": _local("Show the server's state as JSON. It never starts one.", "daemon:status"),
    "virtual run": _local(
        "Run a virtual phone, and attach it to adb.",
        "virtual:run",
        option("port", "--port", "int", "Its adb port on 127.0.0.1. Without it, any that is free."),
        option("screen", "--screen", "list", "Serve this saved dump, with the picture of the same name."),
        option("realtime", "--realtime", "set", "Let holds and swipes take their time."),
        option("as_child", "--as-child", "set", ""),
    ),
    "ui parse": _local(
        "Show a saved dump as a snapshot. It needs no server.",
        "parse:run",
        option("format", "--format -f", "str", "text or json. Without it, text."),
        option("full", "--full", "set", "List every node."),
        option("bounds", "--bounds", "set", "Add each element's bounds to the text."),
        arguments=[Argument(field="file", required=True, many=False, help="The XML file, or - for stdin.")],
    ),
    "evidence verify": _local(
        "Recheck an exported copy of evidence. It needs no server.",
        "evidence:verify",
        option(
            "seal", "--seal", "str", "The seal that the capture printed. Only this shows it is the original."
        ),
        option("apk", "--apk", "list", "Require that it is of this build. Repeat it for splits."),
        option("picture", "--picture", "str", "Require that this PNG is its picture."),
        arguments=[
            Argument(field="file", required=True, many=False, help="The zip, or its unpacked folder.")
        ],
    ),
    "task validate": _local(
        "Check flows, and report every mistake. It needs no server.",
        "flows:validate",
        *_VARIABLES,
        arguments=[_FLOWS],
    ),
    "task run": _local(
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
    "task test": _local(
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
    "mirror install": _local(
        "Download scrcpy's server, for a faster mirror, and check its SHA-256.",
        "mirror:install",
        option("url", "--url", "str", "Another place that has the same file, as an http, https or file URL."),
    ),
    "doctor": _local(
        "Check adb, the devices, the SDK and agentweb's state, and say how to fix what is wrong.",
        "doctor:run",
        option("serial", "--device -d", "str", "Check what agentweb assumes of this device. It is harmless."),
        option(
            "save", "--save", "str", "With --device: save its raw outputs, without identifiers, as this zip."
        ),
    ),
    "version": _local("Print the version.", "main:version"),
}


def load_specs() -> dict[str, Spec]:
    remote: dict[str, Spec] = json.loads(TABLE_FILE.read_bytes())
    return remote | _LOCAL


def options_of(spec: Spec) -> list[Option]:
    taken = {flag for own in spec["options"] for flag in own["flags"]}
    pull = [shared for shared in PULL if spec.get("has_file") and shared["flags"][0] not in taken]
    extra = pull + ([FORMAT] if spec.get("route") == "/ui/snapshot" else [])
    return [*spec["options"], *extra, JSON]
