"""What `dumpsys window` says about the active display: its windows, their order and the focus."""

import re
from dataclasses import dataclass

# From Android 10 the focus is printed only under `displays`; before that, only under `windows`.
WINDOW_QUERY = "dumpsys window displays; dumpsys window windows"
# It says whether the lock has a PIN and, up to Android 9, whether the phone is locked or asleep at all.
POLICY_QUERY = "dumpsys window policy"

Box = tuple[int, int, int, int]

_NUMBER = r"(-?\d{1,9})"
_BOX = rf"\[{_NUMBER},{_NUMBER}\]\[{_NUMBER},{_NUMBER}\]"
# Xiaomi writes "mode=0 rootTaskId=1" before the user, and older Samsung phones "d0" after it.
_WINDOW_NAME = r"(\w+) (?:(?:\w+=\S* )*u\d+ (?:d\d+ )?)?(.*)"
_WINDOW_HEADER = re.compile(rf"Window #\d+ Window\{{{_WINDOW_NAME}\}}:")
_END_OF_WINDOW = re.compile(r"\n {0,2}[^ \n]")
_DISPLAY_HEADER = re.compile(r"Display: mDisplayId=(\d{1,9})")
_DISPLAY_ID = re.compile(r"mDisplayId=(\d{1,9})")
_TOP_DISPLAY = re.compile(r"mTopFocusedDisplayId=(\d{1,9})")
_FOCUS = re.compile(rf"mCurrentFocus=Window\{{({_WINDOW_NAME})\}}")
_COMPONENT = r"([A-Za-z][\w.]*/[\w.$]+)"
_FOCUSED_APP = re.compile(rf"mFocusedApp=.*?ActivityRecord\{{\w+ (?:u\d+ )?{_COMPONENT}")
_ACTIVITY_RECORD = re.compile(rf"ActivityRecord\{{\w+ (?:u\d+ )?{_COMPONENT}")
_RECORD_ID = re.compile(r"ActivityRecord\{(\w+)")
_TITLE_COMPONENT = re.compile(rf"{_COMPONENT}(?: .*)?")
_SIZE = re.compile(r" cur=(\d{1,6})x(\d{1,6})")
_ROTATION = re.compile(r" mRotation=([0-3])\b")
_NAMED_ROTATION = re.compile(r" mRotation=ROTATION_(0|90|180|270)\b")
_AWAKE = re.compile(r" mAwake=(true|false)")
# From the newest to the oldest. Android prints several of them, and the older ones can lag.
_KEYGUARD = tuple(
    re.compile(rf" {name}=(true|false)")
    for name in ("isKeyguardShowing", "isStatusBarKeyguard", "mShowingLockscreen", "mDreamingLockscreen")
)
_KEYGUARD_IS_SECURE = re.compile(r"KeyguardServiceDelegate\b.*?\ssecure=(true|false)", re.DOTALL)
_RESUMED = re.compile(rf"ResumedActivity[=:] ?ActivityRecord\{{\w+ (?:u\d+ )?{_COMPONENT}")
_PACKAGE = re.compile(r" package=([\w.]+)")
_TYPE = re.compile(r" ty=(\w+)")
_FLAGS = re.compile(r" fl=(?:(?:#|0x)?([0-9a-f]{1,16})\b|([A-Z_0-9 ]*))")
_TAKES_NO_INPUT = re.compile(r" (?:if|inputFeatures)=[A-Z_ |]*(?:SPY|NO_INPUT_CHANNEL)")
_FRAMES = (re.compile(rf"mFrame={_BOX}"), re.compile(rf" frame={_BOX}"))
_TASK_BOUNDS = (
    re.compile(rf" mBounds=Rect\({_NUMBER}, {_NUMBER} - {_NUMBER}, {_NUMBER}\)"),
    re.compile(rf" parent={_BOX}"),
)
_REGION = re.compile(r"touchable region=SkRegion\((.*)\)")
_REGION_BOX = re.compile(rf"\({_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}\)")

