"""A device's settings. Each change is read back, and can be undone."""

import re
from typing import Annotated

from pydantic import Field

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Flags, Model, Positional, RestOnly, when_present
from agentweb.core.table import Where, command
from devices.adb.codes import DeviceCode
from devices.control.packages import require_installed
from devices.control.switches import (
    DEFAULT,
    LOCALE_OF,
    ORIENTATIONS,
    REAL_POSITION,
    SWITCHES,
    Raw,
    position_word,
    read_all,
    switch_named,
)
from sessions_app.device_setup.codes import SetupCode
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import OnDevice, TargetInput
from sessions_app.session.setting_changes import change, changes_of, originals, put_back, remember

_STATES = dict.fromkeys(("on", "true", "1", "yes"), True) | dict.fromkeys(("off", "false", "0", "no"), False)
OVER_THE_NETWORK = re.compile(r"(?!127\.|localhost:|\[::1\]).+:\d+|.+\._adb(-tls-connect)?\._tcp\.?")
_DEGREES = r"\s*([-+]?\d{1,3}(?:\.\d+)?)\s*"
_TURNS_S = 2.0
_RESETS = (DEFAULT, "reset")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(-[a-z]{4})?(-(?:[a-z]{2}|[0-9]{3}))?(-u(?:-[a-z0-9]{2,8}){1,8})?")
_RENAMED_LANGUAGES = {"iw": "he", "in": "id", "ji": "yi"}


class StateInput(TargetInput):
    state: Annotated[str, Positional()]
    """on or off."""


class EnabledInput(TargetInput):
    state: Annotated[str | None, Positional()] = None
    """on or off."""
    enabled: Annotated[bool | None, RestOnly()] = None
    """In place of `state`."""


class RadioInput(EnabledInput):
    force: bool = False
    """Do it even though adb reaches the device over Wi-Fi, and will lose it."""


def is_on(args: StateInput | EnabledInput) -> bool:
    enabled = getattr(args, "enabled", None)
    if (args.state is None) == (enabled is None):
        raise CommandError(Code.INVALID_REQUEST, "The state is missing, or given twice.", "Give on or off.")
    if args.state is None:
        return bool(enabled)
    if args.state.strip().lower() not in _STATES:
        raise CommandError(SetupCode.INVALID_STATE, f"{args.state[:40]!r} is not a state.", "Give on or off.")
    return _STATES[args.state.strip().lower()]


class SettingSet(OnDevice):
    """The value is also under the setting's own name, such as `wifi`."""

    model_config = {"extra": "allow"}

    setting: str
    value: str
    previous: str

    def lines(self) -> list[str]:
        was = "already" if self.previous == self.value else f"was {self.previous}"
        return [f"✓ Done: {self.setting} is {self.value} ({was})"]


def set_to(
    call: SessionCall, name: str, value: Raw, *, field: str = "", before: Raw | None = None
) -> SettingSet:
    word = switch_named(name).word
    previous = word(change(call, name, value, before))
    call.phone.expect_motion()
    facts = {"serial": call.phone.serial, "setting": name, "value": word(value), "previous": previous}
    return SettingSet.model_validate({**facts, field or name: word(value)})


def _turn(call: SessionCall, name: str, on: bool) -> SettingSet:
    return set_to(call, name, ["on" if on else "off"])


def _keep_connection(call: SessionCall, args: RadioInput, cuts_wifi: bool) -> None:
    if cuts_wifi and not args.force and OVER_THE_NETWORK.fullmatch(call.phone.serial):
        raise CommandError(
            SetupCode.INVALID_STATE,
            f"adb reaches {call.phone.serial} over the network, so this could cut it off for good.",
            "Connect it by USB, or add --force if that connection does not use its Wi-Fi.",
        )


@command("device set animations", "/devices/animations", where=Where.LANE, changes_device=True)
def animations(call: SessionCall, args: StateInput) -> SettingSet:
    """Turn the system's animations on or off."""
    return set_to(call, "animations", [str(int(is_on(args)))] * 3)


@command("device set stay_awake", "/devices/stay_awake", where=Where.LANE, changes_device=True)
def stay_awake(call: SessionCall, args: StateInput) -> SettingSet:
    """Keep the screen on while the device is plugged in."""
    return set_to(call, "stay_awake", ["3" if is_on(args) else "0"])


class RotationInput(TargetInput):
    orientation: Annotated[str, Positional()]
    """portrait, landscape, reverse-portrait, reverse-landscape or auto."""


