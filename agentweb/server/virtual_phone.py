"""`agentweb virtual run`: the virtual phone's launcher."""

import json
import signal
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from adbutils import AdbError

from agentweb.cli import printing
from agentweb.cli.arguments import UsageError
from agentweb.cli.commands.daemon import checked_port
from agentweb.cli.local import local, option
from agentweb.client.table import Fields
from agentweb.core.errors import Code, CommandError
from agentweb.core.local_files import expanded, explaining_write_errors, writing_whole
from agentweb.server.sockets import port_refused
from devices.adb.server import AdbServer
from devices.virtual import VirtualPhone
from devices.virtual.apps import bench
from devices.virtual.apps.shop.store import SHOP
from devices.virtual.jvm import Jvms
from devices.virtual.jvm.demo import compiled_shop

_REATTACH_EVERY_S = 1.0


@local(
    "virtual run",
    option("--port", "int", "Its adb port on 127.0.0.1. Without it, any that is free."),
    option("--screen", "list", "Serve this saved dump, with the picture of the same name."),
    option("--realtime", "set", "Let holds and swipes take their time."),
    option("--timed", "int", "SEED: let starts, slides, loading and flings take time too."),
    option("--delay", "list", "CALL=MS: slow an RPC method or a shell command, as dumpsys=35."),
    option("--bench-app", "set", "Install the app whose screens `agentweb bench` measures."),
    option("--save-apk", "str", "Write the demo shop's APK to this file, to try evidence with."),
    option("--java", "set", "Put a JVM behind the shop, to debug. Any local user can run code through it."),
    option("--as-child", "set", ""),
    needs_posix=True,
)
def run(fields: Fields) -> int:
    """Run a virtual phone, and attach it to adb."""
    as_child = bool(fields.get("as_child"))
    port = checked_port(fields, "virtual run") or 0
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    phone = _phone([expanded(name) for name in fields.get("screen", ())], not fields.get("realtime"))
    if "screen" in fields and fields.keys() & {"java", "save_apk"}:
        raise UsageError("--java and --save-apk are about the shop, which --screen replaces.", "virtual run")
    if fields.get("timed") is not None:
        phone.take_time(fields["timed"])
    for name, seconds in map(_delay, fields.get("delay", ())):
        phone.faults.slow(name, before=seconds)
    if fields.get("bench_app"):
        with phone.android.changing():
            phone.android.add_package(bench.package())
    if as_child:
        threading.Thread(target=_serve_parent, args=[phone, stopping], daemon=True).start()
    if "save_apk" in fields:
        _save_apk(phone, fields["save_apk"])
    with ExitStack() as cleanup:
        if fields.get("java"):
            _add_java(phone, cleanup)
        port = _listen(phone, port, or_any=as_child)
        cleanup.callback(phone.close)
        serial, adb = f"127.0.0.1:{port}", AdbServer()
        cleanup.callback(adb.stop_if_ours)
        cleanup.callback(_detach, adb, serial)
        if not as_child:
            adb.ensure_running()
        _attach(adb, serial)
        started = json.dumps({"status": "done", "serial": serial, "port": port, "virtual": True})
        text = f"A virtual phone, not real Android, is attached to adb as {serial}. Ctrl-C stops it."
        printing.write(f"{started if fields.get('json') else text}\n")
        # A restarted adb server has forgotten it.
        while not stopping.wait(_REATTACH_EVERY_S):
            _attach(adb, serial)
    return 0


def _phone(screens: list[Path], instant: bool) -> VirtualPhone:
    try:
        return VirtualPhone(screens=screens, instant=instant)
    except ValueError as fault:
        raise CommandError(
            Code.INVALID_DUMP, str(fault), "Give --screen the XML of a UI hierarchy dump."
        ) from None


def _save_apk(phone: VirtualPhone, path: str) -> None:
    hint = "Give --save-apk a place that you can write to."
    with explaining_write_errors(path, hint), writing_whole(expanded(path)) as file:
        file.write(phone.android.packages[SHOP].apks["base.apk"])


def _add_java(phone: VirtualPhone, cleanup: ExitStack) -> None:
    try:
        program = compiled_shop(Path(cleanup.enter_context(TemporaryDirectory(prefix="agentweb-shop-"))))
    except ValueError as fault:
        raise CommandError(Code.CANNOT_START, str(fault), "Install a JDK, or leave out --java.") from None
    cleanup.enter_context(Jvms(phone.android, {SHOP: program}))


def _listen(phone: VirtualPhone, port: int, *, or_any: bool) -> int:
    try:
        return phone.listen(port)
    except OSError as fault:
        if or_any:
            return phone.listen(0)
        raise port_refused(port, fault) from None


def _delay(given: str) -> tuple[str, float]:
    name, _, milliseconds = given.rpartition("=")
    if not name.strip() or not (milliseconds.isdecimal() and len(milliseconds) <= 6):
        raise UsageError(
            f"--delay takes CALL=MS, such as dumpWindowHierarchy=100, not {given!r}.", "virtual run"
        )
    return name.strip(), int(milliseconds) / 1000


def _serve_parent(phone: VirtualPhone, stopping: threading.Event) -> None:
    """Answers each line of JSON with one, and stops when the parent has gone."""
    # Not through `sys.stdin`, whose lock would be in the way when Python exits.
    with open(0, "rb", closefd=False) as questions, open(1, "w", closefd=False) as answers:
        for line in questions:
            print(json.dumps(_answer(phone, **json.loads(line))), file=answers, flush=True)
    stopping.set()


def _answer(phone: VirtualPhone, ask: str, **given: Any) -> object:
    """Each question also clears the phone's record of calls and inputs."""
    answer: object = len(phone.requests)
    if ask == "pace":
        phone.take_time(given["seed"], given["start_ms"])
        for name, milliseconds in given["reads_ms"].items():
            phone.faults.slow(name, before=milliseconds / 2000, after=milliseconds / 2000)
    elif ask == "record":
        answer = {
            "calls": [(call.name, call.started, call.ended) for call in phone.requests],
            "taps": [
                each.element.resource_id if each.element else ""
                for each in phone.inputs
                if each.kind == "tap"
            ],
            "busy": phone.busy_periods,
            "orders": [order.items | order.details for order in phone.orders],
        }
    phone.clear_records()
    return answer


def _attach(adb: AdbServer, serial: str) -> None:
    with suppress(AdbError, OSError):
        if serial not in (listed.serial for listed in adb.client.list()):
            adb.client.connect(serial)


def _detach(adb: AdbServer, serial: str) -> None:
    with suppress(AdbError, OSError):
        adb.client.disconnect(serial)
