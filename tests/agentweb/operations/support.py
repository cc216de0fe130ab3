import hashlib
import io
import json
import re
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support import needs
from tests.traces.support import stored

RELEASED = Path(__file__).parent / "released" / "home-0.1.0.tar.xz"


def tool(name):
    path = needs.ROOT / ".tools" / "operations" / "bin" / name
    return str(path) if path.exists() else needs.missing(name, "scripts/fetch-operations-tools installs it.")


def unpack_released_home(folder):
    """Returns what that release answered about it."""
    with tarfile.open(RELEASED) as packed:
        packed.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "agentweb.sqlite3")) as database, database:
        # Or the session that it left open would by now count as abandoned.
        database.execute(
            "UPDATE traces_step SET finished_at = datetime() WHERE id = (SELECT max(id) FROM traces_step)"
        )
    return json.loads((folder / "answered.json").read_text())


def unpack_released_files(folder):
    """A `home` with accounts, its backup and its exports. Returns what that release answered about them."""
    with tarfile.open(RELEASED.with_name("files-0.1.0.tar.xz")) as packed:
        packed.extractall(folder, filter="data")
    return json.loads((folder / "answered.json").read_text())


def assert_holds(got, wanted, where=""):
    """A later release may add fields, and changes none."""
    if where.endswith(".screen") and isinstance(wanted, list):
        # These lines are written anew from the stored tree, and have become shorter. No words may be lost.
        assert all(words in "".join(got) for words in re.findall(r'"[^"]*"', "".join(wanted))), where
    elif where.endswith(".summary") and "## Screen" in wanted:
        (*now, screen_now), (*then, screen_then) = _screen_apart(got), _screen_apart(wanted)
        assert now == then, where
        assert_holds([screen_now], [screen_then], f"{where}.screen")
    elif isinstance(wanted, dict):
        for field in wanted.keys() - {"diagnostic_id", "path"}:
            assert field in got, f"{where} has lost {field}"
            assert_holds(got[field], wanted[field], f"{where}.{field}")
    elif isinstance(wanted, list):
        assert len(got) == len(wanted), where
        for place, pair in enumerate(zip(got, wanted, strict=True)):
            assert_holds(*pair, f"{where}[{place}]")
    else:
        assert got == wanted, where


def _screen_apart(summary):
    before, _, rest = summary.partition("## Screen")
    screen, _, after = rest.partition("\n## ")
    return before, after, screen


def assert_shows_the_released_home(server, answered):
    site_url = server.env.get("AGENTWEB_PUBLIC_URL", server.url)
    for path, reply in answered["replies"].items():
        now = server.request("GET", f"/api/v1{path}").text
        assert_holds(json.loads(now.replace(site_url, "")), reply, path)
    for page in answered["pages"]:
        assert server.request("GET", page).status == 200, page
    names = set(re.findall(r"([0-9a-f]{64})(\.[a-z]+)", json.dumps(answered)))
    assert len(names) > 3
    for digest, extension in names:
        assert hashlib.sha256(stored(server, digest + extension)).hexdigest() == digest
    export = stored(server, server.call("evidence export", id=answered["evidence"]["id"])["file"])
    (copy := server.home / "evidence.zip").write_bytes(export)
    checked = server.cli("evidence", "verify", str(copy), "--seal", answered["evidence"]["seal"])
    assert checked.returncode == 0, checked.stdout


def members_of(backup):
    with zipfile.ZipFile(io.BytesIO(backup)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def samples_of(server):
    """`samples_of(server)["name", "label's value", ...]`, with the labels in the order of their names."""
    families = text_string_to_metric_families(server.call("metrics").text)
    return {
        (sample.name, *(sample.labels[label] for label in sorted(sample.labels))): sample.value
        for family in families
        for sample in family.samples
    }
