"""The programs that record for a while: perfetto, simpleperf, screenrecord and bugreportz.

Their files begin as real ones do. Only the video has real content.
"""

import io
import re
import struct
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from ...pipes import Hangup
from ...system.android import Android
from ...system.health import BUGREPORTS
from ...system.processes import ROOT_UID, SHELL_UID
from ...system.report_texts import FINGERPRINT, LIBC
from ..call import Call, Failure, Unsupported, command

_BUGREPORT_SECONDS = 0.5
_VIDEO_WIDTH = 216
_VIDEO_STEP_SECONDS = 0.2


@contextmanager
def _running(call: Call) -> Iterator[Callable[[float], bool]]:
    """Gives a wait that says whether a signal came. Losing the terminal is one, as adbd sends SIGHUP."""
    signalled, processes = threading.Event(), call.android.processes
    program, _, verb = call.name.partition(" ")
    process = processes.spawn(program, call.uid, " ".join([*verb.split(), *call.args]), signalled.set)
    call.stream.on_close(signalled.set)
    try:
        yield lambda seconds: signalled.wait(seconds * call.android.faults.recording_pace)
    finally:
        processes.remove(process)


def _create(call: Call, path: str, complaint: str) -> Callable[[bytes], None]:
    """Gives a way to write the file. If it has been deleted meanwhile, that leaves nothing behind."""
    try:
        call.files.write(path, b"", 0o600)
    except OSError as error:
        raise Failure(f"{complaint}: {error.strerror}") from None
    return lambda data: call.files.write(path, data, 0o600) if call.files.find(path) else None


@command("perfetto")
def perfetto(call: Call) -> None:
    options, categories = call.options("o:t:")
    if "o" not in options or not re.fullmatch(r"\d+s", options.get("t", "")):
        raise Unsupported("Only `perfetto -o FILE -t Ns CATEGORIES` is simulated")

    def log(message: str) -> str:
        return f"[{time.monotonic() % 1000:07.3f}]    perfetto_cmd.cc:1100 {message}"

    path = options["o"]
    if not path.startswith("/data/misc/perfetto-traces/"):
        raise Failure(
            log(f"Failed to open {path}. If you get permission denied in /data/misc/perfetto-traces, …")
        )
    write = _create(call, path, log(f"Failed to open {path}"))
    with _running(call) as wait:
        call.warn(log(f"Connected to the Perfetto traced service, TTL: {options['t']}"))
        call.stderr.flush()
        wait(int(options["t"][:-1]))
        # One TracePacket for each category, with nothing but a timestamp.
        write(
            trace := b"".join(
                b"\x0a\x02\x40" + bytes([number % 128]) for number in range(len(categories) + 1)
            )
        )
    call.warn(log(f"Wrote {len(trace)} bytes into {path}"))


@command("simpleperf record")
def record_samples(call: Call) -> None:
    options, _ = call.options("p:o:e:g", "app=", "duration=")
    android = call.android
    if "app" in options:
        package = android.packages.get(name := options["app"])
        if call.uid != ROOT_UID and not (package and package.debuggable):
            raise Failure(
                f"simpleperf E environment.cpp:837] Package {name} "
                f"doesn't exist or isn't debuggable/profileable."
            )
    elif not (process := android.processes.get(call.number(options.get("p", "0")))):
        raise Failure(f"simpleperf E environment.cpp:395] no process {options.get('p')}")
    elif call.uid != ROOT_UID:
        failed = f"failed to open perf event file for event_type {options.get('e', 'cpu-cycles')}"
        raise Failure(f"simpleperf E event_selection_set.cpp:739] {failed}: Permission denied")
    else:
        name = process.name
    write = _create(
        call, options.get("o", "perf.data"), "simpleperf E record_file_writer.cpp:57] failed to open"
    )
    with _running(call) as wait:
        wait(float(options.get("duration", "1e6")))
        write(b"PERFILE2" + struct.pack("<Q", 104) + bytes(88) + name.encode())
    call.warn("simpleperf I cmd_record.cpp:798] Samples recorded: 400. Samples lost: 0.")