@command("device set rotation", "/devices/rotation", where=Where.LANE, changes_device=True)
def rotation(call: SessionCall, args: RotationInput) -> SettingSet:
    """Lock the display's orientation, or let the sensor turn it."""
    wanted = args.orientation.strip().lower().replace("_", "-")
    if wanted not in (*ORIENTATIONS, "auto"):
        message = f"{args.orientation[:40]!r} is not an orientation."
        raise CommandError(SetupCode.INVALID_ORIENTATION, message, f"Give {', '.join(ORIENTATIONS)} or auto.")
    before = SWITCHES["rotation"].read(call)
    if wanted == "auto":
        return set_to(call, "rotation", ["1", before[1]], field="orientation", before=before)
    turns = ORIENTATIONS.index(wanted)
    reply = set_to(call, "rotation", ["0", str(turns)], field="orientation", before=before)
    if not any(call.phone.windows(call.deadline).rotation == turns for _ in call.polls(_TURNS_S)):
        reply.warning = "The display has not turned. The app in front may allow only one orientation."
    return reply


@command("device set wifi", "/devices/wifi", where=Where.LANE, changes_device=True)
def wifi(call: SessionCall, args: RadioInput) -> SettingSet:
    """Turn Wi-Fi on or off."""
    _keep_connection(call, args, not is_on(args))
    return _turn(call, "wifi", is_on(args))


@command("device set mobile", "/devices/mobile", where=Where.LANE, changes_device=True)
def mobile(call: SessionCall, args: EnabledInput) -> SettingSet:
    """Turn mobile data on or off."""
    return _turn(call, "mobile", is_on(args))


@command("device set airplane_mode", "/devices/airplane_mode", where=Where.LANE, changes_device=True)
def airplane_mode(call: SessionCall, args: RadioInput) -> SettingSet:
    """Turn airplane mode on or off."""
    _keep_connection(call, args, is_on(args))
    if is_on(args):
        # It turns Wi-Fi off, which a later `device set wifi` must not take for the original.
        remember(call, "wifi", SWITCHES["wifi"].read(call))
    return _turn(call, "airplane_mode", is_on(args))


@command("device set doze", "/devices/doze", where=Where.LANE, changes_device=True)
def doze(call: SessionCall, args: EnabledInput) -> SettingSet:
    """Force the device into Doze, or release it."""
    return _turn(call, "doze", is_on(args))


@command("device set dark_mode", "/devices/dark_mode", where=Where.LANE, changes_device=True)
def dark_mode(call: SessionCall, args: EnabledInput) -> SettingSet:
    """Turn the dark theme on or off."""
    return _turn(call, "dark_mode", is_on(args))


class FontScaleInput(TargetInput):
    scale: Annotated[float, Positional()]
    """From 0.5 to 3, where 1 is the usual size."""


@command("device set font_scale", "/devices/font_scale", where=Where.LANE, changes_device=True)
def font_scale(call: SessionCall, args: FontScaleInput) -> SettingSet:
    """Make text larger or smaller."""
    if not 0.5 <= args.scale <= 3:
        raise CommandError(SetupCode.INVALID_STATE, f"{args.scale:g} is out of range.", "Give 0.5 to 3.")
    return set_to(call, "font_scale", [f"{round(args.scale, 2):g}"])


def _set_display(call: SessionCall, name: str, value: str) -> SettingSet:
    # Android takes the panel's own value for a reset.
    is_own = value in _RESETS or f"Physical {name}: {value}\n" in call.shell(SWITCHES[name].query).output
    return set_to(call, name, [DEFAULT if is_own else value])


class SizeInput(TargetInput):
    size: Annotated[str, Positional()]
    """WIDTHxHEIGHT in pixels, as the device stands upright, such as 720x1600. Or `default`."""


@command("device set size", "/devices/size", where=Where.LANE, changes_device=True)
def size(call: SessionCall, args: SizeInput) -> SettingSet:
    """Give the display another size."""
    wanted = args.size.strip().lower().replace("×", "x")
    sides = re.fullmatch(r"([1-9][0-9]{2,3})x([1-9][0-9]{2,3})", wanted)
    if wanted not in _RESETS and not (sides and min(map(int, sides.groups())) >= 200):
        message = f"{args.size[:40]!r} is not a size."
        raise CommandError(
            SetupCode.INVALID_STATE, message, "Give one such as 720x1600, from 200x200, or default."
        )
    return _set_display(call, "size", wanted)


class DensityInput(TargetInput):
    density: Annotated[str, Field(coerce_numbers_to_str=True), Positional()]
    """Dots per inch, from 72 to 1000. A higher one makes everything larger. Or `default`."""


@command("device set density", "/devices/density", where=Where.LANE, changes_device=True)
def density(call: SessionCall, args: DensityInput) -> SettingSet:
    """Give the display another density."""
    wanted = args.density.strip().lower()
    if wanted not in _RESETS and not (re.fullmatch(r"[1-9][0-9]{1,3}", wanted) and 72 <= int(wanted) <= 1000):
        message = f"{args.density[:40]!r} is not a density."
        raise CommandError(SetupCode.INVALID_STATE, message, "Give 72 to 1000, such as 320, or default.")
    return _set_display(call, "density", wanted)


