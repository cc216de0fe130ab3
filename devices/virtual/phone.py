"""The phone as its launcher and tests see it."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from .adbd.services import BANNER, find_service
from .adbd.transport import Daemon
from .apps.preinstalled import preinstalled
from .apps.shop.store import Order, shop_data
from .automation.server import AutomationSlot
from .faults import Faults
from .records import Element, Input, Request
from .scrcpy.server import SERVER_CLASS as SCRCPY_CLASS
from .system.android import Android, Root
from .system.notices import SHORT_S
from .system.processes import SHELL_UID, Process
from .system.timeline import Timeline
from .ui.saved import load_screen, parse_screen
from .ui.views import View
from .ui.windows import short_component

SERVER_JAR = "/data/local/tmp/u2.jar"
RIVAL = "uiautomator"


class VirtualPhone:
    """An Android 14 phone that real adb connects to: call `listen`, then `adb connect 127.0.0.1:PORT`.

    With `screens` it shows those saved dumps in place of its apps. An `instant` phone records how long a
    touch was to be held without waiting that long.
    """

    def __init__(self, screens: Sequence[Path] = (), instant: bool = True) -> None:
        self._screens = [Path(path) for path in screens]
        self._android = Android(instant)
        self._automation = AutomationSlot(self._android)
        self._daemon = Daemon(BANNER, partial(find_service, self._android, self._automation), self.faults)
        self._boot()
        self.faults.watch(self._apply_fault)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def listen(self, port: int = 0) -> int:
        """Serve on a loopback port from background threads, and return the port."""
        return self._daemon.listen(port)

    def close(self) -> None:
        self._daemon.close()
        for stop in list(self._android.before_power_off):
            stop()
        self.kill_automation()

    def reset(self) -> None:
        """Back to how it started, but keeping adb's connection and the automation server."""
        android = self._android
        with android.lock:
            self.faults.clear()
            jar = android.files.find(SERVER_JAR)
            self._boot()
            if jar:
                android.files.place(SERVER_JAR, jar.data)
            self.clear_records()

    # Setting the scene. None of this is recorded as input.

    def take_time(self, seed: int | None, start_ms: float | None = None) -> None:
        """Until `reset` or a seed of None, starts, slides, loading, flings and reads take time."""
        with self._android.lock:
            self._android.timeline.advance(math.inf)
            with self._android.changing():
                self._android.timeline = Timeline(seed, start_ms)

    def show(self, xml: str, *later_screens: str) -> None:
        """Put hand-written dumps on the screen until `reset`, or until `am start` opens an app."""
        self._android.show([parse_screen(text) for text in (xml, *later_screens)])

    def launch(self, package: str, activity: str | None = None) -> None:
        """Open an app as its icon does, or go straight to one of its activities, such as ".CartActivity"."""
        android = self._android
        with android.changing():
            android.slideshow = None
            if activity:
                android.activities.start(
                    package, package + activity if activity.startswith(".") else activity
                )
            else:
                android.activities.launch(package)

    def rotate(self, rotation: int) -> None:
        """Turn the display to 0, 1, 2 or 3 quarter turns."""
        self._android.rotate(rotation)

    def log(self, message: str, tag: str = "Test", level: str = "I") -> None:
        """Write to logcat as the app in front."""
        with self._android.lock:
            process = self._android.activities.ensure_process(self.foreground.partition("/")[0])
            self._android.log.write(level, tag, message, process.pid)

    def root(self, how: Root | None) -> None:
        """Root the phone until `reset`."""
        self._android.root = how

    def toast(self, text: str, seconds: float = SHORT_S) -> None:
        self._android.notices.toast(text, seconds)

    def sleep(self, lock: bool = True, pin: str | None = None) -> None:
        """Turn the screen off, with this kind of screen lock until `reset`."""
        android = self._android
        with android.changing():
            android.keyguard.enabled, android.keyguard.pin, android.screen_on = lock, pin, False
            android.keyguard.lock()

    def kill_automation(self) -> None:
        if server := self._automation.server:
            server.kill()

    def kill_scrcpy(self) -> None:
        for process in self._scrcpy_processes():
            if process.on_kill:
                process.on_kill()

    @property
    def android(self) -> Android:
        """Its whole state, for a part that is attached from outside, such as a JVM."""
        return self._android

    @property
    def faults(self) -> Faults:
        return self._android.faults

    # What it received

    @property
    def inputs(self) -> list[Input]:
        return self._android.records.inputs.entries()

    @property
    def requests(self) -> list[Request]:
        return self._android.records.requests.entries()

    @property
    def unknown_commands(self) -> list[str]:
        return self._android.records.unknown_commands.entries()

    def clear_records(self) -> None:
        self._android.records.clear()

    # Its true state

    @property
    def automation_running(self) -> bool:
        return self._automation.server is not None

    @property
    def scrcpy_servers(self) -> int:
        return len(self._scrcpy_processes())

    @property
    def is_busy(self) -> bool:
        """Whether something is still starting, sliding, loading or flinging."""
        with self._android.lock:
            self._android.frame()
            return self._android.timeline.is_busy

    @property
    def busy_periods(self) -> list[tuple[float, float]]:
        """From when to when its apps have started, slid or loaded since `take_time`, by `time.monotonic`."""
        with self._android.lock:
            self._android.frame()
            return self._android.timeline.busy_periods()

    @property
    def finger_is_down(self) -> bool:
        return self._android.touchscreen.is_touched

    @property
    def clipboard(self) -> str | None:
        return self._android.clipboard

    @clipboard.setter
    def clipboard(self, text: str | None) -> None:
        self._android.clipboard = text

    @property
    def foreground(self) -> str:
        """The activity in front, such as "com.android.settings/.Settings"."""
        app = self._android.frame().app
        return short_component(app.package, app.activity) if app else ""

    @property
    def locked(self) -> bool:
        return self._android.keyguard.showing

    @property
    def keyboard_shown(self) -> bool:
        return self._android.frame().keyboard is not None

    @property
    def wifi(self) -> bool:
        return self._android.is_on("wifi_on")

    @property
    def signed_in_as(self) -> str | None:
        return shop_data(self._android).user

    @property
    def cart(self) -> dict[str, int]:
        """The shop's cart: how many of each product, by name."""
        with self._android.lock:
            return shop_data(self._android).cart_by_name()

    @property
    def orders(self) -> list[Order]:
        return list(shop_data(self._android).orders)

    def elements(self, resource_id: str) -> list[Element]:
        """The visible views with that id, which may be given without its package."""
        with self._android.lock:
            return [Element.of(view) for view in self._views(resource_id)]

    def field_value(self, resource_id: str) -> str:
        """What a field of the screen really holds: no hint, no bullets, no dots for emoji."""
        with self._android.lock:
            editors = [view.editor for view in self._views(resource_id) if view.editor]
            if not editors and not self._android.slideshow:
                scrolled_away = self._android.activities.top.fields.get(resource_id.rpartition("/")[2])
                editors = [scrolled_away] if scrolled_away else []
        if len(editors) != 1:
            raise LookupError(f"{len(editors)} fields of {self.foreground} have the id {resource_id!r}.")
        return editors[0].value

    def screenshot(self) -> bytes | None:
        """The PNG that `screencap -p` would give."""
        return self._android.capture()

    def _scrcpy_processes(self) -> list[Process]:
        return [process for process in self._android.processes.all() if SCRCPY_CLASS in process.arguments]

    def _views(self, resource_id: str) -> list[View]:
        views = (view for window in self._android.frame().windows for view in window.root.walk())
        return [
            view for view in views if resource_id in (view.resource_id, view.resource_id.rpartition("/")[2])
        ]

    def _boot(self) -> None:
        screens = [load_screen(path) for path in self._screens]
        self._android.boot(preinstalled())
        if screens:
            self._android.show(screens)

    def _apply_fault(self, name: str) -> None:
        android, faults = self._android, self.faults
        if name in ("offline", "unauthorized"):
            self._daemon.apply_faults()
        with android.changing():
            if name == "anr" and faults.anr:
                android.activities.report_anr(faults.anr)
            elif name == "rival_automation" and faults.rival_automation:
                self.kill_automation()
                android.processes.spawn(RIVAL, SHELL_UID, on_kill=partial(setattr, faults, name, False))
            elif name == "rival_automation" and (rival := android.processes.named(RIVAL)):
                android.processes.remove(rival)
