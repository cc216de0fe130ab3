"""Files on the device. They travel beside the lane, so a large one holds up no tap."""

import posixpath
import tarfile
from collections.abc import Callable
from typing import Annotated, TypeVar

from agentweb.core.errors import CommandError
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.local_files import safe_members, unsafe_archive
from agentweb.core.schema import Flags, Positional, quoted, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import printable
from devices.adb.codes import DeviceCode
from devices.adb.privileges import app_access, find_root
from devices.control import media, packages
from devices.control.device_files import DeviceFiles, Pulled, device_path
from devices.fleet.calls import DeviceCall
from sessions_app.device_setup.commands.installing import AppInput
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TransferInput
from traces.store import files
from traces.store.downloads import save_copy
from traces.store.uploads import Uploaded, local_path, open_upload

Result = TypeVar("Result")
LocalSource = Annotated[str, Positional(), Upload(folders=True)]
LocalTarget = Annotated[str | None, Flags("--local"), SaveAs(always=True)]


def app_home(package: str) -> str:
    return f"/data/data/{package}"


def reading(call: DeviceCall, package: str | None, read: Callable[[DeviceFiles], Result]) -> Result:
    """With an app's rights or, without one, the shell's, and root's only where those do not reach."""
    if package is not None:
        packages.require_installed(call, package)
        return read(DeviceFiles(call, app_access(call.phone.link, call.deadline, package)))
    try:
        return read(DeviceFiles(call))
    except CommandError as fault:
        root = find_root(call.phone.link, call.deadline) if fault.code is DeviceCode.PERMISSION else None
        if root is None:
            raise
    return read(DeviceFiles(call, root))


def _some(paths: list[str]) -> str:
    return ", ".join(map(quoted, paths[:3])) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


class PushInput(TransferInput):
    local_path: LocalSource
    """The file or folder."""
    remote_path: Annotated[str | None, Flags("--remote")] = None
    """Its path on the device, or a folder to put it in. Without it, /sdcard/Download/."""


class AppPushInput(TransferInput, AppInput):
    local_path: LocalSource
    """The file or folder."""
    remote_path: Annotated[str | None, Flags("--remote")] = None
    """Its path from the app's data folder, or a folder to put it in. Without it, files/."""


class Copied(OnDevice):
    package: str | None = when_present("The app whose files these are.")
    remote: str
    size_bytes: int
    count: int
    """How many files."""
    elapsed_ms: float


class Pushed(Copied):
    path: str

    def lines(self) -> list[str]:
        what = f"{self.count} files, " if self.count != 1 else ""
        return [f"✓ Done ({self.elapsed_ms:.0f} ms): {what}{self.size_bytes} bytes -> {printable(self.path)}"]