@command("simpleperf report")
def report_samples(call: Call) -> None:
    options, _ = call.options("i:")
    data = b"".join(call.read_inputs([options.get("i", "perf.data")]))
    if not data.startswith(b"PERFILE2"):
        raise Failure(
            "simpleperf E record_file_reader.cpp:121] the file is not a valid profiling record file."
        )
    name = data[104:].decode(errors="replace")
    process = call.android.processes.named(name)
    call.print(
        "Arch: arm64", "Event: cpu-clock (type 1, config 0)", "Samples: 400", "Event count: 100000000", ""
    )
    rows = [("Overhead", "Command", "Pid", "Tid", "Shared Object", "Symbol")]
    for share, library, symbol in (
        ("61.25%", "/system/lib64/libhwui.so", "SkCanvas::drawRect"),
        ("38.75%", LIBC, "memcpy"),
    ):
        rows.append((share, name, *[str(process.pid if process else 0)] * 2, library, symbol))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    call.print(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


@command("screenrecord")
def screenrecord(call: Call) -> None:
    options, paths = call.options("", "time-limit=", "bit-rate=", "help")
    is_old = call.android.faults.old_screenrecord
    if "help" in options:
        limit = (
            "Default / maximum is 180."
            if is_old
            else "Default is 180. Set to 0\n    to remove the time limit."
        )
        call.warn(
            f"Usage: screenrecord [options] <filename>\n\nAndroid screenrecord v1.{3 if is_old else 4}."
        )
        call.warn(f"--time-limit TIME\n    Set the maximum recording time, in seconds.  {limit}")
        return
    seconds, rate = (
        call.number(options.get("time-limit", "180")),
        call.number(options.get("bit-rate", "20000000")),
    )
    if is_old and not 1 <= seconds <= 180:
        raise Failure(f"Time limit {seconds}s outside acceptable range [1,180]", 2)
    if not 100_000 <= rate <= 200_000_000:
        raise Failure(f"Bit rate {rate}bps outside acceptable range [100000,200000000]", 2)
    if len(paths) != 1:
        raise Failure("Must specify output file (see --help).", 2)
    write = _create(call, paths[0], f"Unable to open '{paths[0]}'")
    with _running(call) as wait:
        try:
            if call.android.faults.no_video_encoder:
                raise ImportError
            write(_film(call.android, seconds or 10**6, wait))
        except ImportError:
            raise Failure("ERROR: unable to create video/avc codec instance", 218) from None


def _film(android: Android, seconds: int, wait: Callable[[float], bool]) -> bytes:
    """As on a device, a still screen adds no frames. This video is far smaller than the display."""
    import av
    from PIL import Image

    began, pace, shown, stamp = time.monotonic(), android.faults.recording_pace, None, -1
    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", 1000, options={"preset": "ultrafast", "tune": "zerolatency"})
        width, height = android.frame().size
        stream.width, stream.height = _VIDEO_WIDTH, height * _VIDEO_WIDTH // width & ~1
        is_last = False
        while True:
            at = min(seconds, (time.monotonic() - began) / pace)
            if (frame := android.frame()) is not shown:
                shown, picture = frame, android.capture(_VIDEO_WIDTH / width, jpeg_quality=80)
                image = Image.open(io.BytesIO(picture)) if picture else Image.new("RGB", (2, 2))
                video_frame = av.VideoFrame.from_image(image)  # type: ignore[no-untyped-call]
                video_frame.pts = stamp = max(stamp + 1, int(at * 1000) if stamp >= 0 else 0)
                container.mux(stream.encode(video_frame))
            if is_last or at >= seconds:
                break
            is_last = wait(min(_VIDEO_STEP_SECONDS / pace, seconds - at))
        container.mux(stream.encode())
    return file.getvalue()


@command("bugreportz")
def bugreportz(call: Call) -> None:
    """The report is made by a service, which goes on when this program is gone."""
    options, _ = call.options("pv")
    android, health = call.android, call.android.health
    if "v" in options:
        call.warn("1.2")
        return
    with android.lock:
        if health.dumpstate:
            raise Failure("FAIL:Failed to connect to dumpstatez service: No such file or directory")
        stopped = health.dumpstate = threading.Event()
    stem = f"bugreport-virtual-UV1A.000000.001-{datetime.now():%Y-%m-%d-%H-%M-%S}"
    path, files, pace = f"{BUGREPORTS}/{stem}.zip", android.files, android.faults.recording_pace

    def tell(line: str) -> None:
        if "p" in options or line.startswith("OK"):
            with suppress(Hangup):
                call.print(line)
                call.stdout.flush()

    try:
        for suffix in (".zip", ".tmp"):
            files.place(f"{BUGREPORTS}/{stem}{suffix}", b"", SHELL_UID)
        tell(f"BEGIN:{path}")
        for step in range(1, 11):
            tell(f"PROGRESS:{step * 500}/5500")
            if stopped.wait(_BUGREPORT_SECONDS * pace / 10):
                return
        log = "".join(f"{entry.level} {entry.tag}: {entry.message}\n" for entry in android.log.after(0)[0])
        with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as report:
            report.writestr("version.txt", "2.0")
            report.writestr("main_entry.txt", f"{stem}.txt")
            report.writestr(
                f"{stem}.txt", f"Build fingerprint: '{FINGERPRINT}'\n------ SYSTEM LOG ------\n{log}"
            )
        files.discard(f"{BUGREPORTS}/{stem}.tmp")
        files.place(path, archive.getvalue(), SHELL_UID)
    finally:
        health.dumpstate = None
    tell(f"OK:{path}")


@command("setprop ctl.stop dumpstatez")
def stop_dumpstate(call: Call) -> None:
    if stopped := call.android.health.dumpstate:
        stopped.set()
