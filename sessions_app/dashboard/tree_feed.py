"""The screen's tree for the inspector. It is read off the lane, and gives out no refs."""

import time
from contextlib import suppress
from typing import Any

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet.feed import Feed
from devices.fleet.phone import Observation
from devices.parsers.windows import parse_windows
from traces.masking import secrets_of

_READ_TIMEOUT_S = 40.0
_SHORTEST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 2.0
# A device dumps one tree at a time, so reading takes at most a quarter of its time.
_REST_PER_READ = 3
# An agent's commands come in bursts. A read waits for a gap this long, but not for ever.
_GAP_S = 0.1
_LONGEST_DEFERRAL_S = 2.0


class TreeFeed(Feed):
    topic = "tree"
    _latest: dict[str, Any] | None = None
    _state: object = None
    _seen: Observation | None = None

    def story_so_far(self) -> dict[str, Any] | None:
        return self._latest

    def forget(self) -> None:
        self._latest = self._seen = None

    def follow(self) -> None:
        pause_s = _SHORTEST_PAUSE_S
        with self.phone.held():
            self.phone.automation.ensure_started(Deadline.after(_READ_TIMEOUT_S))
            while self.wanted:
                self._let_commands_pass()
                started = time.monotonic()
                pause_s = _SHORTEST_PAUSE_S if self._read() else min(2 * pause_s, _LONGEST_PAUSE_S)
                took_s = time.monotonic() - started
                time.sleep(min(max(_SHORTEST_PAUSE_S, _REST_PER_READ * took_s), _LONGEST_PAUSE_S))
                self.doze(pause_s - _SHORTEST_PAUSE_S)

    def _read(self) -> bool:
        """Whether anything has changed."""
        dump, window_text = self.phone.read_outputs(Deadline.after(_READ_TIMEOUT_S))
        secrets = secrets_of(self.phone.device.pk)
        # A person may be editing a secret, and this may be the only look that sees it.
        with suppress(CommandError):
            self._seen = Observation.of(dump, window_text, self._seen)
            secrets.see(self._seen.screen)
        dump, window_text = secrets.mask_dump(dump), secrets.mask_window_text(window_text)
        # `dumpsys` also prints counters and times, which are no change to the screen.
        state = (dump, parse_windows(window_text))
        with self.lock:
            if self._latest and state == self._state:
                return False
            self._state, self._latest = state, {"dump": dump, "window_text": window_text}
            self.tell(self._latest)
        return True

    def _let_commands_pass(self) -> None:
        started = idle_since = time.monotonic()
        while (now := time.monotonic()) - idle_since < _GAP_S and now - started < _LONGEST_DEFERRAL_S:
            if self.phone.lane.is_busy:
                idle_since = now
            time.sleep(_GAP_S / 5)
