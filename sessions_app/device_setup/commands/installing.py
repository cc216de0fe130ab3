"""Installing, listing and removing apps."""

from contextlib import ExitStack
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import Upload
from agentweb.core.hashing import hash_of
from agentweb.core.schema import Positional, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import counted, printable
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.control import packages
from devices.installing import transaction
from devices.installing.apks import MAX_APKS, read_app
from devices.installing.hashes import installed_hashes, installed_paths
from devices.installing.refusals import refusal
from devices.parsers.packages import InstalledPackage, parse_package_names, succeeded
from sessions_app.device_setup import builds
from sessions_app.device_setup.codes import SetupCode
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput, TransferInput
from traces.evidence.chain import build_hash, installed_name
from traces.store.uploads import open_upload

_SCOPE_OPTIONS = {"all": "", "system": " -s", "third-party": " -3"}
_RUNTIME_PERMISSIONS_SDK = 23


class AppInput(TargetInput):
    package: Annotated[str, Positional()]
    """The app, such as com.android.settings."""


def _version(app: InstalledPackage) -> str:
    name = f"{printable(app.version_name)} " if app.version_name else ""
    return f"{name}({app.version_code if app.version_code is not None else 'version unknown'})"


class InstallInput(TransferInput):
    apk_path: Annotated[
        Annotated[list[str], Field(min_length=1, max_length=MAX_APKS)] | str, Positional(), Upload()
    ]
    """An APK, a base APK with its splits, or an .apks or .xapk archive."""
    replace: bool = True
    """Update the app if it is installed, keeping its data."""
    grant_permissions: bool = False
    """Grant every runtime permission that it asks for."""
    allow_downgrade: bool = False
    """Allow a lower version code. Most devices obey only over a debuggable build."""
    verify: bool = False
    """Also compare the device's SHA-256 with the build's, and stop the app. An equal build is kept."""


class Installed(OnDevice):
    package: str
    version_code: int | None
    version_name: str | None
    previous_version_code: int | None
    splits: list[str]
    apk_path: list[str] | str
    replace: bool
    grant_permissions: bool
    allow_downgrade: bool
    elapsed_ms: float
    output: str
    build_hash: str | None = when_present("With `verify`: the SHA-256 of the build.")
    apk_sha256: dict[str, str] | None = when_present("With `verify`: that of each APK, by its name.")

    def lines(self) -> list[str]:
        return [f"✓ {self.output}"]


@command("app install", "/app/install", where=Where.WORKER, changes_device=True)
def install(call: SessionCall, args: InstallInput) -> Installed:
    """Install an app in one transaction, and confirm the version that the device then has."""
    with ExitStack() as cleanup:
        paths = [args.apk_path] if isinstance(args.apk_path, str) else args.apk_path
        given = [cleanup.enter_context(open_upload(call.caller, path)) for path in paths]
        device = transaction.device_spec(call)
        apks = read_app([(upload.name, upload.file) for upload in given], device, cleanup)
        package = apks[0].package
        before = packages.describe(call, package, place_will_do=True)
        # Since Android 9 `pm` replaces an app whether it is asked to or not.
        if before and not args.replace:
            raise refusal(package, "Failure [INSTALL_FAILED_ALREADY_EXISTS]")
        options = {
            "-r": args.replace,
            "-d": args.allow_downgrade,
            "-g": args.grant_permissions and device.sdk >= _RUNTIME_PERMISSIONS_SDK,
            "-t": apks[0].test_only,
        }
        built = {installed_name(apk.split): hash_of(apk.file) for apk in apks if args.verify}
        if before and built and not args.grant_permissions and built == _hashes_on(call, package):
            app = before
        else:
            app = transaction.install(call, apks, [option for option, on in options.items() if on], before)
    if built and app is not before:
        builds.require_same(package, built, _hashes_on(call, package))
    if built:
        builds.stop_processes(call, package, packages.running_pids(call, package))
    if call.has_session:
        call.session.packages.add(package)
    splits = [apk.split for apk in apks[1:]]
    notes = [
        f" with {counted(len(splits), 'split')}" if splits else "",
        f", over {_version(before)}" if before and app is not before else "",
        f", sha256:{build_hash(built)}" if built else "",
    ]
    denied = [each.permission for each in app.permissions if each.granted is False and args.grant_permissions]
    warning = f"The device did not grant {', '.join(denied)}." if denied else None
    if app.version_code is None:
        warning = "The device does not report the version or the permissions. Only its new APK was confirmed."
    return Installed(
        **args.model_dump(exclude={"serial", "session_id", "verify"}),
        serial=call.phone.serial,
        package=package,
        version_code=app.version_code,
        version_name=app.version_name,
        previous_version_code=before.version_code if before else None,
        splits=splits,
        elapsed_ms=call.elapsed_ms(),
        output=f"Success: installed {package} {_version(app)}{''.join(notes)}",
        warning=warning,
        build_hash=build_hash(built) if built else None,
        apk_sha256=built or None,
    )


