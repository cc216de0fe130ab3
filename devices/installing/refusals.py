"""What the package manager's refusals mean, and what to do about each."""

from agentweb.core.errors import CommandError
from agentweb.core.schema import quoted
from devices.adb.codes import what_it_said
from devices.installing.codes import InstallCode
from devices.parsers.packages import parse_failure

_UNINSTALL = "`agentweb app uninstall {package}`, which deletes the app's data"
_SIGN = "Install a signed build, such as a debug one, or sign it with apksigner."
_CONFLICT = "Change the name in this build, or uninstall the other app."
_REFUSALS = {
    "ALREADY_EXISTS": ("it is installed already", "Leave out --no-replace to update it."),
    "UPDATE_INCOMPATIBLE": (
        "the installed app is signed with another key",
        f"Sign it with the same key, or first run {_UNINSTALL}.",
    ),
    "SHARED_USER_INCOMPATIBLE": (
        "it shares a user with an app that is signed with another key",
        "Sign it with that key, or drop its sharedUserId.",
    ),
    "VERSION_DOWNGRADE": (
        "a newer version is installed",
        f"Add --allow-downgrade, which works over a debuggable build. Or first run {_UNINSTALL}.",
    ),
    "MISSING_SPLIT": (
        "the app is split into several APKs, and one that it needs was not given",
        "Name them all at once (`agentweb app install base.apk split_*.apk`), or give the .apks archive.",
    ),
    "INSUFFICIENT_STORAGE": (
        "the device's storage is full",
        "Free some, or give the emulator a larger disk.",
    ),
    "NO_MATCHING_ABIS": (
        "it has no native code for this device's processor",
        "Build it for an ABI in `adb shell getprop ro.product.cpu.abilist`.",
    ),
    "OLDER_SDK": ("it needs a newer Android", "Use a newer device, or lower minSdk."),
    "DEPRECATED_SDK_VERSION": ("it targets an Android that is too old", "Raise targetSdk to 24 or more."),
    "TEST_ONLY": ("it is marked test-only", "Build it with Gradle's assemble task, not with the Run button."),
    "USER_RESTRICTED": (
        "the device does not allow installs over USB, or its prompt was declined",
        'Turn on "Install via USB" in the developer options, and accept the prompt.',
    ),
    "ABORTED": ("the install was declined on the device", "Unlock the device, and accept its prompt."),
    "VERIFICATION_FAILURE": (
        "the device's verifier, such as Play Protect, rejected it",
        'Accept its prompt, or turn off "Verify apps over USB" in the developer options.',
    ),
    "DUPLICATE_PERMISSION": ("another app defines a permission of the same name", _CONFLICT),
    "CONFLICTING_PROVIDER": ("another app has a content provider of the same authority", _CONFLICT),
    "MISSING_SHARED_LIBRARY": (
        "it needs a library that the device lacks",
        'Use a device that has it, or mark its uses-library required="false".',
    ),
    "INVALID_APK": ("the device finds the APKs incomplete or damaged", "Build them again, and give all."),
    "NOT_APK": ("the device cannot read it as an APK", "Build or download it again."),
    "NO_CERTIFICATES": ("it is not signed, or was changed after signing", _SIGN),
    "INCONSISTENT_CERTIFICATES": ("its parts are signed with different keys", _SIGN),
    "MANIFEST_MALFORMED": (
        "its manifest is not valid",
        "Fix what the message names. Often android:exported is missing.",
    ),
}
_UNKNOWN = ("the device refused it", "The device's log, under the tag PackageManager, has the cause.")


def refusal(package: str, output: str) -> CommandError:
    reason, detail = parse_failure(output) or ("", "")
    why, remediation = _REFUSALS.get(reason.partition("FAILED_")[2], _UNKNOWN)
    said = " ".join(filter(None, [reason, detail and quoted(detail[:300])])) or what_it_said(output)
    return CommandError(
        InstallCode.INSTALL_FAILED,
        f"{package} was not installed: {why} ({said}).",
        remediation.format(package=package),
        package=package,
        reason=reason or None,
    )
