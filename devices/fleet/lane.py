"""A device's commands take turns, in the order in which they came."""

import threading
from collections import deque

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError

MAX_COMMANDS = 64


class Lane:
    def __init__(self, serial: str) -> None:
        self.serial = serial
        self._line: deque[Turn] = deque()
        self._members: set[Turn] = set()
        self._changed = threading.Condition()

    @property
    def is_busy(self) -> bool:
        return bool(self._line)

    def join(self, deadline: Deadline) -> "Turn":
        turn = Turn(self, deadline)
        with self._changed:
            if len(self._members) >= MAX_COMMANDS:
                raise CommandError(
                    Code.QUEUE_FULL,
                    f"{MAX_COMMANDS} commands are already waiting for {self.serial}.",
                    "Wait for a reply before sending the next command.",
                )
            self._members.add(turn)
            self._line.append(turn)
        return turn

    def wait_for(self, turn: "Turn") -> None:
        with self._changed:
            if turn not in self._line:
                self._line.append(turn)
            while self._line[0] is not turn:
                if not turn.deadline.remaining_s():
                    raise CommandError(
                        Code.DEADLINE,
                        f"The deadline passed while {self.serial} was busy with earlier commands.",
                        "Try again when they have finished.",
                    )
                # Woken at intervals too, because a cancellation does not notify.
                self._changed.wait(min(turn.deadline.remaining_s(), 0.25))

    def release(self, turn: "Turn", *, for_good: bool) -> None:
        with self._changed:
            if turn in self._line:
                self._line.remove(turn)
            if for_good:
                self._members.discard(turn)
            self._changed.notify_all()


class Turn:
    """A place in a lane. Only the thread whose turn it is reads the screen or sends input."""

    def __init__(self, lane: Lane, deadline: Deadline) -> None:
        self._lane = lane
        self.deadline = deadline

    def take(self) -> None:
        self._lane.wait_for(self)
        self.deadline.check()

    def yield_for(self, seconds: float) -> None:
        """Lets others use the device meanwhile, so a person can dismiss what an agent waits on."""
        self._lane.release(self, for_good=False)
        self.deadline.sleep(seconds)
        self.take()

    def leave(self) -> None:
        self._lane.release(self, for_good=True)
