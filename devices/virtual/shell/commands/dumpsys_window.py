"""`dumpsys window`, in the shape of API 34."""

from functools import lru_cache
from typing import NamedTuple

from ...system import notices, shade
from ...system.activities import activity_record
from ...system.android import Android
from ...system.configuration import Configuration
from ...system.keyboard import KEYBOARD_PACKAGE
from ...system.system_ui import SYSTEM_UI
from ...ui import theme
from ...ui.geometry import Rect, Size
from ...ui.views import View
from ...ui.windows import Frame, Window, WindowKind, identity, short_component


class _Style(NamedTuple):
    type: str
    layer: int
    flags: str


_DRAWN = "SPLIT_TOUCH HARDWARE_ACCELERATED"
_STYLES = {
    WindowKind.APPLICATION: _Style(
        "BASE_APPLICATION",
        21000,
        f"LAYOUT_IN_SCREEN LAYOUT_INSET_DECOR {_DRAWN} DRAWS_SYSTEM_BAR_BACKGROUNDS",
    ),
    WindowKind.DIALOG: _Style("APPLICATION", 21000, f"DIM_BEHIND ALT_FOCUSABLE_IM {_DRAWN}"),
    WindowKind.POPUP: _Style("APPLICATION_SUB_PANEL", 21000, "WATCH_OUTSIDE_TOUCH HARDWARE_ACCELERATED"),
    WindowKind.OVERLAY: _Style("APPLICATION_OVERLAY", 111000, "HARDWARE_ACCELERATED"),
    WindowKind.ANR: _Style("SYSTEM_ALERT", 121000, f"DIM_BEHIND ALT_FOCUSABLE_IM {_DRAWN}"),
    WindowKind.KEYBOARD: _Style(
        "INPUT_METHOD", 131000, f"LAYOUT_IN_SCREEN {_DRAWN} DRAWS_SYSTEM_BAR_BACKGROUNDS"
    ),
    WindowKind.STATUS_BAR: _Style("STATUS_BAR", 151000, f"{_DRAWN} DRAWS_SYSTEM_BAR_BACKGROUNDS"),
    WindowKind.NAVIGATION_BAR: _Style(
        "NAVIGATION_BAR", 241000, "NOT_TOUCH_MODAL WATCH_OUTSIDE_TOUCH SPLIT_TOUCH"
    ),
}
_SHADE = _Style("2040", 171000, f"TOUCHABLE_WHEN_WAKING WATCH_OUTSIDE_TOUCH {_DRAWN}")
_STYLES_BY_TITLE = {
    shade.TITLE: _SHADE,
    notices.TOAST: _Style("TOAST", 81000, "KEEP_SCREEN_ON HARDWARE_ACCELERATED"),
    notices.CLIPBOARD_OVERLAY: _Style("SCREENSHOT", 261000, "NOT_TOUCH_MODAL WATCH_OUTSIDE_TOUCH"),
}
_WALLPAPER = _Style("WALLPAPER", 11000, "LAYOUT_IN_SCREEN LAYOUT_NO_LIMITS SCALED LAYOUT_INSET_DECOR")


def _name(window: Window | None) -> str:
    return f"Window{{{window.token} u0 {window.title}}}" if window else "null"


def record_of(window: Window | None) -> str:
    if not window:
        return "null"
    return activity_record(short_component(window.package, window.activity), window.task_id, window.instance)


