"""The virtual phone."""

from agentweb.cli.spec import option
from agentweb.local_commands import local

SPECS = {
    "virtual run": local(
        "Run a virtual phone, and attach it to adb.",
        "virtual:run",
        option("port", "--port", "int", "Its adb port on 127.0.0.1. Without it, any that is free."),
        option("screen", "--screen", "list", "Serve this saved dump, with the picture of the same name."),
        option("realtime", "--realtime", "set", "Let holds and swipes take their time."),
        option("timed", "--timed", "int", "SEED: let starts, slides, loading and flings take time too."),
        option("delay", "--delay", "list", "CALL=MS: slow an RPC method or a shell command, as dumpsys=35."),
        option("bench_app", "--bench-app", "set", "Install the app whose screens `agentweb bench` measures."),
        option("as_child", "--as-child", "set", ""),
    ),
}
