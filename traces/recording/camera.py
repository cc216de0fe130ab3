"""Takes a started trace's pictures beside its commands' looks, and stores them after their replies.

All that lies between two inputs is one scene. A picture belongs to a step only if it has arrived within the
step's scene, so one picture can serve as a step's "after" and the next one's "before".
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from agentweb.core import events
from agentweb.core.caches import MB
from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.fleet.phone import Observation, Phone
from devices.fleet.signals import screen_seen
from devices.screen import Screen
from devices.screen.doubts import STARTING
from devices.screen.motion import ANIMATION_S, GAP_S, Unrest
from traces.models import Step
from traces.recording import frames
from traces.recording.recorder import Recorder, group_of
from traces.store import files

logger = logging.getLogger(__name__)

_CALL_S = 5.0
# The tree has an input's effect at once, and the display two frames later.
_DRAWN_S = 0.035
_SHOTS_KEPT = 4
_SHOTS_AT_ONCE = 2
# One for the tree, one after a picture that may show a secret, and one more if that had moved.
_MOST_PEEKS = 3
# A start that takes longer may be stuck.
_START_S = 3.0
_LARGEST_KEPT_AT_REST = 8 * MB

# A new thread for each frame would connect to the database anew.
_store_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="frames")


@dataclass(eq=False)
class _Shot:
    # The last tree that was read before it was asked for, and the first that was asked for after it came.
    opening: Screen | None
    closing: Screen | None = None
    # The tree that it is taken to show.
    tree: Screen | None = None
    # A secret may show, so both trees must agree on what to black out.
    is_guarded: bool = False
    is_spoiled: bool = False
    picture: bytes | None = None
    came_at: float = 0.0
    is_over: threading.Event = field(default_factory=threading.Event)

    @property
    def is_ready(self) -> bool:
        return bool(self.came_at) and (self.closing is not None or not self.is_guarded)


@dataclass(eq=False)
class Frame:
    """One side of one step. Without a tree, it takes the next that is at rest."""

    side: Literal["before", "after"]
    seen: Observation | None
    shot: _Shot | None = None
    is_decided: bool = False
    step: Step | None = None
    # The step's own tree, which may also have the words that only pixels show.
    recorded: Observation | None = None


class _OvertakenError(Exception):
    """A command has come, whose own look will serve."""


class Camera:
    def __init__(self, recorder: Recorder, phone: Phone) -> None:
        self._recorder, self._phone = recorder, phone
        self._lock = threading.RLock()
        self._scene = phone.last_input_at
        self._latest: Observation | None = None
        # Of any scene, for the display's size.
        self._last_screen: Screen | None = None
        self._shots: deque[_Shot] = deque(maxlen=_SHOTS_KEPT)
        self._waiting: list[Frame] = []
        self._threads: list[threading.Thread] = []
        self._storing: list[Future[None]] = []
        # The one thread that may look in the absence of commands.
        self._stand_in: threading.Thread | None = None

    def look(self, read: Callable[[], Observation], *, is_first: bool) -> Observation:
        """A command's look, with a picture beside it if the screen may have none."""
        with self._lock:
            self._take_over(None)
            earlier = self._latest
            known = self._showing(earlier)
            if is_first:
                is_wanted = not known or known.is_over.is_set()
            else:
                is_wanted = not known and not (earlier and _is_unfinished(earlier))
            has_room = sum(not shot.is_over.is_set() for shot in self._shots) < _SHOTS_AT_ONCE
            shot = self._shoot(None) if is_wanted and has_room else None
        seen = read()
        with self._lock:
            # If the screen has just changed, the picture may be from before that.
            is_calm = (is_first or not earlier) and not seen.unrest
            if shot and (is_calm or _is_same(shot.opening, seen.screen)):
                self._label(shot, seen.screen)
            self._note(seen, self._phone.last_look_began)
        return seen

    def with_picture(self, seen: Observation, read: Callable[[], Observation]) -> Observation:
        """For the look that input may follow. After a long wait for a picture, it returns a newer look."""
        for is_last_try in (False, True):
            with self._lock:
                if seen.unrest in (Unrest.STARTING, Unrest.MOVING) or self._showing(seen, ready=True):
                    break
                shot = self._showing(seen) or self._shoot(seen.screen)
            shot.is_over.wait()
            if shot.is_ready and self._phone.motion.is_fresh(time.monotonic()):
                break
            seen = read()
            with self._lock:
                # A screen with a clock on it is never the same twice.
                if is_last_try:
                    self._label(shot, seen.screen)
                self._note(seen, self._phone.last_look_began)
        return seen

    def frame(self, side: Literal["before", "after"], seen: Observation | None) -> Frame:
        with self._lock:
            self._follow_scene()
            for earlier in self._waiting:
                earlier.seen = earlier.seen or seen
            self._waiting.append(frame := Frame(side, seen))
            self._serve()
        return frame

    def before_change(self) -> None:
        """Gives each frame its picture now or never."""
        with self._lock:
            self._take_over(None)
            coming = [
                self._showing(it.seen) for it in self._waiting if not self._showing(it.seen, ready=True)
            ]
        for shot in filter(None, coming):
            shot.is_over.wait()
        with self._lock:
            self._serve(is_last_chance=True)

    def after_change(self) -> None:
        """For a change that no input has made, such as a setting's."""
        with self._lock:
            self._scene = -1.0
            self._follow_scene()

    def attach(self, frame: Frame, step: Step, recorded: Observation | None) -> None:
        with self._lock:
            frame.step, frame.recorded = step, recorded
            self._store_if_due(frame)

    def stand_by(self) -> None:
        """Unless a command looks soon, the camera does so itself."""
        with self._lock:
            if self._waiting and not self._stand_in:
                self._stand_in = threading.Timer(ANIMATION_S, self._catch_up)
                self._start(self._stand_in)
            self._let_go()

    def finish(self) -> None:
        """Returns when every step so far has its frames."""
        with self._lock:
            self._take_over(threading.current_thread())
        self._catch_up()
        while running := [thread for thread in self._threads if thread.is_alive()]:
            running[0].join()
        wait(self._storing)

    def _take_over(self, stand_in: threading.Thread | None) -> None:
        if isinstance(self._stand_in, threading.Timer):
            self._stand_in.cancel()
        self._stand_in = stand_in
        self._follow_scene()

    def _catch_up(self) -> None:
        give_up_at = time.monotonic() + _START_S
        with suppress(_OvertakenError):
            with suppress(CommandError):
                for _ in range(_MOST_PEEKS):
                    self._await_pictures()
                    self._peek(give_up_at)
            self._await_pictures()
            with self._lock:
                self._require_turn()
                self._serve(is_last_chance=True)
                self._stand_in = None
                self._let_go()

    def _let_go(self) -> None:
        """A huge screen is not worth its memory for the sake of the next step's picture."""
        if not self._waiting and self._latest and self._latest.size > _LARGEST_KEPT_AT_REST:
            self._latest = self._last_screen = None
            self._shots.clear()

    def _await_pictures(self) -> None:
        for shot in list(self._shots):
            shot.is_over.wait()

    def _peek(self, give_up_at: float) -> None:
        """A look outside the lane, for which no command waits."""
        with self._lock:
            self._require_turn()
            is_needed = any(frame.seen is None or self._showing(frame.seen) for frame in self._waiting)
            # The session may have lost the device, and then nobody would stop a server that this started.
            if not (is_needed and self._phone.automation.status.answers):
                return
            scene, earlier = self._scene, self._last_screen
        while True:
            began = time.monotonic()
            seen = Observation.of(*self._phone.read_outputs(Deadline.after(_CALL_S)), self._latest)
            if not _may_be_old_page(seen.screen, earlier):
                break
            if began >= give_up_at and seen.screen.unreliable is STARTING:
                seen = replace(seen, unrest=Unrest.STARTING)
                break
            earlier = seen.screen
            self._wait_in_turn(ANIMATION_S)
            if began >= give_up_at + _START_S or not self._phone.automation.status.answers:
                return
        with self._lock:
            self._require_turn()
            if scene == self._scene:
                screen_seen.send(Phone, phone=self._phone, screen=seen.screen)
                self._note(seen, began)

    def _wait_in_turn(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            time.sleep(GAP_S)
            with self._lock:
                self._require_turn()

    def _require_turn(self) -> None:
        if self._stand_in is not threading.current_thread():
            raise _OvertakenError
        self._follow_scene()

    def _follow_scene(self) -> None:
        if self._scene != self._phone.last_input_at:
            self._serve(is_last_chance=True)
            self._scene, self._latest = self._phone.last_input_at, None
            self._shots.clear()

    def _note(self, seen: Observation, began: float) -> None:
        self._latest, self._last_screen, secrets = seen, seen.screen, self._recorder.secrets
        for shot in self._shots:
            if shot.is_guarded and not shot.closing and 0 < shot.came_at <= began:
                shot.closing = seen.screen
                hidden = [frames.hidden_areas(it, secrets) for it in (shot.opening, shot.closing) if it]
                # The display shows a new page before any tree does.
                shot.is_spoiled |= hidden[0] != hidden[-1] or seen.screen.unreliable is STARTING
        if not seen.unrest:
            for frame in self._waiting:
                frame.seen = frame.seen or seen
        self._serve()

    def _showing(self, seen: Observation | None, *, ready: bool = False) -> _Shot | None:
        """The newest picture of this screen."""
        shots = (
            shot for shot in reversed(self._shots) if not shot.is_spoiled and (shot.is_ready or not ready)
        )
        return next((shot for shot in shots if seen and _is_same(shot.tree, seen.screen)), None)

    def _shoot(self, tree: Screen | None) -> _Shot:
        shot = _Shot(_screen_of(self._latest), is_guarded=self._recorder.secrets.may_show)
        if tree:
            self._label(shot, tree)
        self._shots.append(shot)
        self._start(threading.Thread(target=self._expose, args=[shot, self._scene]))
        return shot

    def _label(self, shot: _Shot, tree: Screen) -> None:
        shot.tree = tree
        shot.is_guarded |= self._recorder.secrets.may_show or any(n.password and n.value for n in tree.nodes)
        shot.is_spoiled |= shot.is_guarded and shot.opening is None

    def _expose(self, shot: _Shot, scene: float) -> None:
        try:
            time.sleep(0 if shot.opening else _DRAWN_S)
            with suppress(CommandError):
                shot.picture = frames.grab_frame(
                    self._phone, self._last_screen, Deadline.after(_CALL_S), is_small=True
                )
            with self._lock:
                if scene == self._phone.last_input_at:
                    shot.came_at = time.monotonic()
                self._follow_scene()
                self._serve(may_shoot=False)
        finally:
            shot.is_over.set()

    def _serve(self, *, is_last_chance: bool = False, may_shoot: bool = True) -> None:
        latest = _screen_of(self._latest)
        for frame in list(self._waiting):
            if is_last_chance:
                frame.seen = frame.seen or self._latest
            shot = self._showing(frame.seen, ready=is_last_chance)
            if is_last_chance or (shot and shot.is_ready):
                frame.shot, frame.is_decided = shot, True
                self._waiting.remove(frame)
                self._store_if_due(frame)
            elif may_shoot and not shot and frame.seen and _is_same(latest, frame.seen.screen):
                self._shoot(frame.seen.screen)

    def _store_if_due(self, frame: Frame) -> None:
        if frame.is_decided and frame.step:
            unfinished = [job for job in self._storing if not job.done()]
            self._storing = [*unfinished, _store_threads.submit(self._store, frame, frame.step)]

    def _store(self, frame: Frame, step: Step) -> None:
        columns, shot, side = {}, frame.shot, frame.side
        try:
            if frame.seen and not frame.recorded:
                tree = self._recorder.keep_tree(frame.seen)
                columns = {f"{side}_dump_file": tree.dump_file, f"{side}_windows_file": tree.windows_file}
            if shot and shot.picture:
                screens = [shot.tree, _screen_of(frame.recorded)]
                screens += [shot.opening, shot.closing] if shot.is_guarded else []
                if masked := frames.blacked_out(shot.picture, filter(None, screens), self._recorder.secrets):
                    columns[f"{side}_frame_file"] = files.put(masked, "jpg")
            # A step that still waits for the database is written with them.
            vars(step).update(columns)
            if columns and Step.objects.filter(pk=step.pk).update(**columns):
                events.hint(group_of(step.trace_id), "step.recorded")
        except Exception:
            logger.exception("A frame of step %s was not stored", step.diagnostic_id)

    def _start(self, thread: threading.Thread) -> None:
        thread.name, thread.daemon = "camera", True
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]


def _is_unfinished(seen: Observation) -> bool:
    """Then the next look cannot be the last, and needs no picture."""
    return seen.unrest is Unrest.LOADING or bool(seen.screen.windows and seen.screen.windows.starting)


def _may_be_old_page(screen: Screen, earlier: Screen | None) -> bool:
    """The old page's tree stays while an activity starts, and for a moment after it has the focus."""
    if screen.unreliable is STARTING:
        return True
    return earlier is not None and (earlier.unreliable is STARTING or earlier.activity != screen.activity)


def _screen_of(seen: Observation | None) -> Screen | None:
    return seen.screen if seen else None


def _is_same(one: Screen | None, other: Screen) -> bool:
    return one is not None and one.signature == other.signature


_cameras: dict[int, Camera] = {}


def camera_of(recorder: Recorder, phone: Phone) -> Camera:
    if recorder.trace.pk not in _cameras:
        _cameras[recorder.trace.pk] = Camera(recorder, phone)
    return _cameras[recorder.trace.pk]


def finish(recorder: Recorder) -> None:
    """Call it before anything reads the frames of the latest steps."""
    if camera := _cameras.pop(recorder.trace.pk, None):
        camera.finish()