@lru_cache(maxsize=8)
def _configuration(size: Size, rotation: int, settings: Configuration) -> str:
    width, height = (side * 160 // settings.density for side in size)
    rect, turn = f"Rect(0, 0 - {size[0]}, {size[1]})", f"ROTATION_{rotation * 90}"
    return (
        f"{{{settings.font_scale} 310mcc260mnc [en_US] ldltr sw{min(width, height)}dp w{width}dp h{height}dp "
        f"{settings.density}dpi nrml long {'land' if width > height else 'port'}"
        f"{' night' * settings.is_night} finger -keyb/v/h -nav/h "
        f"winConfig={{ mBounds={rect} mAppBounds={rect} mMaxBounds={rect} mDisplayRotation={turn} "
        "mWindowingMode=fullscreen "
        f"mDisplayWindowingMode=fullscreen mActivityType=undefined mAlwaysOnTop=undefined mRotation={turn}}} "
        "as.2 s.50 fontWeightAdjustment=0}"
    )


def displays(android: Android, frame: Frame) -> str:
    (width, height), (natural_width, natural_height) = frame.size, android.natural_size
    initial = "init={}x{} {}dpi".format(*android.physical_size, theme.DENSITY)
    density = Configuration.of(android).density
    is_forced = android.faults.size_override or density != theme.DENSITY
    base = f" base={natural_width}x{natural_height} {density}dpi" if is_forced else ""
    short, long = sorted(frame.size)
    cover = (
        "  Display: mDisplayId=1 (organized)\n"
        "    init=1080x2092 420dpi mMinSizeOfResizeableTaskDp=220 cur=1080x2092 app=1080x2092 "
        "rng=1080x1080-2092x2092\n\n  mLayoutSeq=2\n  mCurrentFocus=null\n  mFocusedApp=null\n\n"
    )
    sources = {
        WindowKind.STATUS_BAR: "id=3a7f0000 type=statusBars",
        WindowKind.NAVIGATION_BAR: "id=656e0001 type=navigationBars",
    }
    insets = "".join(
        f"        InsetsSource {sources[window.kind]} frame={window.bounds} visible=true flags= "
        "insetsRoundedCornerFrame=false\n"
        for window in frame.windows
        if window.kind in sources
    )
    keyboard = frame.keyboard.bounds._replace(bottom=height) if frame.keyboard else Rect(0, 0, 0, 0)
    locked = android.settings["system"].get("accelerometer_rotation") == "0"
    return f"""\
WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
{cover if android.faults.two_displays else ""}  Display: mDisplayId=0 (organized)
    {initial} mMinSizeOfResizeableTaskDp=220{base} cur={width}x{height} app={width}x{height} \
rng={short}x{short}-{long}x{long}
    deferred=false mLayoutNeeded=false mTouchExcludeRegion=SkRegion((0,0,{width},{height}))

  mLayoutSeq=106
  mCurrentFocus={_name(frame.focus if android.screen_on else None)}
  mFocusedApp={record_of(frame.starting or frame.app)}

  DisplayPolicy
    mAwake={str(android.screen_on).lower()} mScreenOnEarly={str(android.screen_on).lower()} \
mScreenOnFully={str(android.screen_on).lower()}
    mShowingDream=false mDreamingLockscreen={str(android.keyguard.showing).lower()}
    isKeyguardShowing={str(android.keyguard.showing).lower()}

  DisplayRotation
    mCurrentAppOrientation=SCREEN_ORIENTATION_UNSPECIFIED
    mLastOrientation=-1
    mRotation={frame.rotation} mDeferredRotationPauseCount=0
    mUserRotationMode=USER_ROTATION_{"LOCKED" if locked else "FREE"} \
mUserRotation=ROTATION_{android.rotation * 90}

  WindowInsetsStateController
    InsetsState
      mDisplayFrame=Rect(0, 0 - {width}, {height})
{insets}        InsetsSource id=3 type=ime frame={keyboard} visibleFrame={keyboard} \
visible={str(bool(frame.keyboard)).lower()} flags= insetsRoundedCornerFrame=false

"""


def windows(android: Android, frame: Frame) -> str:
    def hidden(kind: WindowKind, title: str, package: str, touchable: bool = True) -> Window:
        return Window(kind, title, View("", frame.bounds, package=package), touchable=touchable)

    # A phone always has windows that are not showing, some of them full-screen and above the app.
    stack = [
        (window, _STYLES_BY_TITLE.get(window.title, _STYLES[window.kind]), True)
        for window in reversed(frame.windows)
    ]
    keyboard = frame.keyboard or hidden(WindowKind.KEYBOARD, "InputMethod", KEYBOARD_PACKAGE)
    dormant = [(window, _STYLES[window.kind]) for window in reversed(frame.stopped)]
    if not (android.shade or android.keyguard.showing):
        dormant.append((hidden(WindowKind.OVERLAY, shade.TITLE, SYSTEM_UI), _SHADE))
    dormant += [] if frame.keyboard else [(keyboard, _STYLES[WindowKind.KEYBOARD])]
    dormant += [
        (hidden(WindowKind.OVERLAY, f"{SYSTEM_UI}.wallpapers.ImageWallpaper", SYSTEM_UI, False), _WALLPAPER)
    ]
    for window, style in dormant:
        position = next((i for i, entry in enumerate(stack) if entry[1].layer < style.layer), len(stack))
        stack.insert(position, (window, style, False))

    blocks = (f"  Window #{number} {_window(android, frame, *entry)}" for number, entry in enumerate(stack))
    return f"""\
WINDOW MANAGER WINDOWS (dumpsys window windows)
{"".join(blocks)}
  mGlobalConfiguration={_configuration(frame.size, frame.rotation, Configuration.of(android))}
  mHasPermanentDpad=false
  mTopFocusedDisplayId=0
  imeLayeringTarget in display# 0 {_name(frame.app)}
  imeInputTarget in display# 0 {_name(frame.app)}
  imeControlTarget in display# 0 {_name(frame.app)}
  mInputMethodWindow={_name(keyboard)}
  mTraversalScheduled=false
  mSystemBooted=true mDisplayEnabled=true
  mDisplayFrozen=false windows=0 client=false apps=0
  mRotation={frame.rotation}
  mLastOrientation=-1
  mWaitingForConfig=false
  Animation settings: disabled=false window=1.0 transition=1.0 animator=1.0
"""


def _window(android: Android, frame: Frame, window: Window, style: _Style, shown: bool) -> str:
    process = android.processes.named(window.package) or android.processes.named("system_server")
    assert process is not None
    display, bounds, token = frame.bounds, window.bounds, window.token
    visible = str(shown).lower()
    flags = [
        *([] if window.modal else ["NOT_TOUCH_MODAL"] if window is frame.focus else ["NOT_FOCUSABLE"]),
        *([] if window.touchable else ["NOT_TOUCHABLE"]),
        *(["SECURE"] if window.secure else []),
        style.flags,
    ]
    owner = f"WindowToken{{{token} android.os.BinderProxy@{identity(token)}}}"
    if window.activity:
        owner = f"{record_of(window)}\n    mActivityRecord={record_of(window)}"
    content_top, touchable = 0, ""
    if window.kind is WindowKind.KEYBOARD:
        # The keyboard's window spans the display; only its touchable region says where the keys are.
        zoom = Configuration.of(android).zoom
        keys_top = bounds.top if shown else display.bottom - round(theme.NAVIGATION_BAR_HEIGHT * zoom)
        region = f"{bounds.left},{keys_top},{bounds.right},{display.bottom}"
        touchable = (
            f"    mTouchableInsets=3 mGivenInsetsPending=false\n    touchable region=SkRegion(({region}))\n"
        )
        bounds = display._replace(top=min(round(theme.STATUS_BAR_HEIGHT * zoom), keys_top))
        content_top = keys_top - bounds.top
    elif window.title == notices.CLIPBOARD_OVERLAY:
        region = ",".join(map(str, bounds))
        touchable = f"    mTouchableInsets=3\n    touchable region=SkRegion(({region}))\n"
        bounds = display
    size = "fillxfill" if bounds == display or touchable else f"{bounds.width}x{bounds.height}"
    surface = (
        f"      mSurface=Surface(name={window.title})/@0x{token}\n"
        "      Surface: shown=true layer=0 alpha=1.0 rect=(0.0,0.0)  transform=(1.0, 0.0, 0.0, 1.0)\n"
        "      mDrawState=HAS_DRAWN       mLastHidden=false"
        if shown
        else "      mDrawState=NO_SURFACE       mLastHidden=false"
    )
    configuration = _configuration(frame.size, frame.rotation, Configuration.of(android))
    session = f"Session{{{identity(process.name)} {process.pid}:{process.label.rpartition('/')[2]}}}"
    return f"""\
{_name(window)}:
    mDisplayId=0 rootTaskId={window.task_id} mSession={session} \
mClient=android.os.BinderProxy@{identity(token)}
    mOwnerUid={process.uid} showForAllUsers={str(not window.activity).lower()} \
package={window.package} appop=NONE
    mAttrs={{(0,0)({size}) sim={{adjust=pan}} ty={style.type} fmt=TRANSLUCENT
      fl={" ".join(flags)}
      pfl=USE_BLAST FIT_INSETS_CONTROLLED
      bhv=DEFAULT}}
    Requested w={bounds.width} h={bounds.height} mLayoutSeq=106
    mBaseLayer={style.layer} mSubLayer={2 if window.kind is WindowKind.POPUP else 0}    mToken={owner}
    mViewVisibility={"0x0" if shown else "0x8"} mHaveFrame=true mObscured=false
    mGivenContentInsets=[0,{content_top}][0,0] mGivenVisibleInsets=[0,{content_top}][0,0]
{touchable}    mFullConfiguration={configuration}
    mLastReportedConfiguration={configuration}
    mHasSurface={visible} isReadyForDisplay()={visible} mWindowRemovalAllowed=false
    Frames: parent={display} display={display} frame={bounds} last={bounds} insetsChanged=false
     surface=[0,0][0,0]
    WindowStateAnimator{{{identity(window.title)} {window.title}}}:
{surface}
      mEnterAnimationPending=false      mSystemDecorRect=[0,0][0,0]
    mForceSeamlesslyRotate=false seamlesslyRotate: pending=null    isOnScreen={visible}
    isVisible={visible}
    keepClearAreas: restricted=[], unrestricted=[]
    mPrepareSyncSeqId=0
"""


def policy(android: Android, _frame: Frame) -> str:
    keyguard = android.keyguard
    return f"""\
WINDOW MANAGER POLICY STATE (dumpsys window policy)
    mSafeMode=false mSystemReady=true mSystemBooted=true
    KeyguardServiceDelegate
      showing={str(keyguard.showing).lower()}
      inputRestricted={str(keyguard.showing).lower()}
      occluded=false
      secure={str(bool(keyguard.pin)).lower()}
      screenState=SCREEN_STATE_{"ON" if android.screen_on else "OFF"}
"""


def everything(android: Android, frame: Frame) -> str:
    last_anr = "WINDOW MANAGER LAST ANR (dumpsys window lastanr)\n  <no ANR has occurred since boot>\n\n"
    return last_anr + policy(android, frame) + displays(android, frame) + windows(android, frame)
