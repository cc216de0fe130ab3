"""What adb's device states mean, and what to do about each."""

from agentweb.core.errors import Code, CommandError

_REMEDIES = {
    "absent": "Plug it in or start the emulator, and check that `adb devices` lists it.",
    "offline": "Wait for it to finish booting, or run `adb reconnect offline`, or plug it in again.",
    "unauthorized": "Unlock it and accept the USB debugging prompt. If none shows, plug it in again.",
    "authorizing": "Unlock it and accept the USB debugging prompt.",
    "connecting": "Wait a moment. If it stays so, check the cable or the network.",
    "worker lost": "Start `agentweb worker` on its host again, and check that it reaches Postgres and Redis.",
    "no permissions": "Give your user access to it with a udev rule or the plugdev group, and replug it.",
}


def remedy_for(state: str) -> str | None:
    if state == "device":
        return None
    return _REMEDIES.get(state, "Boot it into Android, as with `adb reboot` or `fastboot reboot`.")


def offline(serial: str, state: str) -> CommandError:
    condition = "not attached" if state == "absent" else f"not ready: its state is {state!r}"
    return CommandError(
        Code.DEVICE_OFFLINE, f"{serial} is {condition}.", remedy_for(state) or "", serial=serial, state=state
    )
