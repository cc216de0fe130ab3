"""What shows that a device runs a given build: the same bytes, and no process from before them."""

from collections.abc import Mapping

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import plain
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.fleet.calls import DeviceCall
from devices.parsers.processes import parse_processes, pids_of
from traces.evidence.chain import ApkHashes, build_hash
from traces.evidence.codes import EvidenceCode

_VANISH_S = 3.0


def listed_pids(call: DeviceCall, package: str) -> set[int]:
    printed = call.shell(call.phone.process_query).output
    # An empty or partial list would make every process look gone.
    if "system_server" not in parse_processes(printed).values():
        raise CommandError(
            Code.ADB_COMMAND,
            f"The device does not list its processes. `ps` said {what_it_said(printed)}.",
            "Wait until the device has booted, then try again.",
        )
    return pids_of(package, printed)


def stop_processes(call: DeviceCall, package: str, old: set[int]) -> None:
    result = call.send_shell(shell_line("am", "force-stop", package))
    for _ in call.polls(_VANISH_S):
        # What Android starts from now on runs the new build. Only the old processes count.
        if not (survivors := old & listed_pids(call, package)):
            return
    said = f" The device said {what_it_said(result.output)}." if result.output.strip() else ""
    raise CommandError(
        EvidenceCode.PROCESS_SURVIVED,
        f"{package} is still running after force-stop (pid {pid_list(survivors)}).{said}",
        "A persistent or device-admin app cannot be stopped. Reboot the device, or uninstall the app.",
        pids=sorted(survivors),
    )


def paired_hashes(built: Mapping[str, str], installed: Mapping[str, str]) -> list[ApkHashes]:
    names = sorted({*built, *installed})
    return [ApkHashes(name=name, built=built.get(name), installed=installed.get(name)) for name in names]


def require_same(package: str, built: Mapping[str, str], installed: Mapping[str, str]) -> None:
    if differing := [apk for apk in paired_hashes(built, installed) if apk.built != apk.installed]:
        lines = [
            f"{plain(apk.name)}\n  built     {_shown(apk.built)}\n  installed {_shown(apk.installed)}"
            for apk in differing[:10]
        ]
        raise CommandError(
            EvidenceCode.BUILD_MISMATCH,
            "\n".join(["The device has another build than the one given.", *lines]),
            f"Run `agentweb app uninstall {package}`, which deletes its data, then try again.",
            built_hash=build_hash(built),
            installed_hash=build_hash(installed) if installed else None,
            apks=[apk.model_dump() for apk in differing],
        )


def pid_list(pids: set[int]) -> str:
    return ", ".join(map(str, sorted(pids)))


def _shown(digest: str | None) -> str:
    return f"sha256:{digest}" if digest else "none"
