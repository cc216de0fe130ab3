"""Installing, clearing and removing packages."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from .android import Android
from .apk import Manifest, read_manifest
from .packages import Package
from .properties import PROPERTIES, SDK

RUNTIME_PERMISSIONS = frozenset(
    f"android.permission.{name}"
    for group in (
        "ACCESS_BACKGROUND_LOCATION ACCESS_COARSE_LOCATION ACCESS_FINE_LOCATION ACCESS_MEDIA_LOCATION",
        "ACTIVITY_RECOGNITION BLUETOOTH_ADVERTISE BLUETOOTH_CONNECT BLUETOOTH_SCAN BODY_SENSORS CALL_PHONE",
        "CAMERA GET_ACCOUNTS POST_NOTIFICATIONS READ_CALENDAR READ_CALL_LOG READ_CONTACTS READ_SMS",
        "READ_EXTERNAL_STORAGE READ_MEDIA_AUDIO READ_MEDIA_IMAGES READ_MEDIA_VIDEO READ_PHONE_STATE",
        "RECEIVE_MMS RECEIVE_SMS RECORD_AUDIO SEND_SMS WRITE_CALENDAR WRITE_CONTACTS WRITE_EXTERNAL_STORAGE",
    )
    for name in group.split()
)


class InstallError(Exception):
    """Its text is what `pm` prints between the brackets of `Failure [...]`."""


def install(android: Android, apks: Sequence[bytes], options: Collection[str]) -> None:
    """`options` are the letters of `pm install`."""
    try:
        manifests = [read_manifest(apk) for apk in apks]
    except ValueError:
        raise InstallError("INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk") from None
    base = _check_set(manifests, options)
    with android.changing():
        old = android.packages.get(base.package)
        if old:
            _check_update(old, base, options)
        if android.faults.silent_install_failure:
            return
        # The phone runs no APK's code: only a package that it came with has screens.
        uid = 1 + max(package.uid for package in [*android.packages.values(), *android.uninstalled.values()])
        template = (
            old or android.uninstalled.pop(base.package, None) or Package(base.package, base.package, uid)
        )
        if old:
            _remove_code(android, old)
        runtime = dict.fromkeys((name for name in base.permissions if name in RUNTIME_PERMISSIONS), False)
        names = (f"split_{manifest.split}.apk" if manifest.split else "base.apk" for manifest in manifests)
        android.add_package(
            replace(
                template,
                version_code=base.version_code,
                version_name=base.version_name,
                apks=dict(sorted(zip(names, apks, strict=True))),
                installs=template.installs + 1,
                debuggable=base.debuggable or (template.debuggable and bool(template.activities)),
                permissions={
                    name: on or "g" in options for name, on in (runtime | template.permissions).items()
                },
                install_permissions=tuple(name for name in base.permissions if name not in runtime),
            )
        )


def _check_set(manifests: list[Manifest], options: Collection[str]) -> Manifest:
    """Returns the base."""
    splits = [manifest.split for manifest in manifests]
    if twice := [split for split in splits if splits.count(split) > 1]:
        raise InstallError(
            f"INSTALL_FAILED_INVALID_APK: Split {twice[0] or 'null'} was defined multiple times"
        )
    if "" not in splits or len({manifest.package for manifest in manifests}) != 1:
        raise InstallError("INSTALL_FAILED_INVALID_APK: Full install must include a base package")
    base = manifests[splits.index("")]
    if base.needs_splits and len(manifests) == 1:
        raise InstallError(f"INSTALL_FAILED_MISSING_SPLIT: Missing split for {base.package}")
    if base.min_sdk > SDK:
        raise InstallError(
            f"INSTALL_FAILED_OLDER_SDK: Requires newer sdk version #{base.min_sdk} "
            f"(current version is #{SDK})"
        )
    if base.test_only and "t" not in options:
        raise InstallError(
            "INSTALL_FAILED_TEST_ONLY: Failed to install test-only apk. Did you forget to add -t?"
        )
    abis = {abi for manifest in manifests for abi in manifest.abis}
    if abis and PROPERTIES["ro.product.cpu.abi"] not in abis:
        raise InstallError("INSTALL_FAILED_NO_MATCHING_ABIS: Failed to extract native libraries, res=-113")
    return base


def _check_update(old: Package, base: Manifest, options: Collection[str]) -> None:
    if old.system:
        raise InstallError(
            f"INSTALL_FAILED_UPDATE_INCOMPATIBLE: Existing package {base.package} signatures do not "
            "match newer version; ignoring!"
        )
    # On a user build, -d counts only if the installed app is debuggable.
    if base.version_code < old.version_code and not ("d" in options and old.debuggable):
        raise InstallError(
            "INSTALL_FAILED_VERSION_DOWNGRADE: Downgrade detected: Update version code "
            f"{base.version_code} is older than current {old.version_code}"
        )


def clear_data(android: Android, package: Package) -> None:
    with android.changing():
        android.activities.kill(package.name)
        android.notices.cancel_all(package.name)
        package.data, package.locales = None, ()
        package.permissions = dict.fromkeys(package.permissions, False)
        android.files.discard(package.data_directory)
        android.make_data_directory(package)


def uninstall(android: Android, package: Package, keep_data: bool) -> None:
    with android.changing():
        if not keep_data:
            clear_data(android, package)
            android.files.discard(package.data_directory)
        _remove_code(android, package)
        android.uninstalled[package.name] = android.packages.pop(package.name)


def _remove_code(android: Android, package: Package) -> None:
    android.activities.kill(package.name)
    android.files.discard(package.directory.rpartition("/")[0])
