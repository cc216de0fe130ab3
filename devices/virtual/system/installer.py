"""Installing, clearing and removing packages."""

from collections.abc import Sequence
from dataclasses import replace

from .android import Android
from .apk import read_manifest
from .packages import Package


class InstallError(Exception):
    """Its text is what `pm` prints between the brackets of `Failure [...]`."""


def install(
    android: Android, apks: Sequence[bytes], grant: bool = False, allow_downgrade: bool = False
) -> None:
    try:
        manifests = [read_manifest(apk) for apk in apks]
    except ValueError:
        raise InstallError("INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk") from None
    bases = [manifest for manifest in manifests if not manifest.split]
    if len(bases) != 1 or len({manifest.package for manifest in manifests}) != 1:
        raise InstallError("INSTALL_FAILED_INVALID_APK: Full install must include a base package")
    base = bases[0]
    if base.needs_splits and len(manifests) == 1:
        raise InstallError(f"INSTALL_FAILED_MISSING_SPLIT: Missing split for {base.package}")

    with android.changing():
        old = android.packages.get(base.package)
        if old and old.system:
            raise InstallError(
                f"INSTALL_FAILED_UPDATE_INCOMPATIBLE: Existing package {base.package} signatures do not "
                "match newer version; ignoring!"
            )
        if old and base.version_code < old.version_code and not allow_downgrade:
            raise InstallError(
                "INSTALL_FAILED_VERSION_DOWNGRADE: Downgrade detected: Update version code "
                f"{base.version_code} is older than current {old.version_code}"
            )
        if android.faults.silent_install_failure:
            return
        # The phone runs no APK's code: only a package that it came with has screens.
        uid = 1 + max(package.uid for package in android.packages.values())
        template = (
            old or android.uninstalled.pop(base.package, None) or Package(base.package, base.package, uid)
        )
        if old:
            _remove_code(android, old)
        names = (f"split_{manifest.split}.apk" if manifest.split else "base.apk" for manifest in manifests)
        android.add_package(
            replace(
                template,
                version_code=base.version_code,
                version_name=base.version_name,
                apks=dict(sorted(zip(names, apks, strict=True))),
                permissions={name: granted or grant for name, granted in template.permissions.items()},
            )
        )


def clear_data(android: Android, package: Package) -> None:
    with android.changing():
        android.activities.kill(package.name)
        package.data = None
        package.permissions = dict.fromkeys(package.permissions, False)


def uninstall(android: Android, package: Package, keep_data: bool) -> None:
    with android.changing():
        if not keep_data:
            clear_data(android, package)
        _remove_code(android, package)
        android.uninstalled[package.name] = android.packages.pop(package.name)


def _remove_code(android: Android, package: Package) -> None:
    android.activities.kill(package.name)
    android.files.discard(package.directory.rpartition("/")[0])
