"""Counts the bytes and tokens in snapshots of real screens, beside those of an earlier release.

It exits 1 if a snapshot lacks a text or a control that nothing hides. docs/performance.md gives the method.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from devices.screen import Listing, read_screen
from tests.devices.screen.coverage import Coverage
from tests.support.needs import CAPTURES, ROOT

RELEASE = "ebd33d3"
_RENDER = """
import json, sys
from devices.screen import Listing, read_screen
dumps = (dump.encode("latin-1") for dump in json.load(sys.stdin))
json.dump([Listing(read_screen(dump), 1).text() for dump in dumps], sys.stdout)
"""


def dumps_in(folder: Path) -> list[bytes]:
    plain = [path.read_bytes() for path in sorted(folder.rglob("*.xml"))]
    return plain + [gzip.decompress(path.read_bytes()) for path in sorted(folder.rglob("*.xml.gz"))]


def snapshots_at(commit: str, dumps: list[bytes]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        source = subprocess.check_output(["git", "archive", commit, "agentweb", "devices"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        given = json.dumps([dump.decode("latin-1") for dump in dumps]).encode()
        env = os.environ | {"PYTHONPATH": folder}
        return list(
            json.loads(
                subprocess.check_output([sys.executable, "-c", _RENDER], input=given, cwd=folder, env=env)
            )
        )


def measure(dumps: list[bytes], commit: str, tokenizer: str | None) -> dict[str, int]:
    now, figures = [], {"screens": len(dumps), "texts and controls": 0, "folded": 0, "lost": 0}
    for dump in dumps:
        listing = Listing(read_screen(dump), 1)
        now.append(listing.text())
        coverage = Coverage(dump, listing)
        figures["texts and controls"] += coverage.texts + coverage.controls
        figures["folded"] += len(coverage.folded)
        figures["lost"] += len(coverage.lost)
    for when, snapshots in (("before", snapshots_at(commit, dumps)), ("now", now)):
        printed = [f"{snapshot}\n" for snapshot in snapshots]
        figures[f"bytes {when}"] = len("".join(printed).encode())
        if tokenizer:
            figures[f"tokens {when}"] = count_tokens(tokenizer, printed)
    return figures


def count_tokens(tokenizer: str, texts: list[str]) -> int:
    from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]

    return sum(map(len, Tokenizer.from_pretrained(tokenizer).encode_batch(texts)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [CAPTURES / "screens", CAPTURES / "recordings"]
    parser.add_argument("folders", nargs="*", type=Path, default=usual, help="each has .xml or .xml.gz dumps")
    parser.add_argument("--against", default=RELEASE, help="a commit; without it, that of 0.1.0")
    parser.add_argument("--tokenizer", help="such as openai-community/gpt2; it needs tokenizers<1")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    results = {}
    for folder in options.folders:
        if not (dumps := dumps_in(folder)):
            parser.error(f"There are no dumps in {folder}.")
        results[folder.name] = measure(dumps, options.against, options.tokenizer)
    if options.json:
        print(json.dumps(results))
    for name, figures in () if options.json else results.items():
        print(f"{name}: {', '.join(f'{count:,} {what}' for what, count in figures.items())}")
    return any(figures["lost"] for figures in results.values())
