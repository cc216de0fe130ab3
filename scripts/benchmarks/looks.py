"""The CPU time of comparing two screenshots, and the audit's precision on real screens.

It exits 1 if a comparison takes 100 ms, or if a rule that fails checks is right less than 90% of the time.
"""

import csv
import gzip
import io
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PIL import Image, ImageChops, ImageOps

from devices.screen import Rect, read_screen
from sessions_app.looks.audit.rules import RULES, Audit
from sessions_app.looks.baselines.comparison import compare
from sessions_app.looks.baselines.shots import Shot, Tree, read_shot
from tests.support.needs import CAPTURES

_LIMIT_MS = 100
# The captures do not state it. These are the emulator's Nexus 4 and Pixel 8 Pro, and a dialog on the latter.
_DENSITY_BY_WIDTH = {768: 320, 1344: 480, 1310: 480}


def main() -> int:
    if not CAPTURES.is_dir():
        raise SystemExit(f"There are no captures in {CAPTURES}.")
    return int(not all([_time_comparisons(), _score_audit()]))


def _cpu_ms(work: Callable[[], object]) -> float:
    samples = []
    for _ in range(9):
        began = time.process_time()
        work()
        samples.append((time.process_time() - began) * 1000)
    return statistics.median(samples)


def _time_comparisons() -> bool:
    picture = Image.open(CAPTURES / "screens/react-native-redbox-error.png").convert("RGB")
    before, nudged = Shot(picture, Tree()), picture.copy()
    nudged.paste(picture.crop(Rect(0, 2760, 672, 2900)), (0, 2772))
    others = {
        "equal": picture.copy(),
        "a button moved 12 px": nudged,
        "everything moved 12 px": ImageChops.offset(picture, 0, 12),
        "every pixel changed": ImageOps.invert(picture),
    }
    print(f"CPU ms to compare two decoded pictures of {picture.width}x{picture.height}: perceptual, rgb")
    slowest = 0.0
    for case, other in others.items():
        work = partial(compare, before, Shot(other, Tree()), [], before.bounds)
        times = [_cpu_ms(partial(work, metric)) for metric in ("perceptual", "rgb")]
        print(f"  {times[0]:4.0f} {times[1]:4.0f}  {case}")
        slowest = max(slowest, *times)
    png = before.as_png()
    print(f"Reading a baseline takes {_cpu_ms(lambda: read_shot(io.BytesIO(png))):.0f} ms, ", end="")
    print(f"and writing one {_cpu_ms(before.as_png):.0f} ms.")
    return slowest < _LIMIT_MS


def _screens() -> Iterator[tuple[str, bytes, Path | None]]:
    folder = CAPTURES / "recordings"
    for action in map(json.loads, (folder / "actions.jsonl").read_text().splitlines()):
        dump, picture = folder / action["file"], action.get("jpeg")
        yield (
            dump.name.removesuffix(".xml.gz"),
            gzip.decompress(dump.read_bytes()),
            picture and folder / picture,
        )
    for dump in sorted(CAPTURES.glob("screens/*.xml")):
        yield dump.stem, dump.read_bytes(), next(dump.parent.glob(f"{dump.stem}.[pj][np]g"), None)


def _score_audit() -> bool:
    with Path(__file__).with_name("audit-labels.tsv").open() as file:
        labels = {tuple(row[:3]): row[3] for row in csv.reader(file, delimiter="\t")}
    counts: Counter[tuple[str, str]] = Counter()
    screens = list(_screens())
    for name, dump, picture in screens:
        screen = read_screen(dump)
        audit = Audit(screen, _DENSITY_BY_WIDTH.get(screen.width), Image.open(picture) if picture else None)
        for found in audit.findings():
            counts[found.rule, labels.get((found.rule, name, str(found.node.bounds)), "unread")] += 1
    print(f"\nFindings on {len(screens)} screens, and how many of the model-labelled ones are right")
    is_precise = True
    for name, rule in RULES.items():
        right, read = counts[name, "right"], counts[name, "right"] + counts[name, "wrong"]
        total, kind = read + counts[name, "unread"], "fails" if rule.fails else "advice"
        print(f"  {name:16} {kind:6} {total:5} {right:3} of {read:2}  {right / (read or 1):.0%}")
        is_precise &= not rule.fails or (read > 0 and right >= 0.9 * read)
    return is_precise