# Up to Android 8.0, and on Samsung phones since, types and flags are the numbers of LayoutParams.
_TYPE_NAMES = {
    "1": "BASE_APPLICATION",
    "2": "APPLICATION",
    "3": "APPLICATION_STARTING",
    "4": "DRAWN_APPLICATION",
    "1000": "APPLICATION_PANEL",
    "1002": "APPLICATION_SUB_PANEL",
    "1003": "APPLICATION_ATTACHED_DIALOG",
    "2000": "STATUS_BAR",
    "2003": "SYSTEM_ALERT",
    "2005": "TOAST",
    "2008": "SYSTEM_DIALOG",
    "2010": "SYSTEM_ERROR",
    "2011": "INPUT_METHOD",
    "2012": "INPUT_METHOD_DIALOG",
    "2013": "WALLPAPER",
    "2019": "NAVIGATION_BAR",
    "2024": "NAVIGATION_BAR_PANEL",
    "2038": "APPLICATION_OVERLAY",
    "2040": "NOTIFICATION_SHADE",
    "2041": "STATUS_BAR_ADDITIONAL",
}
_FLAG_BITS = {"NOT_FOCUSABLE": 0x8, "NOT_TOUCHABLE": 0x10, "NOT_TOUCH_MODAL": 0x20, "SECURE": 0x2000}


@dataclass(frozen=True, slots=True)
class Window:
    token: str
    title: str
    package: str | None
    component: str | None
    type: str | None
    display_id: int | None
    visible: bool | None
    flags: frozenset[str]
    frame: Box | None
    task_bounds: Box | None
    touchable_region: tuple[Box, ...]
    # Tells apart two instances of one activity.
    record_id: str | None = None

    @property
    def touchable(self) -> bool:
        return "NOT_TOUCHABLE" not in self.flags

    @property
    def touch_modal(self) -> bool:
        """Whether it also takes the touches that fall outside its frame, as a dialog does."""
        return self.flags.isdisjoint(("NOT_TOUCHABLE", "NOT_FOCUSABLE", "NOT_TOUCH_MODAL"))

    @property
    def secure(self) -> bool:
        return "SECURE" in self.flags


@dataclass(frozen=True, slots=True)
class WindowState:
    """The active display. `windows` runs from top to bottom, and None always means unknown."""

    windows: tuple[Window, ...] = ()
    focus: Window | None = None
    focus_title: str | None = None
    focus_line: str | None = None
    top_window: str | None = None
    component: str | None = None
    display_id: int | None = None
    size: tuple[int, int] | None = None
    rotation: int | None = None
    awake: bool | None = None
    keyguard_showing: bool | None = None
    # The activity that is on its way to the front. Until it draws, the one before it shows and is deaf.
    starting: str | None = None

    @property
    def locked(self) -> bool:
        """Whether the lock screen is in front. An alarm or a call can be shown over it."""
        return bool(self.keyguard_showing) and not (self.focus and self.focus.component)

    @property
    def toast_visible(self) -> bool | None:
        return any(w.type == "TOAST" and w.visible for w in self.windows) if self.windows else None

    @property
    def package(self) -> str | None:
        return self.component.partition("/")[0] if self.component else None

    @property
    def activity(self) -> str | None:
        """As Android abbreviates it: `.Main` for a class in the app's own package."""
        return self.component.partition("/")[2] if self.component else None

    @property
    def activity_class(self) -> str | None:
        activity = self.activity
        return f"{self.package}{activity}" if activity and activity.startswith(".") else activity

    @property
    def keyboard(self) -> Window | None:
        return next((w for w in self.windows if w.type == "INPUT_METHOD" and w.visible), None)

    @property
    def keyboard_visible(self) -> bool | None:
        if self.keyboard:
            return True
        # The keyboard lies above every activity, so a list that reaches one has not lost it to a cut.
        listed = any(w.component or w.type in ("INPUT_METHOD", "BASE_APPLICATION") for w in self.windows)
        unsure = any(w.type == "INPUT_METHOD" and w.visible is None for w in self.windows)
        return False if listed and not unsure else None

    @property
    def secure(self) -> bool:
        return any(window.secure and window.visible for window in self.windows)


