"""Activities, their tasks, and the life of app processes."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ..ui import theme, widgets
from ..ui.geometry import Rect
from ..ui.shapes import Box
from ..ui.views import TextField, View
from ..ui.windows import identity, short_component
from . import health
from .processes import Process

if TYPE_CHECKING:
    from .android import Android

LAUNCHER = "com.android.launcher3"
MAIN, CATEGORY_LAUNCHER = "android.intent.action.MAIN", "android.intent.category.LAUNCHER"


@dataclass(frozen=True)
class Layout:
    display: Rect
    content: Rect  # between the system bars
    keyboard_top: int  # the bottom of `content` while the keyboard is hidden

    @property
    def above_keyboard(self) -> Rect:
        return self.content._replace(bottom=self.keyboard_top)


class Activity:
    """One screen of an app. Its views are built afresh from its state after every change."""

    package: str
    name: str  # the full class name
    floating: ClassVar[bool] = False  # drawn as a dialog over the activity below
    resizes: ClassVar[bool] = False  # its content ends at the keyboard, as with `adjustResize`
    dark: ClassVar[bool] = False  # the system bars need light icons

    def __init__(self, android: Android) -> None:
        self.android = android
        self.fields: dict[str, TextField] = {}  # by resource id, in focus order
        self.focus: TextField | None = None
        # Set as it is put on a task.
        self.task_id = self.instance = self.pid = 0
        self.is_cold = False  # its process was started for it
        self.has_drawn = False
        self.extras: dict[str, object] = {}  # of the intent that started it

    @property
    def component(self) -> str:
        return short_component(self.package, self.name)

    def content(self, layout: Layout) -> list[View]:
        raise NotImplementedError

    def build(self, layout: Layout) -> View:
        return widgets.decor(layout.display, self.content(layout), Box(layout.display, theme.SURFACE))

    def dialog(self, layout: Layout) -> View | None:
        """The root of a dialog that is open over this activity. Back and outside touches call `back`."""
        return None

    def open_link(self, uri: str) -> None:
        """Receive the data of the intent that started this activity."""

    def on_first_frame(self) -> None:
        """It is on the screen for the first time."""

    def back(self) -> None:
        self.finish()

    def finish(self) -> None:
        self.android.activities.finish(self)

    def field_view(self, bounds: Rect, resource_id: str) -> View:
        editor = self.fields[resource_id]
        return widgets.text_field(bounds, editor, resource_id, editor is self.focus)


class IntentFilter(NamedTuple):
    """What Android compares to tell whether two intents for one activity are the same."""

    action: str = ""
    categories: frozenset[str] = frozenset()
    data: str = ""


FROM_ICON = IntentFilter(MAIN, frozenset([CATEGORY_LAUNCHER]))


@dataclass(eq=False)
class Task:
    id: int
    package: str
    stack: list[Activity] = field(default_factory=list)
    # The class and the rest of the intent that began it.
    root: str = ""
    intent: IntentFilter = FROM_ICON


def activity_record(component: str, task_id: int, instance: int) -> str:
    return f"ActivityRecord{{{identity(f'{component}{task_id} {instance}')} u0 {component} t{task_id}}}"


class ActivityManager:
    def __init__(self, android: Android) -> None:
        self._android = android
        self._task_ids = itertools.count(7)
        self._instances = itertools.count(1)
        self.tasks: list[Task] = []  # back to front

    @property
    def top(self) -> Activity:
        return self.tasks[-1].stack[-1]

    @property
    def showing(self) -> list[Activity]:
        """The top activity and those that show behind it, back to front."""
        stack = self.tasks[-1].stack
        return stack[max((i for i, activity in enumerate(stack) if not activity.floating), default=0) :]

    def task_of(self, package: str) -> Task | None:
        return next((task for task in self.tasks if task.package == package), None)

    def go_home(self) -> None:
        if task := self.task_of(LAUNCHER):
            del task.stack[1:]
        self.switch_to(LAUNCHER)

    def launch(self, package_name: str) -> None:
        """Open an app as its icon does."""
        package = self._android.packages[package_name]
        class_name = package.launcher_activity or next(iter(package.activities))
        self.start_task(package_name, class_name, FROM_ICON, reset_task=True)

    def switch_to(self, package_name: str) -> None:
        if task := self.task_of(package_name):
            self._bring_to_front(task)
        else:
            self.launch(package_name)

    def start_task(
        self,
        package_name: str,
        class_name: str,
        intent: IntentFilter,
        *,
        reset_task: bool = False,
        clear_top: bool = False,
    ) -> Activity | None:
        """A start from outside the app, as `ActivityStarter` decides it. None if its task only came back."""
        task = self.task_of(package_name)
        if task and clear_top:
            same = [at for at, activity in enumerate(task.stack) if activity.name == class_name]
            started = self.start(package_name, class_name)
            del task.stack[same[-1] if same else -1 : -1]
            return started
        if task and (task.intent == intent if task.root == class_name else reset_task):
            self._bring_to_front(task)
            return None
        return self.start(package_name, class_name, intent)

    def start(self, package_name: str, class_name: str, intent: IntentFilter = FROM_ICON) -> Activity:
        is_cold = not self._android.processes.named(package_name)
        activity = self._android.packages[package_name].activities[class_name](self._android)
        activity.is_cold = is_cold
        task = self.task_of(package_name) or Task(next(self._task_ids), package_name, [], class_name, intent)
        self._bring_to_front(task)
        self.push(activity)
        return activity

    def push(self, activity: Activity) -> None:
        """Put an activity, of whichever app, on top of the front task."""
        log = self._android.log
        log.system("I", "ActivityTaskManager", f"START u0 {{cmp={activity.component}}} with LAUNCH_MULTIPLE")
        activity.pid = self.ensure_process(activity.package).pid
        activity.task_id, activity.instance = self.tasks[-1].id, next(self._instances)
        self.tasks[-1].stack.append(activity)
        self._android.keyboard.hide()

    def note_drawn(self, took_ms: int) -> None:
        activity = self.top
        if not activity.has_drawn:
            took = f"{took_ms // 1000}s{took_ms % 1000}" if took_ms >= 1000 else took_ms or 112
            message = f"Displayed {activity.component} for user 0: +{took}ms"
            self._android.log.system("I", "ActivityTaskManager", message)
            activity.has_drawn = True
            activity.on_first_frame()

    def finish(self, activity: Activity) -> None:
        for task in self.tasks:
            if activity in task.stack:
                task.stack.remove(activity)
        self._drop_empty_tasks()

    def ensure_process(self, package_name: str) -> Process:
        android = self._android
        if process := android.processes.named(package_name):
            return process
        package = android.packages.get(package_name)
        process = android.processes.spawn(package_name, package.uid if package else 10300)
        android.log.system("I", "ActivityManager", f"Start proc {process.label} for next-top-activity")
        android.log.event("am_proc_start", 0, process.pid, process.uid, package_name, "next-top-activity")
        return process

    def force_stop(self, package_name: str) -> None:
        android = self._android
        android.log.system("I", "ActivityManager", f"Force stopping {package_name} user=0: from pid 2000")
        if android.faults.survive_force_stop:
            return
        if process := android.processes.named(package_name):
            android.log.system(
                "I", "ActivityManager", f"Killing {process.label} (adj 0): stop {package_name}"
            )
        android.notices.cancel_all(package_name)
        self.kill(package_name, health.force_stopped(package_name))

    def crash(self, package_name: str, stack_trace: str) -> None:
        log, process = self._android.log, self.ensure_process(package_name)
        report = f"FATAL EXCEPTION: main\nProcess: {package_name}, PID: {process.pid}\n{stack_trace}"
        log.write("D", "AndroidRuntime", "Shutting down VM", process.pid)
        log.write("E", "AndroidRuntime", report, process.pid, "crash")
        exception, _, message = stack_trace.partition("\n")[0].partition(": ")
        log.event("am_crash", process.pid, 0, package_name, 0, exception, message)
        log.system("W", "ActivityTaskManager", f"  Force finishing activity {self.top.component}")
        log.write("I", "Process", f"Sending signal. PID: {process.pid} SIG: 9", process.pid)
        log.system("I", "ActivityManager", f"Process {package_name} (pid {process.pid}) has died: fg  TOP")
        self._android.health.file_crash(process, stack_trace)
        self.kill(package_name, health.CRASHED)

    def abort(self, package_name: str, message: str) -> None:
        """A crash in native code."""
        android, process = self._android, self.ensure_process(package_name)
        thread = f"{process.pid} ({package_name[-15:]})"
        signal = f"Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid {thread}, pid {thread}"
        android.log.write("F", "libc", signal, process.pid, "crash")
        android.log.write(
            "F", "DEBUG", android.health.file_tombstone(process, message), process.pid + 1, "crash"
        )
        self.kill(package_name, health.CRASHED_NATIVELY)

    def report_anr(self, package_name: str) -> None:
        log, process = self._android.log, self.ensure_process(package_name)
        task = self.task_of(package_name)
        title = f"{package_name}/{task.stack[0].name}" if task else package_name
        reason = (
            f"Input dispatching timed out ({identity(title)} {title} (server) is not responding. "
            "Waited 5005ms for MotionEvent)"
        )
        log.system("I", "WindowManager", f"ANR in Window{{{identity(title)} u0 {title}}}. Reason:{reason}.")
        log.event("am_anr", 0, process.pid, package_name, 0, reason)
        self._android.health.file_anr(process, reason)
        where = f" ({task.stack[0].component})" if task else ""
        log.system(
            "E", "ActivityManager", f"ANR in {package_name}{where}\nPID: {process.pid}\nReason: {reason}"
        )

    def kill_in_background(self, package_name: str) -> None:
        """It passes over an app that shows, or has not yet stopped. The task stays."""
        transitions = self._android.transitions
        in_use = self.showing + ([] if transitions.start.is_over else transitions.leaving)
        if all(activity.package != package_name for activity in in_use):
            self._end_processes(package_name, health.KILLED_IN_BACKGROUND)

    def _end_processes(self, package_name: str, why: health.Reason) -> None:
        android = self._android
        for process in android.processes.all():
            if process.name.partition(":")[0] == package_name:
                android.processes.remove(process)
                android.health.note_exit(process, why)
                android.log.event("am_proc_died", 0, process.pid, process.name, 0, 2)

    def kill(self, package_name: str, why: health.Reason = health.KILLED) -> None:
        android = self._android
        self._end_processes(package_name, why)
        if android.faults.anr == package_name:
            android.faults.anr = None
        if android.slideshow and (app := android.frame().app) and app.package == package_name:
            android.slideshow = None
        if task := self.task_of(package_name):
            task.stack.clear()
            self._drop_empty_tasks()

    def _bring_to_front(self, task: Task) -> None:
        self._android.shade = None
        if self.tasks[-1:] != [task]:
            self._android.keyboard.hide()
        self.tasks = [*(other for other in self.tasks if other is not task), task]
        for activity in task.stack:
            if activity.package == task.package and not self._android.processes.get(activity.pid):
                # It is made anew from its saved state, which for the phone's apps is all of it.
                activity.pid = self.ensure_process(task.package).pid
                activity.is_cold, activity.has_drawn = True, False

    def _drop_empty_tasks(self) -> None:
        self._android.keyboard.hide()
        was_in_front = not self.tasks[-1].stack
        self.tasks = [task for task in self.tasks if task.stack]
        if was_in_front:
            self.go_home()
