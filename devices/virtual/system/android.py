"""All the state of one phone."""

import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from ..adbd.transport import Service
from ..faults import Delay, Faults
from ..records import Records
from ..ui import animation, raster
from ..ui.geometry import Size
from ..ui.saved import SavedScreen
from ..ui.shapes import Scene
from ..ui.windows import Frame
from .activities import ActivityManager
from .compositor import compose
from .files import FileSystem
from .health import Health
from .keyboard import KEYBOARD_PACKAGE, Keyboard
from .keyguard import Keyguard
from .keys import Keys
from .log import Log
from .network import Network
from .notices import Notices
from .packages import InstallSession, Package
from .processes import ROOT_UID, SHELL_UID, Processes
from .slideshow import Slideshow
from .system_ui import SYSTEM_UI
from .timeline import Timeline
from .touch import Touchscreen
from .transitions import Transitions

# adbd itself runs as root; a debug build's `su`; or a root manager's.
Root = Literal["adbd", "aosp", "magisk"]


class Android:
    """Hold `lock` to read the state, and be inside `changing()` to change what is on screen."""

    def __init__(self, instant: bool) -> None:
        self._instant = instant
        self.timeline = Timeline()
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.faults = Faults()
        self.records = Records()
        # These outlive a reset, as do the shell commands that use them.
        self.log = Log()
        self.processes = Processes()
        self.configurator: dict[str, object] = {}  # the automation server's settings
        self.automation_pid = 0
        self.toast_listener: Callable[[str], None] | None = None  # the automation server, while it runs
        self.abstract_sockets: dict[str, Service] = {}
        # Further services of adbd, by the word before the colon. Each is given what follows it.
        self.adb_services: dict[str, Callable[[str], Service | None]] = {}
        self.before_power_off: list[Callable[[], None]] = []  # ends what runs on the host for this phone
        self.network = Network(self)
        self._frame: Frame | None = None
        self.processes.watchers.append(lambda process, started: self.health.follow(process, started))

    def boot(self, packages: Sequence[Package]) -> None:
        self.timeline = Timeline()
        with self.changing():
            self.log.clear()
            self.processes.remove_apps()
            self.files = FileSystem()
            self.media: dict[str, int] = {}  # the media library's id for each path
            self.network.boot()
            self.health: Health = Health(self)
            self.packages: dict[str, Package] = {}
            self.install_sessions: dict[int, InstallSession] = {}
            self.uninstalled: dict[str, Package] = {}
            self.settings = _default_settings()
            self.clipboard: str | None = None
            self.root: Root | None = None
            self.root_prompts = 0  # how often a root manager has asked its user
            self.shade: str | None = None  # the panel that is pulled down
            self.forced_idle = False
            self.deep_idle_enabled = True
            self.last_toast: str | None = None  # as the automation server remembers it
            self.app_ops: dict[tuple[int, str], str] = {}  # by uid and operation
            self.test_providers: dict[str, tuple[float, float] | None] = {}
            self.screen_on = True
            self.rotation = 0
            self.ticks = 0
            self.slideshow: Slideshow | None = None
            self.keyboard = Keyboard(self)
            self.keyguard = Keyguard(self)
            self.notices = Notices(self)
            self.keys = Keys(self)
            self.touchscreen = Touchscreen(self)
            self.activities = ActivityManager(self)
            self.transitions = Transitions(self)
            for package in packages:
                self.add_package(package)
            for name in (SYSTEM_UI, KEYBOARD_PACKAGE):
                self.activities.ensure_process(name)
            self.activities.go_home()

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            self._catch_up()
            try:
                yield
            finally:
                self.transitions.follow()
                self._frame = None
                self.changed.notify_all()

    def frame(self) -> Frame:
        with self.lock:
            self._catch_up()
            if self._frame is None:
                self._frame = compose(self)
            return self._frame

    def _catch_up(self) -> None:
        if self.timeline.advance():
            self._frame = None

    @property
    def instant(self) -> bool:
        return self._instant and not self.timeline.is_timed

    def delay_for(self, call: str) -> Delay:
        slowed = self.faults.delay_for(call)
        return slowed if any(slowed) else self.timeline.delay_for(call)

    def observe(self) -> Frame:
        """The frame for a dump or a screenshot. A screen that never idles differs each time."""
        if self.faults.never_idle:
            with self.changing():
                self.ticks += 1
        return self.frame()

    def capture(self, scale: float = 1.0, jpeg_quality: int | None = None) -> bytes | None:
        """An encoded picture of the display, or None when a secure window forbids it."""
        with self.lock:
            frame = self.observe()
            secure = any(window.secure for window in frame.windows)
            if secure and self.faults.secure_window == "empty":
                return None
            still, moving = self.scenes(frame)
        return raster.encode(still, frame.size, scale, jpeg_quality, moving)

    def scenes(self, frame: Frame) -> tuple[Scene, Scene]:
        """What a capture shows at this moment: the windows, and any animation over them."""
        if not self.screen_on or any(window.secure for window in frame.windows):
            return (), ()
        still = frame.cached("scene", lambda: raster.scene_of(frame))
        fps = self.faults.animation_fps
        return still, animation.picture(int(time.time() * fps), frame.bounds) if fps else ()

    def seconds_to_next_picture(self) -> float | None:
        """None when only `changed` can bring one."""
        fps = self.faults.animation_fps
        return (1 - time.time() * fps % 1) / fps if fps else self.timeline.seconds_to_next_change()

    def spend(self, milliseconds: float) -> None:
        """Let the time of a gesture pass, unless the phone is instant."""
        if not self.instant:
            time.sleep(max(milliseconds, 0) / 1000)

    @property
    def natural_size(self) -> Size:
        """The size that apps get, before rotation."""
        if self.slideshow:
            screen = self.slideshow.screen
            return (screen.size[1], screen.size[0]) if screen.rotation % 2 else screen.size
        return self.faults.size_override or self.faults.physical_size

    @property
    def physical_size(self) -> Size:
        return self.faults.physical_size if self.faults.size_override else self.natural_size

    def rotate(self, rotation: int) -> None:
        with self.changing():
            self.rotation = rotation % 4
            self.settings["system"].update(accelerometer_rotation="0", user_rotation=str(self.rotation))

    def is_on(self, global_setting: str) -> bool:
        return self.settings["global"].get(global_setting) == "1"

    def turn(self, global_setting: str, on: bool) -> None:
        with self.changing():
            self.settings["global"][global_setting] = str(int(on))

    def show(self, screens: Sequence[SavedScreen]) -> None:
        with self.changing():
            self.slideshow = Slideshow(screens)
            for screen in screens:
                for window in screen.windows:
                    if window.activity:
                        self.activities.ensure_process(window.package)

    def add_package(self, package: Package) -> None:
        self.packages[package.name] = package
        for name, data in package.apks.items():
            self.files.place(f"{package.directory}/{name}", data)
        if not self.files.find(package.data_directory):
            self.make_data_directory(package)

    def make_data_directory(self, package: Package) -> None:
        self.files.place(package.data_directory, None, package.uid, stat.S_IFDIR | 0o700)
        for name in ("cache", "code_cache"):
            self.files.place(f"{package.data_directory}/{name}", None, package.uid, stat.S_IFDIR | 0o2771)

    @property
    def adbd_uid(self) -> int:
        return ROOT_UID if self.root == "adbd" else SHELL_UID


def _default_settings() -> dict[str, dict[str, str]]:
    return {
        "global": {
            "airplane_mode_on": "0",
            "bluetooth_on": "0",
            "mobile_data": "1",
            "stay_on_while_plugged_in": "0",
            "transition_animation_scale": "1.0",
            "wifi_on": "1",
            "window_animation_scale": "1.0",
        },
        "secure": {"default_input_method": f"{KEYBOARD_PACKAGE}/.LatinIME", "location_mode": "3"},
        "system": {"accelerometer_rotation": "1", "font_scale": "1.0", "user_rotation": "0"},
    }
