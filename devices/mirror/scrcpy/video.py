"""Runs scrcpy's server on the device, and reads its video."""

import secrets
import socket
import struct
import threading
import time
from contextlib import ExitStack, suppress

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.link import ServiceRefusedError, hang_up, read_exactly, shell_line
from devices.fleet.phone import Phone
from devices.mirror.display import DisplayReader, Geometry
from devices.mirror.scrcpy.control import Control
from devices.mirror.scrcpy.h264 import Format, read_format
from devices.mirror.scrcpy.release import Server
from devices.mirror.source import MAX_SIDE, Frame, Publish

# Not scrcpy's own name for it, so that the two can start side by side.
_JAR_PATH = "/data/local/tmp/agentweb-scrcpy.jar"
_OPTIONS = (
    "tunnel_forward=true",
    "audio=false",
    "log_level=warn",
    f"max_size={MAX_SIDE}",
    "max_fps=60",
    "video_bit_rate=4000000",
    # A viewer who joins or falls behind starts again from the last key frame.
    "video_codec_options=i-frame-interval=1",
    # Watching changes nothing on the device, and reads nothing but its screen.
    "power_on=false",
    "clipboard_autosync=false",
)
_START_S = 10.0
_TURN_S = 2.0
_DEVICE_NAME_BYTES = 64
_PACKET_HEADER = struct.Struct(">QI")
_IS_CONFIG, _IS_KEY = 1 << 63, 1 << 62
_LARGEST_PACKET = 4 << 20


class VideoSource:
    def __init__(self, phone: Phone, server: Server, display: DisplayReader, publish: Publish) -> None:
        self.control: Control | None = None
        self._phone = phone
        self._server = server
        self._display = display
        self._publish = publish
        self._starting = Deadline.after(_START_S)
        self._video: socket.socket | None = None
        self._stopped = False
        self._printed = ""
        self._has_exited = threading.Event()

    def run(self) -> None:
        with ExitStack() as cleanup:
            try:
                self._read_frames(*self._start(cleanup))
            except (OSError, ServiceRefusedError) as fault:
                if not self._stopped:
                    raise self._ended(fault) from None
            except ValueError as fault:
                raise _failed(f"Its video cannot be read: {fault}.") from None

    def stop(self) -> None:
        self._stopped = True
        self._starting.cancel()
        if self.control:
            self.control.close(server_is_alive=True)
        if self._video:
            hang_up(self._video)

    def request_key_frame(self) -> None:
        if self.control:
            self.control.reset_video()

    def _start(self, cleanup: ExitStack) -> tuple[socket.socket, Control]:
        link, deadline = self._phone.link, self._starting
        # The server deletes its jar as it starts.
        link.push(self._server.path.read_bytes(), _JAR_PATH, deadline)
        scid = f"{secrets.randbits(31):08x}"
        words = ("app_process", "/", "com.genymobile.scrcpy.Server", self._server.version, f"scid={scid}")
        launcher = link.follow(f"CLASSPATH={_JAR_PATH} {shell_line(*words, *_OPTIONS)}", deadline)
        cleanup.callback(hang_up, launcher)
        threading.Thread(target=self._read_output, args=[launcher], name="scrcpy-output", daemon=True).start()

        service = f"localabstract:scrcpy_{scid}"
        video = self._video = self._connect_when_ready(service)
        cleanup.callback(hang_up, video)
        # One byte comes at once, and the rest only when the control socket is connected too.
        read_exactly(video, 1)
        control = Control(link.open(service, deadline), link.serial)
        cleanup.callback(lambda: control.close(server_is_alive=not self._has_exited.is_set()))
        header = read_exactly(video, _DEVICE_NAME_BYTES + 12)
        if header[_DEVICE_NAME_BYTES:][:4] != b"h264":
            raise ValueError("it is not H.264")
        return video, control

    def _connect_when_ready(self, service: str) -> socket.socket:
        while True:
            try:
                return self._phone.link.open(service, self._starting)
            except ServiceRefusedError:
                if self._has_exited.wait(0.02):
                    raise

    def _read_frames(self, video: socket.socket, control: Control) -> None:
        config = b""
        current: tuple[Format, Geometry] | None = None
        while not self._stopped:
            flags, size = _PACKET_HEADER.unpack(read_exactly(video, _PACKET_HEADER.size))
            if size > _LARGEST_PACKET:
                raise ValueError("a packet is too large")
            data = read_exactly(video, size)
            # The encoder starts again, with a new configuration, whenever the display turns.
            if flags & _IS_CONFIG:
                config, video_format = data, read_format(data)
                geometry = self._geometry_for(video_format)
                current = (video_format, geometry) if geometry else None
                if geometry:
                    control.map(geometry, video_format.width, video_format.height)
            elif current:
                if self.control is None:
                    # A still screen sends nothing more.
                    video.settimeout(None)
                    self.control = control
                is_key = bool(flags & _IS_KEY)
                self._publish(Frame(current[0].codec, config + data if is_key else data, current[1], is_key))

    def _geometry_for(self, video_format: Format) -> Geometry | None:
        """None if the display has turned again since, in which case another configuration follows."""
        give_up_at = time.monotonic() + _TURN_S
        while not self._stopped and time.monotonic() < give_up_at:
            geometry = self._display.read().geometry
            if geometry.has_shape_of(video_format.width, video_format.height):
                return geometry
            time.sleep(0.1)
        return None

    def _read_output(self, launcher: socket.socket) -> None:
        with suppress(OSError):
            while chunk := launcher.recv(65536):
                self._printed = (self._printed + chunk.decode(errors="replace"))[-4000:]
                # The server goes on after this, and every touch would be lost in silence.
                if "INJECT_EVENTS" in self._printed and self._video:
                    hang_up(self._video)
        self._has_exited.set()

    def _ended(self, fault: Exception) -> CommandError:
        self._has_exited.wait(0.3)
        if "INJECT_EVENTS" in self._printed:
            return _failed(
                'Android refuses its input. On Xiaomi, turn on "USB debugging (Security settings)".'
            )
        lines = [line.strip() for line in self._printed.splitlines() if line.strip()]
        if said := next((line for line in lines if "ERROR" in line), lines[0] if lines else ""):
            return _failed(f"Its server said: {said.removeprefix('[server] ')[:200].rstrip('.')}.")
        return _failed("It sent no picture." if isinstance(fault, TimeoutError) else "Its server stopped.")


def _failed(message: str) -> CommandError:
    return CommandError(Code.CAPTURE_BLOCKED, message, "The mirror falls back to JPEG.")