class LocaleInput(TargetInput):
    locale: Annotated[str, Positional()]
    """A language tag such as ar or pt-BR, or several with commas. `default` is the system's language."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """The app. Without it, the one that this session last launched."""


@command("device set locale", "/devices/locale", where=Where.LANE, changes_device=True)
def locale(call: SessionCall, args: LocaleInput) -> SettingSet:
    """Set one app's language."""
    wanted = args.locale.strip().lower()
    tags = (
        DEFAULT
        if wanted in (*_RESETS, "system")
        else ",".join(map(_language_tag, args.locale.split(",", 20)))
    )
    if not (package := args.package or (call.has_session and call.session.launched)):
        message = "A language is set for one app, and none is named."
        raise CommandError(Code.INVALID_REQUEST, message, "Add --package, or launch the app first.")
    require_installed(call, package)
    return set_to(call, LOCALE_OF + package, [tags], field="locale")


def _language_tag(text: str) -> str:
    """In the letter case in which Android reads it back."""
    if not (parts := _LANGUAGE_TAG.fullmatch(text.strip().lower().replace("_", "-"))):
        message = f"{text[:40]!r} is not a language tag."
        raise CommandError(SetupCode.INVALID_STATE, message, "Give one such as ar, pt-BR or zh-Hant-TW.")
    language, script, region, extension = parts.groups("")
    return _RENAMED_LANGUAGES.get(language, language) + script.title() + region.upper() + extension


@command("device set location", "/devices/location", where=Where.LANE, changes_device=True)
def location(call: SessionCall, args: EnabledInput) -> SettingSet:
    """Turn location services on or off."""
    return _turn(call, "location", is_on(args))


class PositionInput(TargetInput):
    position: Annotated[str, Positional()]
    """LATITUDE,LONGITUDE in degrees, such as 48.8584,2.2945, or `real` to stop pretending."""


@command("device set position", "/devices/position", where=Where.LANE, changes_device=True)
def position(call: SessionCall, args: PositionInput) -> SettingSet:
    """Give apps a mock location."""
    if args.position.strip().lower() == REAL_POSITION:
        return set_to(call, "position", [REAL_POSITION])
    place = re.fullmatch(f"{_DEGREES},{_DEGREES}", args.position[:100].replace("−", "-"))
    if not place or abs(float(place[1])) > 90 or abs(float(place[2])) > 180:
        raise CommandError(
            SetupCode.INVALID_STATE,
            f"{args.position[:40]!r} is not a place on Earth.",
            "Give the latitude, then the longitude, such as 48.8584,2.2945.",
        )
    services_are_off = SWITCHES["location"].read(call) == ["off"]
    reply = set_to(call, "position", [position_word(float(place[1]), float(place[2]))])
    if services_are_off:
        reply.warning = "Apps get no position until `agentweb device set location on`."
    return reply


class SettingState(Model):
    name: str
    value: str | None
    """Null if the device does not say."""
    original: str | None = when_present("What `device restore` would put back.")

    def line(self) -> str:
        return f"{self.name} {self.value or 'unavailable'}" + (
            f" (was {self.original})" if self.original else ""
        )


class Settings(OnDevice):
    settings: list[SettingState]

    def lines(self) -> list[str]:
        return [setting.line() for setting in self.settings]

    def headline(self) -> str:
        return f"{sum(setting.original is not None for setting in self.settings)} settings changed"


@command("device settings", "/devices/settings", where=Where.WORKER)
def settings(call: SessionCall, args: TargetInput) -> Settings:
    """Show the settings, and what those that were changed used to be. With --session, changed by that one."""
    was = originals(changes_of(call, args.session_id))
    states = [
        SettingState(
            name=name,
            value=switch_named(name).word(value) if value else None,
            original=switch_named(name).word(was[name]) if was.get(name, value) != value else None,
        )
        for name, value in read_all(call, was).items()
    ]
    return Settings(serial=call.phone.serial, settings=states)


class Restored(OnDevice):
    restored: dict[str, str]
    """The value that each setting has again."""

    def lines(self) -> list[str]:
        values = ", ".join(f"{name} is {value}" for name, value in self.restored.items())
        return [f"✓ Done: {values or 'no setting was changed'}"]


@command("device restore", "/devices/restore", where=Where.LANE, changes_device=True)
def restore(call: SessionCall, args: TargetInput) -> Restored:
    """Put back the settings that agentweb changed. With --session, only those that it changed."""
    outcome = put_back(call, changes_of(call, args.session_id))
    if outcome.failures:
        remediation = outcome.failures[0].remediation
        raise CommandError(
            DeviceCode.SYSTEM_COMMAND_FAILED, outcome.complaint, remediation, restored=outcome.restored
        )
    return Restored(serial=call.phone.serial, restored=outcome.restored)