def _hashes_on(call: SessionCall, package: str) -> dict[str, str]:
    return installed_hashes(call, installed_paths(call, package))


class UninstallInput(AppInput):
    keep_data: bool = False
    """Keep its data for a later install."""


class Uninstalled(OnDevice):
    package: str
    keep_data: bool
    output: str

    def lines(self) -> list[str]:
        return [f"✓ {self.output}"]


@command("app uninstall", "/app/uninstall", where=Where.LANE, changes_device=True)
def uninstall(call: SessionCall, args: UninstallInput) -> Uninstalled:
    """Remove an app, and confirm that it is gone."""
    before = packages.require_described(call, args.package, place_will_do=True)
    printed = call.send_shell(shell_line("pm", "uninstall", *["-k"] * args.keep_data, args.package)).output
    if now := packages.describe(call, args.package, place_will_do=True):
        if "SYSTEM" not in before.flags:
            remediation = "If it is a device admin, deactivate it in Settings first."
        else:
            remediation = "It is part of the system. `agentweb app reset` clears its data."
        reverted = succeeded(printed) and now.code_path != before.code_path
        why = f"Only its updates were removed, leaving {_version(now)}" if reverted else None
        raise CommandError(
            Code.ACTION_FAILED,
            f"{args.package} is still installed. {why or f'The device said {what_it_said(printed)}'}.",
            remediation,
        )
    output = f"Success: uninstalled {args.package}{', keeping its data' * args.keep_data}"
    return Uninstalled(
        serial=call.phone.serial, package=args.package, keep_data=args.keep_data, output=output
    )


class ListInput(TargetInput):
    scope: str = "all"
    """all, system or third-party."""


class AppList(OnDevice):
    scope: str
    count: int
    packages: list[str]
    output: str

    def lines(self) -> list[str]:
        return [self.output or f"No {self.scope} apps."]

    def headline(self) -> str:
        return f"{self.count} apps"


@command("app list", "/app/list", where=Where.WORKER)
def list_apps(call: SessionCall, args: ListInput) -> AppList:
    """List the installed apps."""
    scope = args.scope.strip().lower()
    scope = "third-party" if scope in ("third_party", "thirdparty", "user") else scope
    if scope not in _SCOPE_OPTIONS:
        message = f"{args.scope[:40]!r} is not a scope."
        raise CommandError(SetupCode.INVALID_PACKAGE_SCOPE, message, "Use all, system or third-party.")
    printed = call.shell(f"pm list packages{_SCOPE_OPTIONS[scope]}").output
    names = parse_package_names(printed)
    if not names and (printed.strip() or scope != "third-party"):
        raise packages.no_package_manager(printed)
    return AppList(
        serial=call.phone.serial, scope=scope, count=len(names), packages=names, output="\n".join(names)
    )


class AppInfo(OnDevice):
    package: str
    version_code: int | None
    version_name: str | None
    debuggable: bool
    system: bool
    splits: list[str]
    pids: list[int]
    output: str

    def lines(self) -> list[str]:
        return [self.output]


@command("app info", "/app/info", where=Where.WORKER)
def info(call: SessionCall, args: AppInput) -> AppInfo:
    """Show an app's version, whether it is debuggable, and whether it is running."""
    app = packages.require_described(call, args.package)
    pids = sorted(packages.running_pids(call, args.package))
    traits = [flag.lower() for flag in ("SYSTEM", "DEBUGGABLE") if flag in app.flags]
    traits.append(f"running (pid {' '.join(map(str, pids))})" if pids else "not running")
    return AppInfo(
        serial=call.phone.serial,
        package=app.name,
        version_code=app.version_code,
        version_name=app.version_name,
        debuggable="DEBUGGABLE" in app.flags,
        system="SYSTEM" in app.flags,
        splits=[split for split in app.splits if split != "base"],
        pids=pids,
        output=f"{app.name} {_version(app)}: {', '.join(traits)}",
    )
