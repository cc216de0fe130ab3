"""Memory, frames, exits and reports of failures, against real devices' output."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.parsers.background import parse_jobs
from devices.parsers.dropbox import parse_dropbox
from devices.parsers.exits import parse_exit_info
from devices.parsers.frames import parse_gfxinfo
from devices.parsers.logcat import parse_line
from devices.parsers.memory import parse_meminfo
from devices.parsers.reports import parse_java_trace, parse_report
from tests.support import needs


def captured(name):
    return (needs.captures() / "shell" / f"{name}.txt").read_bytes().decode(errors="replace")


def logged(name, tag):
    entries = filter(None, map(parse_line, captured(f"logcat/{name}").split("\n")))
    return "".join(f"{entry.message}\n" for entry in entries if entry.tag == tag)


@pytest.mark.parametrize(
    ("name", "pid", "figures", "swap_column", "views"),
    [
        ("app-swap-column", 15628, (110046, 248008, 0, 10721, 3577, 12352, 10680, 1420), "swap_dirty", 6),
        (
            "settings-with-databases",
            3563,
            (76407, 177424, 2231, 22231, 11663, 13888, 22176, 20272),
            "swappss_dirty",
            486,
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_memory(name, pid, figures, swap_column, views, line_end):
    [memory] = parse_meminfo(captured(f"dumpsys-meminfo/{name}").replace("\r", "").replace("\n", line_end))

    assert (memory.pid, tuple(vars(memory.summary).values())[:8]) == (pid, figures)
    assert (memory.table["TOTAL"][swap_column], len(memory.table)) == (figures[2], 16)
    assert "heap_size" not in memory.table["Stack"]
    assert (memory.objects["views"], len(memory.objects)) == (views, 12)


def test_memory_that_is_missing_is_not_zero():
    [memory] = parse_meminfo(captured("dumpsys-meminfo/header-only"))

    assert (memory.pid, memory.summary, memory.table, memory.objects) == (13418, None, None, None)


def test_memory_cut_anywhere_gives_the_true_figure_or_none():
    text = captured("dumpsys-meminfo/settings-with-databases")
    whole = vars(parse_meminfo(text)[0].summary)
    summaries = [m.summary for end in range(len(text)) for m in parse_meminfo(text[:end]) if m.summary]

    assert summaries
    assert all(value in (None, whole[name]) for each in summaries for name, value in vars(each).items())


def test_frames():
    [graphics] = parse_gfxinfo(captured("dumpsys-gfxinfo/summary-janky"))
    summary = graphics.summary

    assert (summary.total_frames, summary.janky_frames, summary.janky_percent) == (38, 37, "97.37%")
    assert summary.percentiles == {"p50_ms": 65, "p90_ms": 400, "p95_ms": 950, "p99_ms": 1800}
    assert (summary.causes["slow_ui_thread"], len(summary.causes), graphics.framestats) == (36, 6, None)


def test_frame_times():
    text = captured("dumpsys-gfxinfo/framestats-compose")
    [graphics] = parse_gfxinfo(text)
    stats, rows = graphics.framestats, [line.split(",") for line in text.split("\n") if line.startswith("0,")]

    assert (graphics.summary.total_frames, graphics.summary.janky_ratio) == (516, 0.219)
    assert [frame.duration_ms for frame in stats.frames] == [
        round((int(r[16]) - int(r[2])) / 1e6, 2) for r in rows
    ]
    assert (stats.count, stats.missed_deadline, stats.frames[0].slowest_stage) == (120, 10, "animation")


def test_an_app_that_has_not_drawn_has_no_jank_and_no_percentiles():
    text = "** Graphics info for pid 7 [a.b] **\nTotal frames rendered: 0\n"
    text += "Janky frames: 0 (0.00%)\n50th percentile: 4950ms\n"
    summary = parse_gfxinfo(text)[0].summary

    assert (summary.total_frames, summary.janky_ratio, summary.percentiles) == (0, None, None)


def test_exits():
    exits = parse_exit_info(captured("dumpsys-activity-exit-info/sixteen-mixed-reasons"))
    [isolated] = parse_exit_info(captured("dumpsys-activity-exit-info/webview-isolated-process"))

    assert "".join(each.reason[0] for each in exits) == "slslsssssouoppps"
    assert (exits[0].pid, exits[0].status, exits[0].pss_kb, exits[0].rss_kb) == (25445, 9, None, 3250586)
    assert (exits[9].subreason, exits[9].description) == ("memory_pressure", "screen-on memory reclaim")
    assert (isolated.process[-26:], isolated.pss_kb) == ("SandboxedProcessService0:0", 79 * 1024)
    assert parse_exit_info("Bad activity command, or no activities match: exit-info") is None


def test_an_anr_names_the_thread_that_holds_the_main_one_up():
    report = parse_report(captured("anr-trace/thread-dump-api33"))

    assert (report.kind, report.process, report.pid) == ("anr", "io.sentry.samples.android", 28941)
    assert [(t.name, t.state) for t in report.blocking_chain] == [
        ("main", "Blocked"),
        ("Thread-9", "Sleeping"),
    ]
    assert (report.is_deadlock, report.thread_count, len(report.stack)) == (False, 30, 10)
    assert report.stack[0].endswith("MainActivity$2.run(MainActivity.java:177)")


def test_a_deadlock_is_named_and_other_processes_are_left_out():
    def thread(name, tid, holder):
        return (
            f'"{name}" prio=5 tid={tid} Blocked\n  - waiting to lock <0x1> (a X) held by thread {holder}\n\n'
        )

    text = f"----- pid 5 at now -----\n{thread('main', 1, 2)}{thread('io', 2, 1)}----- end 5 -----\n"
    report = parse_report(f"{text}----- pid 6 at now -----\n{thread('main', 1, 3)}")

    assert (report.pid, report.is_deadlock, report.thread_count) == (5, True, 2)


def test_tombstones():
    aborted, faulted = (
        parse_report(captured(f"tombstone/{name}-arm32-android8")) for name in ("sigabrt", "sigsegv")
    )

    assert (aborted.package, aborted.thread, aborted.signal) == (
        "com.android.chrome",
        "CodecLooper",
        "SIGABRT",
    )
    assert aborted.abort_message == "HidlSupport.cpp:73] Failed to clone native_handle in hidl_handle."
    assert (aborted.fault_address, len(aborted.stack), aborted.thread_count) == (None, 21, 90)
    assert (faulted.pid, faulted.signal_code, faulted.fault_address) == (4330, "SEGV_MAPERR", "0x0")
    assert (faulted.probable_cause, len(faulted.stack)) == ("null pointer dereference", 1)


def test_reports_as_the_log_has_them():
    native = parse_report(logged("threadtime-native-crash", "DEBUG"))
    first = logged("threadtime-fatal-exception-compose-app", "AndroidRuntime").split(
        "FATAL EXCEPTION: main\n"
    )[1]
    java = parse_java_trace(first.partition("\n")[2])

    assert (native.process, native.package, native.fault_address) == (
        "/vendor/bin/mm-qcamera-daemon",
        None,
        "0x24",
    )
    assert native.stack[0].endswith("(isp_handler_control_streamon+1376)")
    assert java.summary == "java.lang.IllegalStateException: Error: Placement happened before lookahead."
    assert java.stack[0].endswith("throwIllegalStateException(InlineClassHelper.kt:26)")


def test_a_java_trace_keeps_its_causes_apart_from_what_was_suppressed():
    trace = "A: one\ntwo\n\tat a()\n\tSuppressed: S\n\t\tat s()\n\tCaused by: T\n"
    trace += "Caused by: B\n\tat b()\n\t... 3 more\n"
    report = parse_report(f"Process: a.b:c\nPID: 4\n\n{trace}", "java")

    assert (report.package, report.pid, report.summary, report.stack) == ("a.b", 4, "A: one\ntwo", ["at a()"])
    assert [(cause.exception, cause.stack) for cause in report.causes] == [("B", ["at b()"])]


def test_jobs_of_other_apps_and_other_sections_are_left_out():
    def job(name, service):
        return f"  JOB {name}: 1a2b {service}\n    Ready: true (job=true)\n"

    jobs = job("#u0a1/7", "a.b/.S") + job("#u0a2/8", "a.bc/.S") + job("work:u0a1/9", "#W#@work@a.b/x.S")
    found = parse_jobs(f"Registered 3 jobs:\n{jobs}Pending queue:\n{job('#u0a1/7', 'a.b/.S')}", "a.b")

    assert [(each.id, each.ready, each.unsatisfied) for each in found] == [(7, True, None), (9, True, None)]


PIECES = [
    *("** MEMINFO in pid 1 [a] **\n", "** Graphics info for pid 1 [a] **\n", " ------ \n", " App Summary\n"),
    *("TOTAL PSS: ", "Total frames rendered: ", "---PROFILEDATA---\n", "Flags,", "PROCESS EXIT INFO\n"),
    *(" ApplicationExitInfo #1:\n", "timestamp=1 1 pid=1 process=a reason=", " description=", " rss="),
    *("----- pid 1 at x -----\n", '"main" prio=5 tid=1 Blocked\n', "- waiting to lock x held by thread 1\n"),
    *("pid: 1, tid: 1, name: a  >>> a <<<\n", "Drop box contents:", "=" * 40, "2020-01-01 00:00:00 t (text)"),
    *(
        "Registered 1 jobs:\n",
        "  JOB #1/2: a a.b/c\n",
        "Caused by: ",
        "\tat ",
        "\n",
        "\r",
        " ",
        "1",
        "9" * 30,
        "٣",
    ),
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_no_text_breaks_a_parser(text):
    reports = [parse_report(text, kind) for kind in (None, "java", "native", "anr")]

    assert all(len(report.stack) <= 64 for report in reports if report)
    assert len(parse_meminfo(text)) <= text.count("MEMINFO")
    assert len(parse_gfxinfo(text)) <= text.count("Graphics")
    assert all(
        found is None or isinstance(found, list) for found in (parse_exit_info(text), parse_dropbox(text))
    )
    assert all("a.b" in job.text for job in parse_jobs(text, "a.b") or ())
