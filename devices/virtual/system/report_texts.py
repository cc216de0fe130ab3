"""The texts of ANR traces and tombstones."""

from datetime import datetime

from .processes import Process
from .properties import PROPERTIES

FINGERPRINT = PROPERTIES["ro.build.fingerprint"]
LIBC = "/apex/com.android.runtime/lib64/bionic/libc.so"
_BUILD_ID = "(BuildId: 5e1f0c7a9b3d4e6f8a0b1c2d3e4f5a6b)"
_LOOP = (
    "at android.os.Looper.loopOnce(Looper.java:205)",
    "at android.os.Looper.loop(Looper.java:294)",
    "at android.app.ActivityThread.main(ActivityThread.java:8177)",
)


def _now() -> str:
    return f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S.%f000%z}"


def _thread(heading: str, system_id: int, *frames: str) -> list[str]:
    facts = (
        'group="main" sCount=1 ucsCount=0 flags=1 obj=0x72f1a4b8 self=0xb400007a10c2e000',
        f"sysTid={system_id} nice=0 cgrp=top-app sched=0/0 handle=0x7c31a0f4f8",
        "held mutexes=",
    )
    return [heading, *(f"  | {fact}" for fact in facts), *(f"  {frame}" for frame in frames), ""]


def thread_dump(process: Process, *, stuck: bool) -> str:
    """A stuck app's main thread waits for a lock that a sleeping thread holds."""
    name, pid, lock = process.name, process.pid, "<0x0b41c7d2> (a java.lang.Object)"
    main = [f"at {name}.Store.save(Store.kt:41)", f"- waiting to lock {lock} held by thread 17"]
    idle = [
        f"native: #00 pc 00000000000aa1c8  {LIBC} (__epoll_pwait+8) {_BUILD_ID}",
        "at android.os.MessageQueue.nativePollOnce(Native method)",
    ]
    holder = ["at java.lang.Thread.sleep(Native method)", f"at {name}.Store.sync(Store.kt:77)"]
    lines = [
        f"----- pid {pid} at {_now()} -----",
        f"Cmd line: {name}",
        f"Build fingerprint: '{FINGERPRINT}'",
        "ABI: 'arm64'",
        "",
        "DALVIK THREADS (3):",
        *_thread('"Signal Catcher" daemon prio=10 tid=6 Runnable', pid + 6, "(no managed stack frames)"),
        *_thread(
            f'"main" prio=5 tid=1 {"Blocked" if stuck else "Native"}', pid, *(main if stuck else idle), *_LOOP
        ),
        *_thread('"store-sync" prio=5 tid=17 Sleeping', pid + 17, *holder, f"- locked {lock}"),
        f"----- end {pid} -----",
    ]
    return "\n" + "\n".join(lines) + "\n"


def tombstone(process: Process, abort_message: str) -> str:
    """Without the registers and memory of a real one."""
    pid, name = process.pid, process.name
    lines = [
        " ".join(["***"] * 16),
        f"Build fingerprint: '{FINGERPRINT}'",
        "Revision: '0'",
        "ABI: 'arm64'",
        f"Timestamp: {_now()}",
        f"Cmdline: {name}",
        f"pid: {pid}, tid: {pid}, name: {name[-15:]}  >>> {name} <<<",
        f"uid: {process.uid}",
        "signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------",
        f"Abort message: '{abort_message}'",
        "",
        "2 total frames",
        "backtrace:",
        f"      #00 pc 000000000005b6f4  {LIBC} (abort+164) {_BUILD_ID}",
        f"      #01 pc 0000000000012a40  /data/app/{name}/lib/arm64/libapp.so (check+88) {_BUILD_ID}",
    ]
    return "\n".join(lines) + "\n"
