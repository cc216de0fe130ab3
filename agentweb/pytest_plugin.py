"""pytest's fixtures. Every project loads this, so it imports and hooks nothing until one is used."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

if TYPE_CHECKING:
    from agentweb.client import Client, Session


@pytest.fixture(scope="session")
def agentweb_client() -> Iterator[Client]:
    """A client of the server at AGENTWEB_URL, or else of this machine's."""
    from agentweb.client import Client

    with Client() as client:
        yield client


@pytest.fixture
def agentweb_device(request: pytest.FixtureRequest) -> dict[str, Any]:
    """The fields of `session start`. Override it to choose a device."""
    # Under xdist, each process waits for a device that no other is using.
    return {"free": True, "wait": True} if hasattr(request.config, "workerinput") else {}


@pytest.fixture
def agentweb_session(
    request: pytest.FixtureRequest, agentweb_client: Client, agentweb_device: dict[str, Any]
) -> Iterator[Session]:
    """A session for one test. A failure gets the link to its bundle, and a crash of the app is an error."""
    __tracebackhide__ = True
    if not request.config.pluginmanager.has_plugin(_Links.name):
        request.config.pluginmanager.register(_Links(), _Links.name)
    # A plugin that runs a failed test again keeps its stash.
    request.node.stash[_HAS_FAILED] = False
    cache = getattr(request.config, "cache", None)
    folder = cache.mkdir("agentweb-sessions") if cache and os.name == "posix" else None
    _stop_orphans(agentweb_client, folder)
    session = request.node.stash[_SESSION] = agentweb_client.session(**agentweb_device)
    session.screenshot_defaults = {
        "baselines": str(request.path.with_name("baselines")),
        "update": os.environ.get("AGENTWEB_UPDATE_BASELINES") == "1",
    }
    with _marked_as_ours(session.id, folder):
        yield session
        session.close()
    if session.crashes and not request.node.stash[_HAS_FAILED]:
        crash = session.crashes[0]
        request.node.user_properties.append(("agentweb_url", crash["url"]))
        what = "stopped responding" if crash["kind"] == "anr" else "crashed"
        pytest.fail(f"{crash['package']} {what}: {crash['summary']!r}\nSee {crash['url']}", pytrace=False)


@contextmanager
def _marked_as_ours(session_id: str, folder: Path | None) -> Iterator[None]:
    """The mark is a locked file, and the system frees its lock if pytest is killed."""
    if folder is None:
        yield
        return
    import fcntl

    with (folder / f".{session_id}").open("w") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        path = Path(mark.name).rename(folder / session_id)
        yield
        path.unlink(missing_ok=True)


def _stop_orphans(client: Client, folder: Path | None) -> None:
    """Or this test would inherit the settings of a run that was killed, until that one's lease lapsed."""
    from agentweb.client import Error

    for path in folder.glob("s-*") if folder else ():
        import fcntl

        with suppress(OSError), path.open() as mark:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with suppress(Error):
                client.call("session stop", session_id=path.name)
            path.unlink()


# Nothing may fail as this module loads, even on a pytest or a pluggy that is too old for the fixtures.
_SESSION = cast("pytest.StashKey[Session]", object())
_HAS_FAILED = cast("pytest.StashKey[bool]", object())


class _Links:
    name = "agentweb-links"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if _SESSION in item.stash and call.excinfo and call.when != "teardown":
            item.stash[_HAS_FAILED] = True
            if report.failed:
                _attach(item, report, call.excinfo.value)


def _attach(item: pytest.Item, report: pytest.TestReport, fault: BaseException) -> None:
    from agentweb.client import Undetermined

    link = _link_to(fault, item.stash[_SESSION])
    verdict = "undetermined" if isinstance(fault, Undetermined) else "failed"
    item.user_properties += [("agentweb_url", link), ("agentweb_verdict", verdict)]
    note = f"{verdict.capitalize()}. See {link}"
    if add_section := getattr(report.longrepr, "addsection", None):
        add_section("agentweb", note)
    # JUnit's `message`, which is all that some CI servers show.
    if (summary := getattr(report.longrepr, "reprcrash", None)) and link not in summary.message:
        # After its first line, since the end of a long one is cut off.
        first, newline, rest = summary.message.partition("\n")
        summary.message = f"{first}\nSee {link}{newline}{rest}"


def _link_to(fault: BaseException, session: Session) -> str:
    """A failed check and a crash have made their bundles. For anything else, one is made now."""
    from agentweb.client import Error

    own = fault.url if isinstance(fault, Error) else None
    for link in [*(crash["url"] for crash in session.crashes), own]:
        if link and "/bundles/" in link:
            return str(link)
    try:
        return str(session.call("artifact bundle")["url"])
    except Error:
        return own or session.url
