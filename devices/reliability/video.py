"""Records the screen with `screenrecord`, which up to Android 13 ends after 180 seconds."""

import io
import struct
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from devices.adb.codes import what_it_said
from devices.adb.link import shell_line
from devices.control.device_files import STAGING, DeviceFiles
from devices.fleet.calls import DeviceCall
from devices.fleet.work import Running
from devices.reliability.programs import Program, scratch_path
from devices.reliability.recorders import failed, fetch

LONGEST_PART_S = 180
# It has to open its encoder and draw a frame, or stopping it leaves an unplayable file.
_GETS_GOING_S = 0.5
_REMEDY = "Wake the device, and check its free space. Some emulators and screen sizes have no encoder."


@dataclass(frozen=True)
class Video:
    remote_path: str
    seconds: float
    parts: int
    # The parts could not be joined, so the file is a tar archive of them.
    is_folder: bool
    # Why it ended before it was meant to.
    cut_short: str | None


@dataclass(frozen=True)
class _Part:
    path: str
    offset_s: float


class Camera:
    def __init__(self, call: DeviceCall, work: Running, bit_rate: int | None) -> None:
        self._call = call
        self._work = work
        self._options = ("--bit-rate", str(bit_rate)) if bit_rate else ()
        self._parts: list[_Part] = []
        self._began = 0.0

    def record(
        self,
        sink: IO[bytes],
        seconds: int,
        stop: threading.Event,
        on_rolling: Callable[[], None] = lambda: None,
    ) -> Video:
        """For that long, or until `stop` is set."""
        longest_s = seconds if seconds <= LONGEST_PART_S or self._has_no_limit() else LONGEST_PART_S
        self._began, cut_short = time.monotonic(), None
        for done_s in range(0, seconds, longest_s):
            if stop.is_set() or cut_short:
                break
            cut_short = self._record_part(min(longest_s, seconds - done_s), seconds, stop, on_rolling)
        recorded_s = round(time.monotonic() - self._began, 1)
        with ExitStack() as stack:
            whole = []
            for part in self._parts:
                file = sink if len(self._parts) == 1 else stack.enter_context(tempfile.TemporaryFile())
                if fetch(self._call, self._work, part.path, file) and is_whole_mp4(file):
                    whole.append((part, file))
                else:
                    cut_short = cut_short or "its file is missing or cut"
            if not whole:
                raise failed("video", cut_short or "it was stopped before it began", _REMEDY)
            is_folder = len(self._parts) > 1 and not self._join(whole, sink)
        return Video(self._parts[0].path, recorded_s, len(whole), is_folder, cut_short)

    def _has_no_limit(self) -> bool:
        return "remove the time limit" in self._call.shell("screenrecord --help").output

    def _record_part(
        self, seconds: int, total_s: int, stop: threading.Event, on_rolling: Callable[[], None]
    ) -> str | None:
        """Returns what went wrong."""
        path, started = scratch_path(STAGING, "mp4"), time.monotonic()
        self._parts.append(_Part(path, started - self._began))
        self._work.clean_up_with(shell_line("rm", "-f", *(part.path for part in self._parts)))
        words = ("screenrecord", "--time-limit", str(seconds), *self._options, path)
        program, is_interrupted, is_going = Program(self._call.phone.link, *words, path=path), False, False

        def watch(printed: str) -> None:
            nonlocal is_interrupted, is_going
            self._work.report("recording", (time.monotonic() - self._began) / total_s)
            if (
                not is_going
                and time.monotonic() - started > _GETS_GOING_S
                and "agentweb-ended" not in printed
            ):
                is_going = DeviceFiles(self._call).stat_if_there(path) is not None
                if is_going:
                    on_rolling()
            # Only once: a second signal ends it without finishing its file.
            if is_going and stop.is_set() and not is_interrupted:
                is_interrupted = True
                program.interrupt(self._call.deadline)

        result = program.run(self._call.deadline, watch)
        return f"screenrecord said {what_it_said(result.output)}" if result.status else None

    def _join(self, parts: list[tuple[_Part, IO[bytes]]], sink: IO[bytes]) -> bool:
        """Returns whether the result is one video. Otherwise it is an archive of the parts."""
        self._work.report("joining")
        try:
            _remux(parts, sink)
            return True
        except (ImportError, ValueError, OSError, IndexError):
            sink.seek(0)
            sink.truncate()
        with tarfile.open(fileobj=sink, mode="w") as archive:
            for number, (_, file) in enumerate(parts, start=1):
                member = tarfile.TarInfo(f"part-{number:02}.mp4")
                member.size, member.mtime = file.seek(0, io.SEEK_END), int(time.time())
                file.seek(0)
                archive.addfile(member, file)
        return False


def _remux(parts: list[tuple[_Part, IO[bytes]]], sink: IO[bytes]) -> None:
    """Each part keeps its place in time, so a moment of the video is that long after its start."""
    import av

    with av.open(sink, "w", format="mp4") as joined:
        output, first, ended_s = None, None, -1.0
        for part, file in parts:
            file.seek(0)
            with av.open(file, "r", format="mp4") as container:
                video = container.streams.video[0]
                if output is None:
                    output, first = joined.add_stream_from_template(video), video.codec_context.extradata
                if video.codec_context.extradata != first or not video.time_base:
                    raise ValueError("The parts differ in size, as after a rotation.")
                shift = round(max(part.offset_s if ended_s >= 0 else 0, ended_s + 0.001) / video.time_base)
                for packet in container.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, output
                        ended_s = float(packet.pts * video.time_base)
                        joined.mux(packet)


def is_whole_mp4(file: IO[bytes]) -> bool:
    """The index, `moov`, is written last, and a recorder that was killed leaves none."""
    size, at = file.seek(0, io.SEEK_END), 0
    kinds: set[bytes] = set()
    while at + 8 <= size and len(kinds) < 100:
        file.seek(at)
        header = file.read(16).ljust(16, b"\0")
        length, kind, long_length = struct.unpack(">I4sQ", header)
        length = long_length if length == 1 else length or size - at
        if length < 8:
            return False
        kinds.add(kind)
        at += length
    return at == size and {b"ftyp", b"moov", b"mdat"} <= kinds
