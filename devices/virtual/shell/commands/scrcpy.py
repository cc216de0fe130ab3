"""`app_process` with scrcpy's server."""

from ...scrcpy.server import Fatal, ScrcpyServer, Unsimulated, parse_options, version_in
from ..call import Call, Failure, Unsupported

ABORTED = 134


def run_scrcpy(call: Call) -> int:
    android, jar_path = call.android, call.variables.get("CLASSPATH", "/missing")
    jar = android.files.find(jar_path)
    version = version_in(jar.data or b"") if jar else None
    if version is None:
        raise Failure("Aborted", ABORTED)

    def log(line: str) -> None:
        call.warn(f"[server] {line}")
        call.stderr.flush()

    try:
        options = parse_options(version, call.args[2:])
        server = ScrcpyServer(android, options, log)
        if options.get("cleanup") != "false":
            android.files.discard(jar_path)
        if options.get("log_level", "debug") in ("verbose", "debug", "info"):
            call.print("[server] INFO: Device: [agentweb] Virtual Phone (Android 14)")
            call.stdout.flush()
        call.stream.on_close(server.stop)
        server.run(" ".join(call.args))
    except Unsimulated as what:
        raise Unsupported(f"[server] ERROR: {what} is not simulated") from None
    except Fatal as exception:
        raise Failure(f"[server] ERROR: {str(exception).rpartition('Exception: ')[2]}\n{exception}") from None
    return 0
