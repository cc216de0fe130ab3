"""Properties, settings and processes."""

import re
import time
from collections.abc import Callable

from ...system.processes import FIRST_APP_UID, ROOT_UID, SHELL_UID, Process
from ...system.properties import PROPERTIES
from ..call import Call, Failure, Unsupported, command

_COLUMNS: dict[str, tuple[str, Callable[[Process], object]]] = {
    "USER": ("<12", lambda process: process.user),
    "PID": (">5", lambda process: process.pid),
    "PPID": (">5", lambda process: process.parent),
    "VSZ": (">10", lambda process: 13_000_000 + 61 * process.pid),
    "RSS": (">6", lambda process: 90_000 + process.pid),
    "WCHAN": ("<10", lambda _process: 0),
    "ADDR": (">10", lambda _process: 0),
    "S": ("<1", lambda _process: "S"),
    "NAME": ("<1", lambda process: process.name),
    "ARGS": ("<1", lambda process: f"{process.name} {process.arguments}".rstrip()),
}


@command("getprop")
def getprop(call: Call) -> None:
    if call.args:
        call.print(PROPERTIES.get(call.args[0], "".join(call.args[1:2])))
    else:
        call.print(*(f"[{name}]: [{value}]" for name, value in PROPERTIES.items()))


@command("date")
def date(call: Call) -> None:
    template = next(
        (arg[1:] for arg in call.options("")[1] if arg.startswith("+")), "%a %b %e %H:%M:%S %Z %Y"
    )
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    template = template.replace("%s", str(seconds)).replace("%N", f"{nanoseconds:09}")
    call.print(time.strftime(template, time.localtime(seconds)))


@command("sleep")
def sleep(call: Call) -> None:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", duration := "".join(call.args[:1])):
        raise Failure(f"sleep: Not a number '{duration}'")
    call.sleep(float(duration))


@command("settings")
def settings(call: Call) -> None:
    android = call.android
    with android.changing():
        match call.args:
            case ["get", table, key] if table in android.settings:
                call.print(android.settings[table].get(key, "null"))
            case ["list", table] if table in android.settings:
                call.print(*(f"{key}={value}" for key, value in sorted(android.settings[table].items())))
            case ["put", table, key, value] if table in android.settings:
                android.settings[table][key] = value
                if (table, key) == ("global", "http_proxy"):
                    android.network.follow_proxy_setting()
            case ["delete", table, key] if table in android.settings:
                call.print(f"Deleted {int(android.settings[table].pop(key, None) is not None)} rows")
            case _:
                raise Unsupported(f"Invalid command: {' '.join(call.args)}", 255)
        system = android.settings["system"]
        locked = system.get("accelerometer_rotation") == "0" and system.get("user_rotation") in (
            "1",
            "2",
            "3",
        )
        android.rotation = int(system["user_rotation"]) if locked else 0


@command("svc")
def service_control(call: Call) -> None:
    switches = {"wifi": "wifi_on", "data": "mobile_data", "bluetooth": "bluetooth_on"}
    match call.args:
        case [service, "enable" | "disable" as state] if service in switches:
            call.android.turn(switches[service], state == "enable")
        case _:
            raise Unsupported("Available commands:\n    help     Show information about the subcommands")


@command("ps")
def list_processes(call: Call) -> int:
    options, _ = call.options("Aeo:p:")
    names = options["o"].upper().split(",") if "o" in options else list(_COLUMNS)[:-1]
    if unknown := [name for name in names if name not in _COLUMNS]:
        raise Unsupported(f"ps: bad -o '{unknown[0]}'")
    processes = call.android.processes.all()
    if "p" in options:
        processes = [process for process in processes if str(process.pid) in options["p"].split(",")]
    elif not options.keys() & {"A", "e"}:
        processes = [process for process in processes if process.uid == SHELL_UID]
    call.print(" ".join(format(name, _COLUMNS[name][0]) for name in names))
    for process in processes:
        call.print(" ".join(format(_COLUMNS[name][1](process), _COLUMNS[name][0]) for name in names))
    return int(not processes)


@command("pidof")
def pidof(call: Call) -> int:
    options, names = call.options("s")
    pids = [str(process.pid) for process in call.android.processes.all() if process.name in names]
    if pids:
        call.print(pids[0] if "s" in options else " ".join(pids))
    return int(not pids)


@command("kill")
def kill(call: Call) -> int:
    status = 0
    for word in call.args:
        if word.startswith("-"):
            continue
        process = call.android.processes.get(call.number(word))
        if process and process.on_kill:
            if call.args[0] not in ("-0", "-3"):
                process.on_kill()
        elif process and process.uid >= FIRST_APP_UID and call.uid in (ROOT_UID, process.uid):
            with call.android.changing():
                if call.args[0] == "-3":
                    call.android.health.dump_threads(process)
                elif call.args[0] != "-0":
                    call.android.activities.kill(process.name.partition(":")[0])
        else:
            # The shell user may signal only its own processes.
            call.warn(
                f"/system/bin/sh: kill: {word}: {'Operation not permitted' if process else 'No such process'}"
            )
            status = 1
    return status


@command("pgrep", "pkill")
def match_processes(call: Call) -> int:
    call.args = [arg for arg in call.args if not re.fullmatch(r"-\d+", arg)]
    options, patterns = call.options("f")
    describe = _COLUMNS["ARGS" if "f" in options else "NAME"][1]
    try:
        pattern = re.compile(patterns[0])
    except (IndexError, re.error):
        raise Failure(f"{call.name}: bad pattern", 2) from None
    processes = [
        process for process in call.android.processes.all() if pattern.search(str(describe(process)))
    ]
    for process in processes:
        if call.name == "pgrep":
            call.print(str(process.pid))
        elif process.on_kill:
            process.on_kill()
    return int(not processes)
