"""A device's WebViews. Until one is on the screen, this imports little and calls nothing."""

import logging
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from agentweb.core.calls import Deadline
from devices.adb.link import AdbLink
from devices.webview.console import ConsoleError

if TYPE_CHECKING:
    from devices.webview.pages import Pages

logger = logging.getLogger(__name__)

# How long a look waits for the pages, and how long their reading may go on without it.
PATIENCE_S = 5.0
_READING_S = 15.0
_KEPT_ERRORS = 200
STALLED = "its DevTools endpoint does not answer"


class WebViews:
    def __init__(self, link: AdbLink) -> None:
        self._link = link
        self._pages: Pages | None = None
        self._lock = threading.Lock()
        self._reading: Future[str] | None = None
        # Why the last look lacks a page that can be debugged.
        self.fault: str | None = None
        self._errors: deque[ConsoleError] = deque(maxlen=_KEPT_ERRORS)
        # Each new connection is told the earlier errors again.
        self._known_errors: deque[ConsoleError] = deque(maxlen=5 * _KEPT_ERRORS)
        # The latest, each with the host's time when it was heard.
        self._history: deque[tuple[float, ConsoleError]] = deque(maxlen=_KEPT_ERRORS)

    def merged(self, dump: str, process_query: str, deadline: Deadline) -> str:
        """The dump with the pages in it. After a stall, no look waits until the endpoint answers."""
        if 'WebView"' not in dump:
            self.fault = None
            return dump
        with self._lock:
            earlier = self._reading
            if earlier and not earlier.done():
                self.fault = STALLED
                return dump
            reading = self._reading = Future()
            threading.Thread(
                target=self._read, args=[dump, process_query, reading], name="webview", daemon=True
            ).start()
            has_stalled = earlier and isinstance(earlier.exception(), TimeoutError)
            try:
                merged = reading.result(0 if has_stalled else min(PATIENCE_S, deadline.remaining_s() / 2))
            except TimeoutError:
                self.fault = STALLED
                return dump
            except Exception:
                # An old or a vendor's WebView may answer in another shape, which must not cost the look.
                logger.exception("A WebView of %s was not read", self._link.serial)
                self.fault = "its DevTools endpoint gave an answer that is not understood"
                return dump
            self.fault = self._pages.fault if self._pages else None
            return merged

    def set_text(self, text: str, sending: AbstractContextManager[None], deadline: Deadline) -> bool:
        """Into the field that had the focus at the last look. `sending` is entered around the input."""
        page = self._pages.focused if self._pages else None
        return page is not None and page.set_text(text, sending, deadline)

    def take_errors(self) -> list[ConsoleError]:
        return [self._errors.popleft() for _ in range(len(self._errors))]

    def errors_since(self, moment: float) -> list[ConsoleError]:
        return [error for heard_at, error in list(self._history) if heard_at >= moment]

    def close(self) -> None:
        pages, self._pages, self._reading, self.fault = self._pages, None, None, None
        if pages:
            pages.close()
        self._errors.clear()

    def _read(self, dump: str, process_query: str, reading: Future[str]) -> None:
        try:
            from devices.webview.pages import Pages

            pages = self._pages = self._pages or Pages(self._link, process_query, self._note)
            reading.set_result(pages.merged(dump, Deadline.after(_READING_S)))
        except Exception as fault:
            reading.set_exception(fault)

    def _note(self, error: ConsoleError) -> None:
        if error not in self._known_errors:
            self._known_errors.append(error)
            self._errors.append(error)
            self._history.append((time.time(), error))
