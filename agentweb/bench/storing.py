"""A folder of results: a JSON file for each part, one summary of them all, and their hashes."""

import hashlib
import json
import re
from pathlib import Path

import jsonschema

from agentweb.bench.codes import BenchCode
from agentweb.bench.parts import PARTS
from agentweb.bench.results import Result
from agentweb.bench.summary import summary
from agentweb.core.disk import write_whole
from agentweb.core.errors import CommandError

SUMMARY = "summary.md"
HASHES = "SHA256SUMS"
SCHEMA = Path(__file__).with_name("schema-1.json")
_MOST_BYTES = 256 * 1024 * 1024
_HASH_LINE = re.compile(r"([0-9a-f]{64})  ([\w.-]+)")


def store(folder: Path, result: Result) -> None:
    """Replaces this part's earlier result, and keeps those of the others."""
    name, content = f"{result.part}.json", result.model_dump_json(indent=1).encode() + b"\n"
    _validated(name, content)
    hashes = _listed(folder) if (folder / HASHES).exists() else {}
    write_whole(folder / name, content)
    hashes[name] = _digest(content)
    results = [Result.model_validate_json(_read(folder, each)) for each in _in_order(hashes)]
    text = summary(results).encode()
    write_whole(folder / SUMMARY, text)
    hashes[SUMMARY] = _digest(text)
    write_whole(
        folder / HASHES, "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items())).encode()
    )


def verify(folder: Path) -> list[Result]:
    hashes = _listed(folder)
    for name in sorted(({path.name for path in folder.glob("*.json")} | {SUMMARY}) - hashes.keys()):
        raise _invalid(f"{name} is not listed in {HASHES}.")
    results = []
    for name in [*_in_order(hashes), SUMMARY]:
        content = _read(folder, name)
        if _digest(content) != hashes[name]:
            raise _invalid(
                f"{name} has changed since it was written. A change of line ends or encoding is one too."
            )
        results += [] if name == SUMMARY else [_validated(name, content)]
    if not results:
        raise _invalid(f"{HASHES} lists no results.")
    return results


def _validated(name: str, content: bytes) -> Result:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise _invalid(f"{name} is not JSON.") from None
    if isinstance(document, dict) and document.get("schema_version", 1) != 1:
        raise _invalid(
            f"{name} has a schema that this version of agentweb does not know. It knows version 1."
        )
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
    if fault := jsonschema.exceptions.best_match(validator.iter_errors(document)):
        raise _invalid(f"{name} does not fit the schema at {fault.json_path}: {fault.message[:200]}.")
    result = Result.model_validate(document)
    for cell in result.cells:
        if not result.stopped and (not cell.admitted or len(cell.samples) < cell.planned):
            raise _invalid(
                f"{name} lacks samples or admission in the cell {cell.measure!r}, and gives no reason."
            )
    return result


def _listed(folder: Path) -> dict[str, str]:
    content = _read(folder, HASHES)
    lines = content.decode(json.detect_encoding(content), errors="replace").splitlines()
    entries = [_HASH_LINE.fullmatch(line.strip()) for line in lines if line.strip()]
    if not all(entries):
        raise _invalid(f"{HASHES} has a line that is not a hash and a file's name.")
    return {entry[2]: entry[1] for entry in entries if entry}


def _in_order(hashes: dict[str, str]) -> list[str]:
    places = {f"{part}.json": place for place, part in enumerate(PARTS)}
    return sorted(hashes.keys() - {SUMMARY}, key=lambda name: (places.get(name, len(places)), name))


def _read(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise _invalid(f"{path} is missing, or is not a file of at most {_MOST_BYTES >> 20} MiB.")
        return path.read_bytes()
    except OSError as fault:
        raise _invalid(f"{path} cannot be read: {fault.strerror}.") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _invalid(message: str) -> CommandError:
    remedy = (
        "Name a folder as `agentweb bench` left it, or run the benchmark again into a new one with --output."
    )
    return CommandError(BenchCode.BENCH_INVALID_RESULTS, message, remedy)
