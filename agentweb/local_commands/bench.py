"""The benchmarks."""

# Imported for the reference of error codes.
from agentweb.bench import codes  # noqa: F401
from agentweb.bench.scripts import SCRIPTS
from agentweb.cli.spec import Argument, option
from agentweb.local_commands import local

_NAMES = (
    "Any of deep-button, peers, realistic, cold-start, remote, idle, states, growth, soak and size; "
    "without one, all. Or `verify FOLDER`, which rechecks results. Or, in a checkout, one of "
    f"{', '.join(SCRIPTS)}, with its options after `--`."
)

SPECS = {
    "bench": local(
        "Measure agentweb on a virtual phone, or on your own device.",
        "bench:run",
        option("output", "--output -o", "str", "The folder for results. Without it, agentweb-bench."),
        option("serial", "--device -d", "str", "Measure this device in place of a virtual phone."),
        option(
            "screen",
            "--screen",
            "list",
            "Only this one of quiet, list, nested-scroll, alert, system-surface and stress. "
            "With --device: NAME=PACKAGE or NAME=PACKAGE/ACTIVITY.",
        ),
        option(
            "anchor", "--anchor", "list", "NAME=ID_OR_TEXT: an element that shows that screen to be open."
        ),
        option(
            "tap",
            "--tap",
            "list",
            "NAME=ID_OR_TEXT: a harmless element there that a tap changes, as a switch.",
        ),
        option("reboot", "--reboot", "set", "Let cold-cold reboot the device for each sample."),
        option("yes", "--yes", "set", "Do not ask before using the device."),
        option(
            "state",
            "--state",
            "list",
            "Only this one of cold-cold, cold, warm, relaunch and first-interaction.",
        ),
        option("all_cold", "--all-cold", "set", "Run the cold states on every screen, not only on list."),
        option("samples", "--samples", "int", "For each cell. Without it, 10 if it is cold and 20 if not."),
        option("seconds", "--seconds", "int", "How long idle rests. Without it, 30."),
        option("commands", "--commands", "int", "How many soak sends. Without it, 20,000."),
        option("rtt", "--rtt", "list", "A round trip for remote, in ms. Without it, 0, 20 and 80."),
        option("bandwidth", "--bandwidth", "int", "Its limit each way, in kbit/s."),
        option("loss", "--loss", "float", "Its chance of losing a TCP segment, from 0 to 1."),
        option("seed", "--seed", "int", "The seed of its losses. Without it, 0."),
        option("peer", "--peer", "str", "android-emu-agent's program. Without it, one on the PATH."),
        option("no_peer", "--no-peer", "set", "Leave android-emu-agent out."),
        option(
            "rule",
            "--rule",
            "str",
            "Only this look of deep-button: invalid-shallow, which exits 1, or safe-full.",
        ),
        option("wheel", "--wheel", "str", "The wheel for size. Without it, one is built from the checkout."),
        option("check", "--check", "set", "Exit 1 unless every goal is met."),
        arguments=[Argument(field="name", required=False, many=True, help=_NAMES)],
    ),
}