def parse_windows(text: str) -> WindowState:
    """Read the output of `WINDOW_QUERY`, of either half of it, or of a whole `dumpsys window`."""
    text = _without_last_anr(text.replace("\r", ""))
    everywhere = _parse_window_list(text)
    displays = _display_sections(text)
    display_id = _active_display(text, displays, everywhere)
    windows = tuple(w for w in everywhere if display_id is None or w.display_id in (display_id, None))

    section = displays.get(display_id, "") if display_id is not None else ""
    focus_section = section if "mCurrentFocus=" in section else text
    focus_match = _FOCUS.search(focus_section)
    app_match = _FOCUSED_APP.search(focus_section)
    focus = next((w for w in windows if focus_match and w.token == focus_match[2]), None)
    size = _SIZE.search(section)
    line = focus_match or app_match
    has_no_focus = not focus_match and "mCurrentFocus=null" in focus_section
    starting = _undrawn_activity(windows, app_match) if has_no_focus and app_match else None
    return WindowState(
        windows=windows,
        focus=focus,
        focus_title=focus_match[3] if focus_match else None,
        focus_line=focus_section[line.start() :].partition("\n")[0].strip() if line else None,
        top_window=focus_match[1] if focus_match else None,
        component=None if starting else _foreground(windows, focus, focus_match, app_match),
        display_id=display_id,
        size=(int(size[1]), int(size[2])) if size else None,
        rotation=_rotation(section, text),
        awake=_truth((_AWAKE,), section, text),
        keyguard_showing=_truth(_KEYGUARD, section, text),
        starting=starting,
    )


def lock_has_secret(text: str) -> bool | None:
    """Whether unlocking takes a PIN, a pattern or a password, from the output of `POLICY_QUERY`."""
    return _truth((_KEYGUARD_IS_SECURE,), text)


def resumed_activity(text: str) -> str | None:
    """From `dumpsys activity activities`, for a device whose window manager does not say what is in front."""
    component = _group(_RESUMED, text)
    return _abbreviate(component) if component else None


def parse_display_size(text: str) -> tuple[int, int] | None:
    """From `wm size`: as the display is when upright. An override is printed last."""
    sizes = re.findall(r"size: (\d{1,6})x(\d{1,6})", text)
    return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None


def _truth(patterns: tuple[re.Pattern[str], ...], *texts: str) -> bool | None:
    stated = (word for text in texts for pattern in patterns if (word := _group(pattern, text)))
    return next((word == "true" for word in stated), None)


def _without_last_anr(text: str) -> str:
    """A whole `dumpsys window` opens with a copy of the state at the last ANR, which is not the present."""
    start = text.find("WINDOW MANAGER LAST ANR")
    end = text.find("WINDOW MANAGER POLICY STATE", start) if start >= 0 else -1
    return text[:start] + text[end:] if end >= 0 else text


def _parse_window_list(text: str) -> list[Window]:
    headers = list(_WINDOW_HEADER.finditer(text))
    windows = []
    for position, header in enumerate(headers, start=1):
        if position < len(headers):
            end = headers[position].start()
        else:
            footer = _END_OF_WINDOW.search(text, header.end())
            end = footer.start() if footer else len(text)
        windows.append(_parse_window(header[1], header[2], text[header.end() : end]))
    return windows


def _parse_window(token: str, title: str, block: str) -> Window:
    frame = _first_box(_FRAMES, block)
    if region := _REGION.search(block):
        touchable = tuple(_box(match) for match in _REGION_BOX.finditer(region[1]))
    else:
        touchable = (frame,) if frame else ()
    component = _group(_ACTIVITY_RECORD, block) or _component_in_title(title)
    kind = _group(_TYPE, block)
    display_id = _group(_DISPLAY_ID, block)
    return Window(
        token=token,
        title=title,
        package=_group(_PACKAGE, block) or (component.partition("/")[0] if component else None),
        component=_abbreviate(component) if component else None,
        type=_TYPE_NAMES.get(kind, kind) if kind else None,
        display_id=int(display_id) if display_id else None,
        visible=_is_visible(block),
        flags=_flags(block),
        frame=frame,
        task_bounds=_first_box(_TASK_BOUNDS, block),
        touchable_region=touchable,
        record_id=_group(_RECORD_ID, block),
    )


