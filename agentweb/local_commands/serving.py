"""Starting and stopping the server."""

from agentweb.cli.spec import option
from agentweb.local_commands import local

_SERVING = [
    option("port", "--port", "int", "The port; 0 for any. Without it, 8642 if that is free."),
    option("host", "--host", "str", "The address to listen on, with AGENTWEB_PUBLIC_URL. Else 127.0.0.1."),
    option("demo", "--demo", "set", "Start a virtual phone too.", "always"),
    option(
        "demo", "--demo-if-no-device", "set", "Start one only if no device is attached.", "without-device"
    ),
]

SPECS = {
    "serve": local(
        "Run the server and the dashboard in the foreground.",
        "serving:serve",
        *_SERVING,
        option("no_browser", "--no-browser", "set", "Do not open the dashboard."),
    ),
    "worker": local(
        "Offer this host's devices to a team's server. It needs DATABASE_URL and REDIS_URL.",
        "serving:work",
        option(
            "name", "--name", "str", "Its name in SERIAL@WORKER. Without it, the last one, or the host's."
        ),
        option("demo", "--demo", "set", "Start a virtual phone too.", "always"),
    ),
    "daemon start": local("Run the server in the background, and print its link.", "daemon:start", *_SERVING),
    "daemon stop": local("Stop the server.", "daemon:stop"),
    "daemon status": local("Show the server's state as JSON. It never starts one.", "daemon:status"),
}
