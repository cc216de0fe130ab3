"""The server process: its options, its abstract socket and its lifetime."""

import contextlib
import io
import re
import threading
import zipfile
from collections.abc import Callable
from queue import Empty, SimpleQueue

from ..adbd.transport import Stream
from ..pipes import Hangup
from ..system.android import Android
from ..system.processes import SHELL_UID
from ..system.properties import PROPERTIES
from .control import Controller
from .video import Encoder, VideoOptions

SERVER_CLASS = "com.genymobile.scrcpy.Server"
PROCESS_NAME = "app_process"
DEVICE_NAME_BYTES = 64
# An option that changes the stream is refused, unless it has the one value that is simulated.
_REQUIRED = {"tunnel_forward": ("false", "true"), "audio": ("true", "false")}
_FIXED = {
    "video": "true",
    "video_codec": "h264",
    "video_source": "display",
    "display_id": "0",
    "send_device_meta": "true",
    "send_frame_meta": "true",
    "send_dummy_byte": "true",
    "send_codec_meta": "true",
    "raw_stream": "false",
    "show_touches": "false",
    "stay_awake": "false",
    "power_off_on_close": "false",
}
_SIMULATED = {
    *("scid", "log_level", "control", "cleanup", "power_on", "clipboard_autosync"),
    *("max_size", "max_fps", "video_bit_rate", "video_codec_options"),
}


class Unsimulated(Exception):
    """Something that the real server can do."""


class Fatal(Exception):
    """Ends the server, as an uncaught Java exception does."""


def version_in(jar: bytes) -> str | None:
    with contextlib.suppress(zipfile.BadZipFile, KeyError):
        dex = zipfile.ZipFile(io.BytesIO(jar)).read("classes.dex")
        if found := re.search(rb"The server version \((.+?)\) does not match", dex):
            return found[1].decode()
    return None


def parse_options(version: str, arguments: list[str]) -> dict[str, str]:
    if not arguments:
        raise Fatal("java.lang.IllegalArgumentException: Missing client version")
    if arguments[0] != version:
        raise Fatal(
            f"java.lang.IllegalArgumentException: The server version ({version}) "
            f"does not match the client ({arguments[0]})"
        )
    if not re.fullmatch(r"3\.3\.[1-9]", version):
        raise Unsimulated(f"scrcpy {version}")
    if malformed := [pair for pair in arguments[1:] if "=" not in pair]:
        raise Fatal(f'java.lang.IllegalArgumentException: Invalid key=value pair: "{malformed[0]}"')
    options = dict(pair.split("=", 1) for pair in arguments[1:])
    for name, (default, simulated) in _REQUIRED.items():
        if options.pop(name, default) != simulated:
            raise Unsimulated(f"{name}={default}")
    for name, value in options.items():
        if name not in _SIMULATED and _FIXED.get(name) != value:
            raise Unsimulated(f"{name}={value}")
    return options


class ScrcpyServer:
    def __init__(self, android: Android, options: dict[str, str], log: Callable[[str], None]) -> None:
        self.stopped = threading.Event()
        self._android = android
        self._options = options
        self._log = log
        self._accepted: SimpleQueue[Stream] = SimpleQueue()
        self._streams: list[Stream] = []
        try:
            scid = int(options.get("scid", "-1"), 16)
            self._encoder = Encoder(android, VideoOptions.of(options))
        except ValueError as error:
            raise Fatal(f"java.lang.NumberFormatException: {error}") from None
        if not -1 <= scid < 1 << 31:
            raise Fatal(f"java.lang.NumberFormatException: {options['scid']}")
        self._socket_name = "scrcpy" if scid == -1 else f"scrcpy_{scid:08x}"

    def stop(self) -> None:
        self.stopped.set()
        self._encoder.stop()
        for stream in self._streams:
            stream.close()

    def run(self, arguments: str) -> None:
        process = self._android.processes.spawn(PROCESS_NAME, SHELL_UID, arguments, self.stop)
        try:
            with contextlib.suppress(Hangup):
                self._stream(*self._accept_all())
        finally:
            self.stop()
            self._android.processes.remove(process)

    def _accept_all(self) -> tuple[Stream, Stream | None]:
        sockets = self._android.abstract_sockets
        if self._socket_name in sockets:
            raise Fatal("java.io.IOException: Address already in use")
        sockets[self._socket_name] = self._hold
        try:
            video = self._accept()
            video.send(b"\0")
            return video, self._accept() if self._is_on("control") else None
        finally:
            del sockets[self._socket_name]

    def _hold(self, stream: Stream) -> None:
        self._streams.append(stream)
        stream.on_close(self.stop)
        self._accepted.put(stream)
        self.stopped.wait()

    def _accept(self) -> Stream:
        while not self.stopped.is_set():
            with contextlib.suppress(Empty):
                return self._accepted.get(timeout=0.1)
        raise Hangup

    def _stream(self, video: Stream, control: Stream | None) -> None:
        android = self._android
        video.send(PROPERTIES["ro.product.model"].encode().ljust(DEVICE_NAME_BYTES, b"\0"))
        if control:
            if self._is_on("power_on"):
                with android.changing():
                    android.screen_on = True
            controller = Controller(android, control, self._encoder, self._log)
            threading.Thread(target=controller.run, name="virtual-scrcpy-control", daemon=True).start()
        if android.faults.no_video_encoder:
            raise Fatal("java.lang.IllegalArgumentException: Could not create default video encoder for h264")
        try:
            self._encoder.run(video.send)
        except ImportError:
            raise Fatal("This virtual phone has no H.264 encoder without agentweb's h264 extra") from None

    def _is_on(self, option: str) -> bool:
        return self._options.get(option, "true").lower() == "true"
