"""The requests of one capture: all of them as masked rows, and the latest in memory as they were sent."""

import itertools
import logging
import threading
from collections import deque
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.db.models import Max

from devices.proxy.process import Message as Event
from sessions_app.network.patterns import Url
from traces.masking import Masker
from traces.models import Exchange
from traces.network import stored
from traces.network.masking import mask_messages, mask_text
from traces.network.messages import Message, Messages

logger = logging.getLogger(__name__)

MOST_RECENT, _MOST_RECENT_CHARS = 2000, 8 << 20
# With this many unsaved, the device's requests wait for the database.
_MOST_UNSAVED = 100
_LONGEST_URL = 8000


@dataclass
class Seen:
    number: int
    # The diagnostic id of the last input before it.
    cause: str
    started_at: float
    method: str
    address: str
    url: Url
    stubbed: bool
    # Until it has ended and is saved.
    messages: Messages | None
    # None until all of it has come. It has no headers.
    sent: Message | None = None
    status: int | None = None
    error: str = ""
    elapsed_ms: float | None = None

    @property
    def key(self) -> str:
        return f"r{self.number}"

    @property
    def weight(self) -> int:
        return len(self.address) + len(self.sent.body if self.sent else "")


class Traffic:
    def __init__(self, trace_id: int, masker: Masker) -> None:
        self._trace_id, self._masker = trace_id, masker
        last = Exchange.objects.filter(trace_id=trace_id).aggregate(last=Max("number"))["last"] or 0
        self._numbers = itertools.count(last + 1)
        self.count = self.lost = 0
        # Checks read these, since a masked row cannot tell a right password from a wrong one.
        self._recent: deque[Seen] = deque()
        self._recent_chars = 0
        # The cause of the latest request that has left `recent`.
        self.forgotten_cause: str | None = None
        self.untold_failures: deque[int] = deque(maxlen=20)
        self._pending: dict[str, Seen] = {}
        self._unsaved: dict[int, Seen] = {}
        self._lock, self._saving = threading.Lock(), threading.Lock()

    def recent(self) -> list[Seen]:
        with self._lock:
            return list(self._recent)

    def begin(self, event: Event, cause: str, *, stubbed: bool = False) -> None:
        address = event["url"][:_LONGEST_URL]
        messages = Messages(http_version=event["http_version"], request=Message(headers=event["headers"]))
        number = next(self._numbers)
        seen = Seen(number, cause, event["at"], event["method"], address, Url.of(address), stubbed, messages)
        with self._lock:
            self.count += 1
            self._pending[event["id"]] = self._unsaved[number] = seen
            self._recent.append(seen)
            self._make_room(seen.weight)
        if len(self._unsaved) >= _MOST_UNSAVED:
            self.save()

    def note_body(self, event: Event) -> None:
        with self._lock:
            if seen := self._pending.get(event["id"]):
                seen.sent = Message.model_validate(event)
                self._unsaved[seen.number] = seen
                if self._recent and seen.number >= self._recent[0].number:
                    self._make_room(len(seen.sent.body))

    def end(self, event: Event, *, is_news: bool = True) -> None:
        with self._lock:
            if (seen := self._pending.pop(event["id"], None)) and seen.messages:
                seen.status, seen.error = event.get("status"), event["error"]
                seen.elapsed_ms = round((event["at"] - seen.started_at) * 1000, 1)
                seen.messages.response = Message(**event["response"]) if event.get("response") else None
                self._unsaved[seen.number] = seen
                if is_news and (seen.error or (seen.status or 0) >= 400):
                    self.untold_failures.append(seen.number)

    def note_told(self, told: list[Seen]) -> None:
        """A failure that a check has found is no news to a later action."""
        with self._lock:
            for number in {seen.number for seen in told}.intersection(self.untold_failures):
                self.untold_failures.remove(number)

    def abandon_pending(self, now: float) -> None:
        for name in list(self._pending):
            self.end({"id": name, "at": now, "error": "the capture ended first"})

    def _make_room(self, chars: int) -> None:
        self._recent_chars += chars
        while len(self._recent) > MOST_RECENT or self._recent_chars > _MOST_RECENT_CHARS:
            oldest = self._recent.popleft()
            self._recent_chars -= oldest.weight
            self.forgotten_cause = oldest.cause

    def save(self) -> None:
        """A database that fails costs these rows, and never the device's connection."""
        with self._saving:
            with self._lock:
                unsaved = [replace(seen) for seen in self._unsaved.values()]
                for seen in self._unsaved.values():
                    seen.messages = seen.messages if seen.elapsed_ms is None else None
                self._unsaved.clear()
            try:
                if unsaved:
                    stored.save([self._row_of(seen) for seen in unsaved])
            except Exception:
                logger.exception("%d requests were not stored", len(unsaved))
                self.lost += len(unsaved)

    def _row_of(self, seen: Seen) -> Exchange:
        assert seen.messages
        row = Exchange(
            trace_id=self._trace_id,
            number=seen.number,
            cause=seen.cause,
            started_at=datetime.fromtimestamp(seen.started_at, UTC),
            elapsed_ms=seen.elapsed_ms,
            method=seen.method[:20],
            url=mask_text(seen.address, self._masker),
            status=seen.status,
            error=mask_text(seen.error, self._masker)[:500],
            stubbed=seen.stubbed,
        )
        request = (seen.sent or Message()).model_copy(update={"headers": seen.messages.request.headers})
        whole = seen.messages.model_copy(update={"request": request})
        stored.put_messages(row, mask_messages(whole, self._masker))
        return row
