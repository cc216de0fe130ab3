"""`pm`, and `cmd`, which reaches the same services."""

from dataclasses import replace

from ...system import installer
from ...system.packages import InstallSession
from ...ui.windows import short_component
from ..call import COMMANDS, Call, Command, Failure, Unsupported, command
from .intents import Intent, java_failure

FIRST_SESSION = 1_000_001


@command("cmd")
def call_service(call: Call) -> None:
    """Services register themselves as "cmd NAME"."""
    if call.args == ["-l"]:
        names = {"activity", "package", *(name.split()[1] for name in COMMANDS if name.startswith("cmd "))}
        call.print("Currently running services:", *(f"  {name}" for name in sorted(names)))
        return
    raise Unsupported(f"cmd: Can't find service: {''.join(call.args[:1])}", 20)


@command("pm")
def package_manager(call: Call) -> int | None:
    verb = "".join(call.args[:1])
    if verb not in _VERBS:
        raise Unsupported(f"Unknown command: {verb}", 255)
    try:
        return _VERBS[verb](replace(call, name=verb, args=call.args[1:]))
    except installer.InstallError as error:
        call.print(f"Failure [{error}]")
        return 1


def _operands(call: Call, count: int, short_options: str = "") -> tuple[dict[str, str], list[str]]:
    options, operands = call.options(short_options, "user=")
    if len(operands) < count:
        raise java_failure(call.name, f'IllegalArgumentException: Argument expected after "{call.name}"')
    return options, operands


def _list(call: Call) -> None:
    options, (what, *wanted) = _operands(call, 1, "s3feU")
    if what != "packages":
        raise Unsupported(f"Error: unknown list type '{what}'", 255)
    for package in list(call.android.packages.values()):
        if ("3" if package.system else "s") not in options and "".join(wanted[:1]) in package.name:
            path = f"{package.directory}/base.apk=" if "f" in options else ""
            call.print(f"package:{path}{package.name}" + f" uid:{package.uid}" * ("U" in options))


def _path(call: Call) -> int:
    package = call.android.packages.get(_operands(call, 1)[1][0])
    if package:
        call.print(*(f"package:{package.directory}/{name}" for name in package.apks or ["base.apk"]))
    return 0 if package else 1


def _resolve_activity(call: Call) -> None:
    intent = Intent.parse(call.name, call.args, ["--brief"])
    if "--brief" not in intent.switches:
        raise Unsupported("resolve-activity: only --brief is simulated", 255)
    if target := intent.resolve(call.android):
        call.print("priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true")
        call.print(short_component(target[0].name, target[1]))
    else:
        call.print("No activity found")


def _query_activities(call: Call) -> None:
    intent = Intent.parse(call.name, call.args, ["--brief"])
    if "--brief" not in intent.switches:
        raise Unsupported("query-activities: only --brief is simulated", 255)
    names = [intent.package] if intent.package else list(call.android.packages)
    found = list(filter(None, (replace(intent, package=name).resolve(call.android) for name in names)))
    call.print(f"{len(found)} activities found:" if found else "No activities found")
    for number, (package, activity) in enumerate(found):
        call.print(f"  Activity #{number}:")
        call.print("    priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=true")
        call.print(f"    {short_component(package.name, activity)}")


def _clear(call: Call) -> None:
    package = call.android.packages.get(_operands(call, 1)[1][0])
    if not package:
        raise Failure("Failed")
    installer.clear_data(call.android, package)
    call.print("Success")


def _set_permission(call: Call) -> None:
    name, permission, *_ = _operands(call, 2)[1]
    android, granted = call.android, call.name == "grant"
    package = android.packages.get(name)
    if not package:
        raise Failure("Failure [package not found]")
    if permission in package.install_permissions:
        raise java_failure(
            call.name,
            f"SecurityException: Permission {permission} requested by {name} "
            "is not a changeable permission type",
        )
    if permission not in package.permissions:
        raise java_failure(
            call.name, f"SecurityException: Package {name} has not requested permission {permission}"
        )
    with android.changing():
        if package.permissions[permission] and not granted:
            android.activities.kill(name)
        package.permissions[permission] = granted


def _read_apk(call: Call, path: str) -> bytes:
    try:
        return call.files.read(path)
    except OSError:
        raise Failure(
            f"Error: Unable to open file: {path}\nConsider using a file under /data/local/tmp/", 255
        ) from None


def _install(call: Call) -> None:
    options, paths = _operands(call, 1, "rtgd")
    installer.install(call.android, [_read_apk(call, path) for path in paths], options)
    call.print("Success")


def _create_session(call: Call) -> None:
    sessions = call.android.install_sessions
    number = max(sessions, default=FIRST_SESSION - 1) + 1
    sessions[number] = InstallSession(set(_operands(call, 0, "rtgdS:")[0]))
    call.print(f"Success: created install session [{number}]")


def _session(call: Call, number: str) -> InstallSession:
    if session := call.android.install_sessions.get(call.number(number)):
        return session
    raise java_failure(call.name, f"SecurityException: Caller has no access to session {number}")


def _write_to_session(call: Call) -> None:
    options, (number, name, *source) = _operands(call, 2, "S:")
    session, from_stdin = _session(call, number), source in ([], ["-"])
    if from_stdin and "S" not in options:
        raise Failure("Error: must specify a APK size")
    apk = call.stdin.read_exactly(call.number(options["S"])) if from_stdin else _read_apk(call, source[0])
    session.apks[name] = apk
    call.print(f"Success: streamed {len(apk)} bytes")


def _finish_session(call: Call) -> None:
    number = _operands(call, 1)[1][0]
    session = _session(call, number)
    del call.android.install_sessions[int(number)]
    if call.name == "install-commit":
        installer.install(call.android, list(session.apks.values()), session.options)
    call.print("Success")


def _uninstall(call: Call) -> None:
    options, (name, *_) = _operands(call, 1, "k")
    package = call.android.packages.get(name)
    if not package or package.system:
        raise installer.InstallError("DELETE_FAILED_INTERNAL_ERROR")
    installer.uninstall(call.android, package, keep_data="k" in options)
    call.print("Success")


_VERBS: dict[str, Command] = {
    "clear": _clear,
    "grant": _set_permission,
    "install": _install,
    "install-abandon": _finish_session,
    "install-commit": _finish_session,
    "install-create": _create_session,
    "install-write": _write_to_session,
    "list": _list,
    "path": _path,
    "query-activities": _query_activities,
    "resolve-activity": _resolve_activity,
    "revoke": _set_permission,
    "uninstall": _uninstall,
}
