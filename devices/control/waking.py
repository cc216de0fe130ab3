"""Waking a device, and opening a lock that has no PIN."""

from devices.fleet.calls import DeviceCall
from devices.parsers.windows import POLICY_QUERY, lock_has_secret
from devices.screen.doubts import Unreliable, asleep_or_locked

_WAKES_S = 3.0


def wake(call: DeviceCall) -> Unreliable | None:
    """Returns what is still in the way. A lock with a PIN is left as it is."""
    windows = call.phone.windows(call.deadline)
    cause = asleep_or_locked(windows)
    if cause is None or (windows.keyguard_showing and lock_has_secret(call.shell(POLICY_QUERY).output)):
        return cause
    if windows.awake is False and call.send_shell("input keyevent WAKEUP").status:
        return cause
    was_dismissed = False
    for _ in call.polls(_WAKES_S):
        windows = call.phone.windows(call.deadline)
        if (cause := asleep_or_locked(windows)) is None:
            break
        if windows.awake is not False and not was_dismissed:
            # `wm dismiss-keyguard` came with Android 8.
            call.send_shell("wm dismiss-keyguard || input keyevent MENU")
            was_dismissed = True
    return cause
