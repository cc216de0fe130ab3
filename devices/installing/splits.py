"""Which of an archive's APKs a device needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentweb.core.errors import CommandError
from devices.installing.codes import InstallCode

_ABIS = ("armeabi", "armeabi_v7a", "arm64_v8a", "x86", "x86_64", "mips", "mips64", "riscv64")
_DENSITIES = {
    "ldpi": 120,
    "mdpi": 160,
    "tvdpi": 213,
    "hdpi": 240,
    "xhdpi": 320,
    "xxhdpi": 480,
    "xxxhdpi": 640,
}

# Paths of field numbers through the messages of bundletool's toc.pb.
_VARIANTS, _INSTALL_TIME = 1, 1
_MIN_SDK, _NEEDS_SDK_RUNTIME, _VARIANT_NUMBER, _MODULES = (1, 1, 1, 1, 1), (1, 6, 1), (3,), 2
_ON_DEMAND, _DELIVERY, _APKS = (1, 2), (1, 6), 2
_PATH, _AS_SPLIT, _AS_STANDALONE = 2, 3, 4
_ASSET_PACKS, _ASSET_DELIVERY = 3, (1, 4)


@dataclass(frozen=True)
class DeviceSpec:
    sdk: int
    # The preferred one first.
    abis: tuple[str, ...]
    density: int


def fitting_splits(splits: Sequence[str], device: DeviceSpec) -> set[str]:
    """For each module the best ABI and density, and all else, so that any language can be tested."""
    wanted = set(splits)
    for module in {split.rpartition("config.")[0] for split in splits if "config." in split}:
        abis = [abi for abi in _ABIS if f"{module}config.{abi}" in wanted]
        densities = [name for name in _DENSITIES if f"{module}config.{name}" in wanted]
        usable = [abi for abi in (name.replace("-", "_") for name in device.abis) if abi in abis]
        if abis and not usable:
            raise CommandError(
                InstallCode.INSTALL_FAILED,
                f"The app has code for {', '.join(abis)}, and the device runs {', '.join(device.abis)}.",
                "Build it for one of the device's ABIs.",
                reason="INSTALL_FAILED_NO_MATCHING_ABIS",
            )
        sharp_enough = [name for name in densities if _DENSITIES[name] >= device.density]
        best = usable[:1] + (sharp_enough[:1] or densities[-1:])
        wanted -= {f"{module}config.{name}" for name in abis + densities if name not in best}
    return wanted


def variant_paths(toc: bytes, device: DeviceSpec) -> list[str]:
    """The install-time APKs of the newest variant that the device can run."""
    usable = [
        (_number(variant, *_VARIANT_NUMBER), paths)
        for variant in _messages(toc, _VARIANTS)
        if _number(variant, *_MIN_SDK) <= device.sdk and not _number(variant, *_NEEDS_SDK_RUNTIME)
        if (paths := list(_install_time_paths(variant)))
    ]
    assets = [
        path.decode()
        for pack in _messages(toc, _ASSET_PACKS)
        if _number(pack, *_ASSET_DELIVERY) == _INSTALL_TIME
        for path in _messages(pack, _APKS, _PATH)
    ]
    return max(usable)[1] + assets if usable else []


def _install_time_paths(variant: bytes) -> Iterator[str]:
    for module in _messages(variant, _MODULES):
        if not _number(module, *_ON_DEMAND) and _number(module, *_DELIVERY) <= _INSTALL_TIME:
            for apk in _messages(module, _APKS):
                if _messages(apk, _AS_SPLIT) or _messages(apk, _AS_STANDALONE):
                    yield from (path.decode() for path in _messages(apk, _PATH))


def _messages(message: bytes, *path: int) -> list[bytes]:
    return [value for value in _values(message, path) if isinstance(value, bytes)]


def _number(message: bytes, *path: int) -> int:
    return next((value for value in _values(message, path) if isinstance(value, int)), 0)


def _values(message: bytes, path: tuple[int, ...]) -> Iterator[int | bytes]:
    """Protocol Buffers' wire format. Raises IndexError or KeyError for what is not that."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        value: int | bytes
        if key & 7 == 0:
            value, at = _varint(message, at)
        else:
            size, at = _varint(message, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = message[at : at + size], at + size
        if key >> 3 == path[0] and len(path) == 1:
            yield value
        elif key >> 3 == path[0] and isinstance(value, bytes):
            yield from _values(value, path[1:])


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise IndexError("A number is too long")