def _flags(block: str) -> frozenset[str]:
    match = _FLAGS.search(block)
    if match is None:
        names = []
    elif match[1]:
        names = [name for name, bit in _FLAG_BITS.items() if int(match[1], 16) & bit]
    else:
        names = match[2].split()
    if _TAKES_NO_INPUT.search(block):
        names.append("NOT_TOUCHABLE")
    return frozenset(names)


def _is_visible(block: str) -> bool | None:
    if "isVisible=true" in block:
        return True
    if "isVisible=false" in block:
        return False
    # Android 8.0 and older print only the facts that visibility is made of.
    if "mHasSurface=" not in block:
        return None
    hidden = ("isReadyForDisplay()=false", "mPolicyVisibility=false", "Surface: shown=false")
    return (
        "mHasSurface=true" in block
        and "mViewVisibility=0x0" in block
        and not any(sign in block for sign in hidden)
    )


def _display_sections(text: str) -> dict[int, str]:
    headers = list(_DISPLAY_HEADER.finditer(text))
    sections = {}
    for position, header in enumerate(headers, start=1):
        end = headers[position].start() if position < len(headers) else len(text)
        next_report = text.find("WINDOW MANAGER ", header.end(), end)
        sections[int(header[1])] = text[header.end() : end if next_report < 0 else next_report]
    return sections


def _active_display(text: str, displays: dict[int, str], windows: list[Window]) -> int | None:
    """The display that has the focus. A folded phone also lists the one that is switched off."""
    with_focus = [number for number, section in displays.items() if "mCurrentFocus=Window" in section]
    top = _group(_TOP_DISPLAY, text)
    if top is not None and (int(top) in with_focus or not with_focus):
        return int(top)
    listed = with_focus or [*displays] or [w.display_id for w in windows if w.display_id is not None]
    return min(listed, default=None)


def _undrawn_activity(windows: tuple[Window, ...], app_match: re.Match[str]) -> str | None:
    component, record_id = _abbreviate(app_match[1]), _group(_RECORD_ID, app_match[0])
    # A splash screen is drawn by the system, in the activity's name.
    own = (w for w in windows if w.component == component and w.type != "APPLICATION_STARTING")
    has_drawn = any(w.visible is not False and w.record_id in (record_id, None) for w in own)
    return None if has_drawn or not windows else component


def _foreground(
    windows: tuple[Window, ...],
    focus: Window | None,
    focus_match: re.Match[str] | None,
    app_match: re.Match[str] | None,
) -> str | None:
    if focus and focus.component:
        return focus.component
    if focus_match and (component := _component_in_title(focus_match[3])):
        return _abbreviate(component)
    showing = [window for window in windows if window.visible and window.component]
    if app_match:
        component = _abbreviate(app_match[1])
        # The focused app is named before it has drawn anything, and stays named behind the lock screen.
        return component if not windows or any(w.component == component for w in showing) else None
    in_front = [window for window in showing if "NOT_FOCUSABLE" not in window.flags]
    side_by_side = len({window.task_bounds for window in in_front if window.type == "BASE_APPLICATION"}) > 1
    return in_front[0].component if in_front and not side_by_side else None


def _rotation(section: str, text: str) -> int | None:
    if plain := _ROTATION.search(section):
        return int(plain[1])
    if named := _NAMED_ROTATION.search(section):
        return int(named[1]) // 90
    plain = _ROTATION.search(text)
    return int(plain[1]) if plain else None


def _component_in_title(title: str) -> str | None:
    match = _TITLE_COMPONENT.fullmatch(title)
    return match[1] if match else None


def _abbreviate(component: str) -> str:
    package, _, activity = component.partition("/")
    return f"{package}/{activity[len(package) :]}" if activity.startswith(f"{package}.") else component


def _group(pattern: re.Pattern[str], text: str) -> str | None:
    match = pattern.search(text)
    return match[1] if match else None


def _first_box(patterns: tuple[re.Pattern[str], ...], text: str) -> Box | None:
    for pattern in patterns:
        if match := pattern.search(text):
            return _box(match)
    return None


def _box(match: re.Match[str]) -> Box:
    return int(match[1]), int(match[2]), int(match[3]), int(match[4])
