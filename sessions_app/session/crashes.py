"""Files each crash of a session's apps when it happens, on the step whose input came before it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from agentweb.core import events
from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from agentweb.core.schema import CrashReport
from devices.fleet.phone import Phone
from devices.logcat.crashes import Found
from devices.parsers.stacks import short_stack
from sessions_app.session import incidents
from traces.failures import bundles
from traces.failures.regrouping import take_over_earlier_failure
from traces.masking.masker import Masker
from traces.models import Bundle, Step
from traces.recording.recorder import Recorder, group_of

logger = logging.getLogger(__name__)

SCENE_S = 15.0
_MATTERS_S = 120.0
# By then Android has said whether a crashed app had an activity.
_ACTIVITY_KNOWN_S = 3.0
_MOST_UNTOLD = 20


@dataclass
class SeenCrash:
    found: Found
    report: CrashReport
    scene: bundles.Scene
    step: Step | None = None
    bundle: Bundle | None = None

    def for_reply(self, diagnostic_id: str, masker: Masker | None) -> CrashReport:
        """The bundle has the whole stack."""
        report = CrashReport(**masker.mask_json(self.report.model_dump())) if masker else self.report
        told: dict[str, Any] = {"stack": short_stack(report.stack, report.package)}
        if (step := self.step) and step.diagnostic_id not in ("", diagnostic_id):
            told["after"] = {"diagnostic_id": step.diagnostic_id, "did": step.headline}
        return report.model_copy(update=told)


class SessionCrashes:
    """A thread files crashes between commands. A command checks too, so that no input precedes the filing."""

    def __init__(
        self,
        phone: Phone,
        recorder: Recorder,
        packages: set[str],
        retrace: Callable[[CrashReport], CrashReport],
    ) -> None:
        self._phone, self._recorder, self._packages, self._retrace = phone, recorder, packages, retrace
        self._looked_up_to = phone.crashes.latest
        self._undecided: list[Found] = []
        self._unfiled: list[SeenCrash] = []
        self._unassembled: deque[Bundle] = deque()
        self._untold: deque[SeenCrash] = deque(maxlen=_MOST_UNTOLD)
        self._recent: deque[tuple[float, CrashReport]] = deque(maxlen=3)
        self._lock = threading.RLock()
        self._is_closed = False
        self._thread_is_due = threading.Lock()
        phone.crashes.subscribers.append(self._wake)

    @property
    def untold(self) -> list[SeenCrash]:
        return list(self._untold)

    def ensure_watching(self, deadline: Deadline) -> None:
        self._phone.crashes.ensure_following(deadline, self._time_since_last_record)

    def _time_since_last_record(self) -> timedelta | None:
        """Each crash from before the session's last command or bundle has been filed."""
        trace = self._recorder.trace
        times = [
            trace.steps.exclude(diagnostic_id="").aggregate(last=Max("finished_at"))["last"],
            trace.bundles.aggregate(last=Max("created_at"))["last"],
        ]
        return timezone.now() - max(filter(None, times)) if any(times) else None

    def tell(self) -> list[SeenCrash]:
        """Each is given to the session's caller once."""
        with self._lock:
            told = list(self._untold)
            self._untold.clear()
        return told

    def give_back(self, crashes: list[SeenCrash]) -> None:
        """For those that were told in a reply that never reached the caller."""
        with self._lock:
            self._untold = deque([*crashes, *self._untold], maxlen=_MOST_UNTOLD)

    def recent(self) -> list[dict[str, Any]]:
        """The crashes of the last two minutes, which may explain a failure."""
        since = time.monotonic() - _MATTERS_S
        return [report.model_dump(mode="json") for at, report in list(self._recent) if at > since]

    def look(self, deadline: Deadline) -> list[SeenCrash]:
        """Returns the new ones, and captures the screen for them."""
        with self._lock:
            new = self._take_ours()
            scene: bundles.Scene | None = None
            seen = []
            for found in new:
                if why := self._phone.crashes.why_screen_is_later(found):
                    its_scene = bundles.Scene(missing=dict.fromkeys(("screenshot", "tree"), why))
                else:
                    its_scene = scene = scene or scene_for_bundle(self._phone, deadline)
                report = self._retrace(CrashReport(**found.crash.as_json()))
                seen.append(SeenCrash(found, report, its_scene))
                self._recent.append((found.happened_at, report))
            self._unfiled += seen
            self._untold += seen
            return seen

    def _take_ours(self) -> list[Found]:
        """Those of apps that the session has seen or launched, or that had an activity."""
        arrived = self._phone.crashes.since(self._looked_up_to)
        self._looked_up_to = arrived[-1].number if arrived else self._looked_up_to
        candidates, self._undecided, ours = [*self._undecided, *arrived], [], []
        for found in candidates:
            if found.had_activity or found.crash.package in self._packages:
                ours.append(found)
            elif time.monotonic() - found.happened_at < _ACTIVITY_KNOWN_S:
                self._undecided.append(found)
        return ours

    def file(self, *, at_once: bool = False) -> None:
        """A crash waits for the step of a command that is still running, unless `at_once`."""
        with self._lock:
            for seen in list(self._unfiled):
                seen.step = seen.step or self._step_of(seen, at_once)
                if seen.step and seen.step.pk:
                    self._open_bundle(seen, seen.step)
                    self._unfiled.remove(seen)

    def try_filing(self) -> None:
        """A database that is away must not fail a command. The next one tries again."""
        try:
            self.file()
        except Exception:
            logger.exception("A crash was not filed yet")

    def _step_of(self, seen: SeenCrash, at_once: bool) -> Step | None:
        trace, sender = self._recorder.trace, seen.found.sender
        if sender:
            # Read first, since a command that has ended has written its step.
            is_running = sender.ended_at > time.monotonic()
            step = trace.steps.filter(diagnostic_id=sender.diagnostic_id).order_by("-number").first()
            # A trace that was stopped has its verdict and its archive.
            if step and not trace.parts.filter(last_number__gte=step.number).exists():
                return step
            if is_running and not step and not at_once:
                return None
        secrets = self._recorder.secrets
        headline = secrets.past.mask(incidents.of_crash(seen.report, secrets).bundle.title)[:500]
        seen.step = Step(command="crash", headline=headline, crashed=True)
        add_step(self._recorder, seen.step, seen.scene)
        return seen.step

    def _open_bundle(self, seen: SeenCrash, step: Step) -> None:
        step.crashed = True
        step.save(update_fields=["crashed"])
        incident = incidents.of_crash(seen.report, self._recorder.secrets)
        masked = self._recorder.secrets.past.mask_json(incident.bundle.crashes[0])
        take_over_earlier_failure(masked, incident.signature or "")
        bundles.open_bundle(self._recorder, incident.bundle, step, seen.scene, incident.signature)
        seen.bundle, seen.scene = incident.bundle, bundles.Scene()
        self._unassembled.append(incident.bundle)
        events.hint(group_of(self._recorder.trace.pk), "step.crashed")

    def assemble(self) -> None:
        """Reads the rest of each bundle, which needs no turn at the device."""
        with suppress(IndexError):
            while True:
                bundles.assemble(self._unassembled.popleft(), self._phone)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            with suppress(ValueError):
                self._phone.crashes.subscribers.remove(self._wake)

    def _wake(self) -> None:
        if self._thread_is_due.acquire(blocking=False):
            threading.Thread(target=self._file_between_commands, name="filing", daemon=True).start()

    def _file_between_commands(self) -> None:
        turn = None
        try:
            # Without a turn the screen is still worth having, since this only reads it.
            with suppress(CommandError):
                turn = self._phone.lane.join(Deadline.after(SCENE_S))
                turn.take()
            self._thread_is_due.release()
            try:
                with self._lock:
                    if not self._is_closed:
                        self.look(Deadline.after(SCENE_S))
                        self.try_filing()
            finally:
                if turn:
                    turn.leave()
            self.assemble()
        except Exception:
            logger.exception("A crash was not filed")
        finally:
            connection.close()


def scene_for_bundle(phone: Phone, deadline: Deadline) -> bundles.Scene:
    """Keeps the automation server running meanwhile, and gives up after `SCENE_S`."""
    with phone.held():
        return bundles.capture_scene(phone, Deadline.after(min(SCENE_S, deadline.remaining_s())))


def add_step(recorder: Recorder, step: Step, scene: bundles.Scene) -> None:
    """For a bundle that belongs to no command."""
    if scene.tree:
        step.after_dump_file, step.after_windows_file, _ = recorder.keep_tree(scene.tree)
    recorder.add(step, {})
