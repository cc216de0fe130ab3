"""toybox's `log`."""

from ...system.processes import SHELL_UID
from ..call import Call, Failure, command


@command("log")
def log(call: Call) -> None:
    options, words = call.options("p:t:")
    level = options.get("p", "i").upper()
    if level not in tuple("DEFISVW"):
        raise Failure(f"log: bad -p '{options['p']}'")
    messages = (
        [" ".join(words)] if words else b"".join(call.read_inputs([])).decode(errors="replace").splitlines()
    )
    android = call.android
    with android.lock:
        process = android.processes.spawn("log", SHELL_UID)
        for message in messages:
            android.log.write(level, options.get("t", "log"), message, process.pid)
        android.processes.remove(process)
