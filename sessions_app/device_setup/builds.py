"""What shows that a device runs a given build: the same bytes, and no process from before them."""

from collections.abc import Mapping

from agentweb.core.errors import CommandError
from agentweb.core.wording import printable
from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.control.packages import survivors_of
from devices.fleet.calls import DeviceCall
from traces.evidence.chain import ApkHashes, build_hash
from traces.evidence.codes import EvidenceCode


def stop_processes(call: DeviceCall, package: str, old: set[int]) -> None:
    result = call.send_shell(shell_line("am", "force-stop", package))
    if not (survivors := survivors_of(call, package, old)):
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
            f"{printable(apk.name)}\n  built     {_shown(apk.built)}\n  installed {_shown(apk.installed)}"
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
