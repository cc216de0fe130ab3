"""Finds which page each WebView of a dump shows, and puts that page into it."""

import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.link import AdbLink
from devices.parsers.processes import parse_processes
from devices.screen import Node, Rect
from devices.screen.additions import Added, with_additions
from devices.screen.dump import read_dump
from devices.webview.console import ConsoleError
from devices.webview.devtools import DevToolsError, Json, get_json
from devices.webview.nodes import page_node
from devices.webview.page import MOST_NODES, Page, TooLargeError

logger = logging.getLogger(__name__)

# Vendors add a word to the pid, or put one in its place.
_SOCKET = re.compile(r" @(\w*webview_devtools_remote\w*)$", re.MULTILINE)
_SOCKETS_QUERY = "grep webview_devtools_remote /proc/net/unix"
# Of a WebView's bounds in the dump, so much must lie within the place that a page states.
_LEAST_SHARE = 0.9


class Listed(NamedTuple):
    """A page that says it is showing."""

    socket_name: str
    id: str
    title: str
    place: Rect


class Pages:
    def __init__(self, link: AdbLink, process_query: str, on_error: Callable[[ConsoleError], None]) -> None:
        self._link, self._process_query, self._on_error = link, process_query, on_error
        self._owners: dict[str, str] = {}
        self._open: dict[tuple[str, str], Page] = {}
        self._is_closed = False
        self.focused: Page | None = None
        self.fault: str | None = None

    def merged(self, dump: str, deadline: Deadline) -> str:
        """Raises TimeoutError if an endpoint stalls. A WebView whose page cannot be had stays as it is."""
        self.fault = None
        try:
            views = [node for tree in read_dump(dump).trees for node in tree if _is_outer_webview(node)]
            pages = self._read_all(views, deadline) if views else {}
        except CommandError as fault:
            if fault.code is Code.DEADLINE:
                raise TimeoutError from None
            return dump
        finally:
            if self._is_closed:
                self.close()
        return with_additions(dump, pages, replacing=True) if pages else dump

    def close(self) -> None:
        self._is_closed = True
        while self._open:
            self._open.popitem()[1].connection.close()

    def _read_all(self, views: list[Node], deadline: Deadline) -> dict[Node | None, list[Added]]:
        pages: dict[Node | None, list[Added]] = {}
        focused = None
        packages = {view.package for view in views}
        for package, listed in self._showing(packages, deadline).items():
            for view, entry in pair([view for view in views if view.package == package], listed):
                try:
                    page = self._page(entry, deadline)
                    pages[view] = [page_node(page.read(deadline), entry.place, view.bounds)]
                    focused = page if page.focus else focused
                except TooLargeError:
                    self.fault = f"it has more than {MOST_NODES:,} elements"
                except TimeoutError:
                    if stalled := self._open.get(entry[:2]):
                        stalled.connection.close()
                    raise
                except (DevToolsError, RecursionError) as fault:
                    logger.info("A page of %s was not read: %s", package, type(fault).__name__)
                    self.fault = "it changed or closed while it was read"
        self.focused = focused
        return pages

    def _page(self, entry: Listed, deadline: Deadline) -> Page:
        self._open = {key: page for key, page in self._open.items() if page.connection.is_open}
        if entry[:2] not in self._open:
            self._open[entry[:2]] = Page(self._link, entry.socket_name, entry.id, self._on_error, deadline)
        return self._open[entry[:2]]

    def _showing(self, packages: set[str], deadline: Deadline) -> dict[str, list[Listed]]:
        """Asks the known sockets first, and looks for new ones only if those show no page."""
        showing = self._listed(packages, deadline)
        if packages - showing.keys() and self._find_sockets(deadline):
            return self._listed(packages, deadline)
        return showing

    def _listed(self, packages: set[str], deadline: Deadline) -> dict[str, list[Listed]]:
        showing: dict[str, list[Listed]] = {}
        # No other app's socket is touched: a frozen app in the background would never answer.
        for name, package in self._owners.items():
            with suppress(DevToolsError):
                entries = get_json(self._link, name, "/json", deadline) if package in packages else ()
                for entry in filter(None, (listed_page(name, entry) for entry in entries)):
                    showing.setdefault(package, []).append(entry)
        return showing

    def _find_sockets(self, deadline: Deadline) -> bool:
        """Whether there are new ones."""
        names = set(_SOCKET.findall(self._link.shell(_SOCKETS_QUERY, deadline).output))
        self._owners = {name: owner for name, owner in self._owners.items() if name in names}
        new = names - self._owners.keys()
        processes = parse_processes(self._link.shell(self._process_query, deadline).output) if new else {}
        for name in new:
            pid = re.search(r"_(\d{1,9})(?:_|$)", name)
            owner = processes.get(int(pid[1]), "") if pid else ""
            with suppress(DevToolsError):
                owner = owner or get_json(self._link, name, "/json/version", deadline).get(
                    "Android-Package", ""
                )
                self._owners[name] = owner.partition(":")[0]
        return bool(new)


def listed_page(socket_name: str, entry: Json) -> Listed | None:
    """An entry of `/json`, whose description is JSON in a string. A service worker's is blank."""
    with suppress(KeyError, TypeError, ValueError):
        said = json.loads(entry["description"])
        if entry["type"] == "page" and said["attached"] and said["visible"] and not said.get("empty"):
            left, top = said["screenX"], said["screenY"]
            place = Rect(left, top, left + said["width"], top + said["height"])
            return Listed(socket_name, entry["id"], entry.get("title", ""), place)
    return None


def pair(views: list[Node], pages: list[Listed]) -> list[tuple[Node, Listed]]:
    """Each WebView with the page that fits it best. Where two fit alike, neither is taken."""

    def fit(view: Node, page: Listed) -> float:
        if view.bounds.clip(page.place).area < _LEAST_SHARE * view.bounds.area:
            return 0
        return view.bounds.likeness(page.place) + any(it.text == page.title != "" for it in view.children)

    fits = [(score, view, page) for view in views for page in pages if (score := fit(view, page))]
    return [
        (view, page)
        for score, view, page in fits
        if sum(other >= score for other, *rival in fits if view in rival or page in rival) == 1
    ]


def _is_outer_webview(node: Node) -> bool:
    """A page that WebView exposes by itself has a second node of that class inside the first."""
    return node.role == "webview" and node.visible and all(it.role != "webview" for it in node.ancestors())