def _push(
    call: SessionCall, device: DeviceFiles, upload: Uploaded, given: str, base: str, owner: int | None
) -> Pushed:
    path = device_path(given, base)
    there = device.stat_if_there(path)
    if given.endswith("/") or (there and there.kind == "dir"):
        path = device_path(f"{path}/{upload.name}")
    # Only what lies in the app's own folder is the app's.
    owner = owner if f"{path}/".replace("/data/user/0/", "/data/data/", 1).startswith(f"{base}/") else None
    sizes, skipped = [], []
    if not upload.is_folder:
        sizes.append(device.push(upload.file, path, owner))
    else:
        try:
            with tarfile.open(fileobj=upload.file, mode="r:") as tar:
                members = safe_members(tar)
                device.make_folder(path, owner)
                for member in members:
                    target = device_path(member.name, path)
                    if member.isdir():
                        device.make_folder(target, owner)
                    elif (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
                        sizes.append(device.push(content, target, owner))
                    else:
                        skipped.append(member.name)
        except (tarfile.TarError, KeyError) as fault:
            raise unsafe_archive(f"its archive is damaged ({fault})") from None
    return Pushed(
        serial=call.phone.serial,
        remote=path,
        path=path,
        size_bytes=sum(sizes),
        count=len(sizes),
        elapsed_ms=call.elapsed_ms(),
        warning=f"Links and special files were left out: {_some(skipped)}." if skipped else None,
    )


@command("file push", "/files/push", where=Where.WORKER, changes_device=True)
def push(call: SessionCall, args: PushInput) -> Pushed:
    """Copy a file or folder to the device."""
    with open_upload(call.caller, args.local_path, folders=True) as upload:
        return _push(call, DeviceFiles(call), upload, args.remote_path or "/sdcard/Download/", "", None)


class MediaInput(TransferInput):
    local_path: Annotated[str, Positional(), Upload()]
    """A picture, a video or a sound."""


@command("file add-media", "/files/add_media", where=Where.WORKER, changes_device=True)
def add_media(call: SessionCall, args: MediaInput) -> Pushed:
    """Copy a file into the device's gallery, and confirm that pickers can offer it."""
    with open_upload(call.caller, args.local_path) as upload:
        pushed = _push(call, DeviceFiles(call), upload, media.folder_for(upload.name), "", None)
    media.scan(call, pushed.path)
    return pushed


@command("file app push", "/files/app_push", where=Where.WORKER, changes_device=True)
def app_push(call: SessionCall, args: AppPushInput) -> Pushed:
    """Copy a file or folder into an app's private data. It needs a debuggable app, or root."""
    with open_upload(call.caller, args.local_path, folders=True) as upload:
        uid = packages.require_described(call, args.package).uid
        device = DeviceFiles(call, app_access(call.phone.link, call.deadline, args.package))
        reply = _push(call, device, upload, args.remote_path or "files/", app_home(args.package), uid)
    reply.package = args.package
    return reply


class PullInput(TransferInput):
    remote_path: Annotated[str, Positional()]
    """The file or folder on the device."""
    local_path: LocalTarget = None
    """Where to save it, or a folder to save it in. Without it, the CLI saves to the working directory."""


class AppPullInput(TransferInput, AppInput):
    remote_path: Annotated[str, Positional()]
    """The file or folder, from the app's data folder."""
    local_path: LocalTarget = None
    """Where to save it, or a folder to save it in. Without it, the CLI saves to the working directory."""


class PulledFile(Copied):
    file: str
    """The stored copy, for `artifact get`. Of a folder, a tar archive."""
    file_name: str
    is_folder: bool
    path: str | None = when_present("For the local owner: where it is on the server's disk.")

    def lines(self) -> list[str]:
        return [f"✓ Done ({self.elapsed_ms:.0f} ms): {self.size_bytes} bytes -> {self.path or self.file}"]

    def headline(self) -> str:
        return f"pulled {quoted(self.remote)}, {self.size_bytes} bytes"


def _pull(call: DeviceCall, args: PullInput | AppPullInput, package: str | None) -> PulledFile:
    path = device_path(args.remote_path, app_home(package) if package else "")
    name = posixpath.basename(path) or "device"
    if args.local_path:
        local_path(call.caller, args.local_path)

    def store(device: DeviceFiles) -> tuple[Pulled, str]:
        with files.scratch() as content:
            pulled = device.pull(path, content)
            return pulled, files.put_stream(content, "tar" if pulled.is_folder else files.extension_for(name))

    pulled, file = reading(call, package, store)
    if args.local_path:
        saved: str | None = save_copy(call.caller, file, args.local_path, name, is_folder=pulled.is_folder)
    else:
        saved = files.path_for(call.caller, file)
    notes = {
        "Links and special files were left out": pulled.skipped,
        "These changed meanwhile": pulled.changing,
    }
    return PulledFile(
        serial=call.phone.serial,
        package=package,
        remote=args.remote_path,
        path=saved,
        file=file,
        file_name=name,
        is_folder=pulled.is_folder,
        size_bytes=pulled.size_bytes,
        count=pulled.count,
        elapsed_ms=call.elapsed_ms(),
        warning=" ".join(f"{note}: {_some(paths)}." for note, paths in notes.items() if paths) or None,
    )


@command("file pull", "/files/pull", where=Where.WORKER)
def pull(call: SessionCall, args: PullInput) -> PulledFile:
    """Copy a file or folder from the device."""
    return _pull(call, args, None)


@command("file app pull", "/files/app_pull", where=Where.WORKER)
def app_pull(call: SessionCall, args: AppPullInput) -> PulledFile:
    """Copy a file or folder out of an app's private data. It needs a debuggable app, or root."""
    return _pull(call, args, args.package)
