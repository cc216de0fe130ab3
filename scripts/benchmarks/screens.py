"""Measure the screen model: refusals, speed, and wrong taps by ref.

It exits 1 on a wrong tap. Times are CPU time, so that a busy machine does not inflate them.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from agentweb.core.errors import CommandError
from devices.parsers.windows import parse_windows
from devices.screen import Listing, Screen, aim, parse_target, read_screen, resolve
from tests.devices.screen import changing_app, changing_form, changing_pages, dumps


def milliseconds(work: Callable[[], object], repeats: int = 9) -> float:
    times = []
    for _ in range(repeats):
        started = time.thread_time()
        work()
        times.append((time.thread_time() - started) * 1000)
    return statistics.median(times)


def snapshot(dump: bytes) -> str:
    return Listing(read_screen(dump), 1).text()


def tap(screen: Screen, target: str, listing: Listing) -> None:
    with suppress(CommandError):
        if node := resolve(screen, parse_target(target), {1: listing}).node:
            aim(screen, node)


def tap_time(dump: bytes, live_dump: bytes, target: str = "^g1a1") -> float:
    """Each repeat has a newly read live screen, as a real tap does, so that no cache is warm for it."""
    listing = Listing(read_screen(dump), 1)
    live = [read_screen(live_dump) for _ in range(5)]
    return milliseconds(lambda: tap(live.pop(), target, listing), len(live))


def with_noise(dump: bytes) -> bytes:
    return dump.replace(b" bounds=", b' noise="1" bounds=')


def report_refusals(real: dict[str, bytes]) -> None:
    clickable = 0
    refused: Counter[tuple[str, str]] = Counter()
    for name, dump in real.items():
        screen = read_screen(dump)
        for node in (n for layer in screen.content for n in layer.nodes if n.clickable and n.visible):
            clickable += 1
            try:
                aim(screen, node)
            except CommandError as error:
                refused[error.context["reason"], name] += 1
    print(f"\n{refused.total()} of {clickable} clickable elements refused:")
    for (reason, name), count in sorted(refused.items()):
        print(f"  {count:3} {reason:10} {name}")


def report_speed(real: dict[str, bytes], window_texts: list[str]) -> None:
    screens = real.values()
    measures = {
        "read and render": [milliseconds(partial(snapshot, dump)) for dump in screens],
        "resolve a ref and aim, same screen": [tap_time(dump, dump) for dump in screens],
        "resolve a ref and aim, changed screen": [tap_time(dump, with_noise(dump)) for dump in screens],
        "explain a miss": [tap_time(dump, dump, "text:Setings") for dump in screens],
        "parse dumpsys window": [milliseconds(partial(parse_windows, text)) for text in window_texts],
    }
    print("\nmedian and slowest, in ms:")
    for name, times in measures.items():
        if times:
            print(f"  {statistics.median(times):6.2f} {max(times):6.2f}  {name}")


def report_growth() -> None:
    print("\nnodes, ms to read and render, µs a node, ms to find a ref again:")
    for nodes in (500, 1000, 2000, 5000):
        rows = (dumps.row(f"Row {at}", 150 * at) for at in range(nodes // 3))
        whole = (0, 0, 1080, 50 * nodes)
        dump = dumps.dump(dumps.node("RecyclerView", whole, *rows, scrollable=True)).encode()
        spent = milliseconds(partial(snapshot, dump))
        healing = tap_time(dump, with_noise(dump), "^g1a3")
        print(f"  {nodes:5} {spent:7.1f} {spent * 1000 / nodes:6.1f} {healing:7.1f}")


def report_twins() -> None:
    print("\nidentical buttons, ms to find a ref again in a list and in one pile:")
    for count in (625, 1250, 2500):
        whole = (0, 0, 1080, 150 * count)
        times = []
        for step in (150, 0):
            buttons = (dumps.button("Buy", step * at) for at in range(count))
            dump = dumps.dump(dumps.node("RecyclerView", whole, *buttons, scrollable=True)).encode()
            times.append(tap_time(dump, with_noise(dump), f"^g1a{count // 2}"))
        print(f"  {count:5} {times[0]:7.1f} {times[1]:7.1f}")


def report_taps(name: str, play: Callable[[int], tuple[str, str]], seeds: range) -> bool:
    results = [play(seed) for seed in seeds]
    outcomes = Counter(outcome for outcome, _ in results)
    wrong = [account for outcome, account in results if outcome == "wrong"]
    print(f"\n{len(seeds):,} taps by ref after a change to {name}:")
    for outcome, count in ({"wrong": 0} | dict(outcomes.most_common())).items():
        print(f"  {count:6} {outcome}")
    refused = sum(count for outcome, count in outcomes.items() if "still there" in outcome)
    print(
        f"  refused though still there: {refused / max(refused + outcomes['right'], 1):.1%}", *wrong, sep="\n"
    )
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screens", type=Path, default=dumps.CAPTURES / "screens", help="a folder of dumps")
    parser.add_argument("--cases", type=int, default=10_000, help="how many generated taps to try")
    parser.add_argument("--first-seed", type=int, default=2_000_000, help="change it for other cases")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.cases)
    real = {path.stem: path.read_bytes() for path in sorted(options.screens.glob("*.xml"))}
    if real:
        report_refusals(real)
        report_speed(
            real, [path.read_text() for path in dumps.CAPTURES.glob("shell/dumpsys-window/windows-*")]
        )
    else:
        print(f"No dumps in {options.screens}: measuring generated screens only.")
    report_growth()
    report_twins()
    lists = report_taps("a list", changing_app.play, seeds)
    forms = report_taps("a form", changing_form.play, seeds)
    pages = report_taps("a page", changing_pages.play, seeds)
    return 0 if lists and forms and pages else 1
