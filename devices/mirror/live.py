"""A gesture is one command, whose later pieces arrive while it runs."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError

LONGEST_GESTURE_S = 60.0
# A browser speaks several times a second during a gesture, so this much silence means that it is gone.
_SILENCE_S = 2.0
# The server's shutdown cancels commands, and gives them only a moment to lift a finger.
_POLL_S = 0.05


@dataclass(frozen=True)
class Piece:
    # Since the gesture began, by the browser's clock.
    after_ms: float = 0
    x: int | None = None
    y: int | None = None
    text: str = ""
    # A held key is pressed once more.
    is_repeat: bool = False
    is_last: bool = False
    is_abandoned: bool = False


@dataclass
class Mailbox:
    pieces: SimpleQueue[Piece] = field(default_factory=SimpleQueue)
    opened_at: float = field(default_factory=time.monotonic)

    def read(self, deadline: Deadline) -> Iterator[Piece]:
        """Ends after the last piece, and raises if that never comes."""
        heard_at = time.monotonic()
        while True:
            deadline.check()
            try:
                piece = self.pieces.get(timeout=_POLL_S)
            except Empty:
                if time.monotonic() - heard_at < _SILENCE_S:
                    continue
                piece = Piece(is_abandoned=True)
            if piece.is_abandoned:
                raise CommandError(
                    Code.DEADLINE,
                    "The gesture was broken off: its viewer left or fell silent.",
                    "Look at the screen before you make it again.",
                )
            yield piece
            if piece.is_last:
                return
            heard_at = time.monotonic()


_mailboxes: dict[str, Mailbox] = {}
_lock = threading.Lock()


def deliver(gesture_id: str, piece: Piece) -> None:
    mailbox_of(gesture_id).pieces.put(piece)


def mailbox_of(gesture_id: str) -> Mailbox:
    """Made by whichever comes first, the command or a piece."""
    with _lock:
        if gesture_id not in _mailboxes:
            too_old = time.monotonic() - 2 * LONGEST_GESTURE_S
            for forgotten in [name for name, box in _mailboxes.items() if box.opened_at < too_old]:
                del _mailboxes[forgotten]
            _mailboxes[gesture_id] = Mailbox()
        return _mailboxes[gesture_id]


def discard(gesture_id: str) -> None:
    with _lock:
        _mailboxes.pop(gesture_id, None)
