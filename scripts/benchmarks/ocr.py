"""Reads real screenshots with OCR, and compares the result with their dumps. It exits 1 on a missed target.

docs/performance.md gives the method.
"""

import argparse
import gzip
import json
import resource
import statistics
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from devices.ocr import engine
from devices.screen import Node, Screen, read_screen, visibility
from devices.screen.covers import is_printed
from tests.support.needs import CAPTURES

LEAST_SHARE, MOST_CPU_S = 0.9, 2.0
RECORDED_SIZE = 768, 1280
# Its picture has a keyboard over half of the texts, of which its dump says nothing. It is only timed.
UNLIKE_ITS_DUMP = "cjk-map-search-large"


def screenshots(folder: Path) -> Iterator[tuple[Path, bytes]]:
    for picture in sorted((folder / "screens").glob("*.[pj][np]g")):
        yield picture, picture.with_suffix(".xml").read_bytes()


def recorded(folder: Path) -> Iterator[tuple[Path, bytes]]:
    folder /= "recordings"
    for action in map(json.loads, (folder / "actions.jsonl").read_text().splitlines()):
        if action.get("jpeg"):
            yield folder / action["jpeg"], gzip.decompress((folder / action["file"]).read_bytes())


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()


def script_of(text: str) -> str:
    scripts = (unicodedata.name(each, "LATIN").split()[0] for each in text if each.isalpha())
    return next((script for script in scripts if script != "LATIN"), "LATIN").capitalize()


def visible_texts(screen: Screen) -> list[Node]:
    nodes = (node for layer in screen.content for node in layer.nodes)
    printed = (node for node in nodes if is_printed(node) and letters(node.text))
    return [node for node in printed if visibility(screen, node).seen]


def is_read(node: Node, lines: list[engine.Line]) -> bool:
    return letters(node.text) in letters(
        "".join(line.text for line in lines if line.bounds.overlaps(node.bounds))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=CAPTURES, help="has screens/ and recordings/")
    parser.add_argument("--recordings", action="store_true", help="read the recordings' small JPEGs instead")
    parser.add_argument("--misses", action="store_true", help="list the Latin texts that were not read")
    options = parser.parse_args()
    if not engine.is_installed():
        parser.error(engine.HOW_TO_INSTALL)
    if not (options.folder / "screens").is_dir():
        parser.error(f"There are no screenshots in {options.folder}.")
    began = time.process_time()
    sample = Image.new("RGB", (200, 64), "white")
    ImageDraw.Draw(sample).text((20, 16), "Loading", "black", font_size=28)
    engine.read_lines(sample)
    print(f"Loading: {time.process_time() - began:.1f} s of CPU")
    wanted, read, costs = Counter[str](), Counter[str](), []
    for path, dump in (recorded if options.recordings else screenshots)(options.folder):
        image, screen = Image.open(path).convert("RGB"), read_screen(dump)
        if options.recordings:
            image = image.resize(RECORDED_SIZE)
        began = time.process_time()
        lines = engine.read_lines(image)
        costs.append(time.process_time() - began)
        texts = visible_texts(screen.with_picture(image.copy))
        missed = [node.text for node in texts if not is_read(node, lines)]
        if path.stem != UNLIKE_ITS_DUMP:
            wanted.update(script_of(node.text) for node in texts)
            read.update(script_of(node.text) for node in texts if is_read(node, lines))
        print(f"{len(texts) - len(missed):4}/{len(texts):<4} {costs[-1]:.1f} s  {path.name}", flush=True)
        for text in missed if options.misses else ():
            print(f"{'':12}{text[:70]!r}")
    for script, count in wanted.most_common():
        print(f"{script}: {read[script]} of {count} ({read[script] / count:.0%})")
    print(f"CPU a screen: median {statistics.median(costs):.1f} s, most {max(costs):.1f} s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    return read["Latin"] < LEAST_SHARE * wanted["Latin"] or max(costs) > MOST_CPU_S
