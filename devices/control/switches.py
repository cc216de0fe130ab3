"""The settings of a device that can be changed and put back: how to read each, and how to write it."""

import itertools
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from agentweb.core.calls import Deadline
from agentweb.core.errors import CommandError
from devices.adb.codes import DeviceCode, what_it_said
from devices.adb.link import ShellResult, shell_line

# `doctor` reads the switches without Django.
if TYPE_CHECKING:
    from devices.fleet.phone import Phone

# A setting's exact value, in as many parts as it takes to put it back. None is a key that does not exist.
Raw = list[str | None]

ORIENTATIONS = ("portrait", "landscape", "reverse-portrait", "reverse-landscape")
REAL_POSITION = "real"
# The display's own size or density, or the system's language.
DEFAULT = "default"
# Deleting the key would leave the proxy on: Android ignores an empty value.
NO_PROXY: Raw = [":0"]
LOCALE_OF = "locale:"
_TAKES_EFFECT_S = 5.0
_PROVIDERS = ("gps", "network", "fused")


class Shell(Protocol):
    """A `DeviceCall`, or `Unattended`."""

    @property
    def phone(self) -> "Phone": ...

    def shell(self, line: str) -> ShellResult: ...

    def send_shell(self, line: str) -> ShellResult: ...

    def polls(self, timeout_s: float) -> Iterator[int]: ...


@dataclass(frozen=True)
class Unattended:
    """Reaches a device when no command does. It keeps its turn while it waits."""

    phone: "Phone"
    deadline: Deadline

    def shell(self, line: str) -> ShellResult:
        return self.phone.link.shell(line, self.deadline)

    def send_shell(self, line: str) -> ShellResult:
        result = self.shell(line)
        self.phone.expect_motion()
        self.phone.stirred.set()
        return result

    def polls(self, timeout_s: float) -> Iterator[int]:
        until = time.monotonic() + timeout_s
        for attempt in itertools.count():
            yield attempt
            if time.monotonic() >= until:
                return
            self.deadline.sleep(0.05)


@dataclass(frozen=True)
class Switch:
    name: str
    query: str
    # From the query's output. None if the device does not say.
    parse: Callable[[str], Raw | None]
    script: Callable[[Raw], str]
    word: Callable[[Raw], str]
    # The first Android that has the commands.
    since: str = ""

    def read(self, call: Shell) -> Raw:
        printed = call.shell(self.query).output
        if (value := self.parse(printed)) is None:
            raise CommandError(
                DeviceCode.SYSTEM_COMMAND_FAILED,
                f"{self.name} cannot be read on {call.phone.serial}, which said {what_it_said(printed)}.",
                f"It needs Android {self.since} or newer." if self.since else "Wait until it has booted.",
            )
        return value

    def write(self, call: Shell, value: Raw) -> None:
        """Returns once the device reports the value."""
        result = call.send_shell(self.script(value))
        refused = bool(result.status or "Exception" in result.output)
        for _ in call.polls(0 if refused else _TAKES_EFFECT_S):
            if (now := self.read(call)) == value:
                return
        said = f" The device said {what_it_said(result.output)}." if result.output.strip() else ""
        raise CommandError(
            DeviceCode.SYSTEM_COMMAND_FAILED,
            f"{self.name} is {self.word(now)}, not {self.word(value)}.{said}",
            'Some makers block this until "USB debugging (Security settings)" is on, or "permission '
            'monitoring" is off, in the developer options. Otherwise change it in Settings.',
            setting=self.name,
            actual=self.word(now),
        )


def keys_switch(name: str, table: str, keys: tuple[str, ...], word: Callable[[Raw], str]) -> Switch:
    """One that consists of keys of Android's settings."""

    def parse(printed: str) -> Raw | None:
        values = printed.split()
        if len(values) != len(keys) or not all(re.fullmatch(r"null|-?[\d.]+", each) for each in values):
            return None
        return [None if each == "null" else _plain_number(each) for each in values]

    def script(values: Raw) -> str:
        return " && ".join(
            shell_line("settings", "delete", table, key)
            if value is None
            else shell_line("settings", "put", table, key, value)
            for key, value in zip(keys, values, strict=True)
        )

    return Switch(
        name, "; ".join(shell_line("settings", "get", table, key) for key in keys), parse, script, word
    )


def _plain_number(text: str) -> str:
    """Android rewrites 1 as 1.0 in some keys."""
    return text.rstrip("0").removesuffix(".") or "0" if "." in text else text


def _command_switch(
    name: str, query: str, answers: dict[str, str], scripts: dict[str, str], since: str = ""
) -> Switch:
    """`answers` turns what the query prints into a word, and `scripts` has the command for each word."""

    def parse(printed: str) -> Raw | None:
        return [answers[printed.strip()]] if printed.strip() in answers else None

    return Switch(name, query, parse, lambda value: scripts[_first(value)], _first, since)


def _first(value: Raw) -> str:
    return str(value[0])


def _on_off(template: str, on: str, off: str) -> dict[str, str]:
    return {"on": template.format(on), "off": template.format(off)}


def _mobile_data(printed: str) -> Raw | None:
    # A phone with several SIMs keeps one key for each, and the plain one goes stale.
    keys = dict(re.findall(r"^(\w+)=(-?\d+)$", printed, re.MULTILINE))
    value = keys.get(f"mobile_data{keys.get('multi_sim_data_call', '')}", keys.get("mobile_data"))
    return None if value is None else ["off" if value == "0" else "on"]


def _doze(printed: str) -> Raw | None:
    """Some images, most emulators' among them, come with Doze disabled. It is put back that way."""
    forced, *enabled = printed.split() or [""]
    if forced not in ("true", "false"):
        return None
    return ["on"] if forced == "true" else ["off", "disabled"] if enabled == ["0"] else ["off"]


def _doze_script(value: Raw) -> str:
    enable = f"dumpsys deviceidle {'disable' if 'disabled' in value else 'enable'} deep"
    return f"{enable}; dumpsys deviceidle {'force-idle' if value == ['on'] else 'unforce'}"


def _orientation(value: Raw) -> str:
    follows_sensor, turns = value
    return "auto" if follows_sensor == "1" else ORIENTATIONS[int(float(turns or 0)) % 4]


def position_word(latitude: float, longitude: float) -> str:
    return ",".join(_plain_number(f"{round(degrees, 6) + 0.0:.6f}") for degrees in (latitude, longitude))


def _mock_position(printed: str) -> Raw | None:
    # The numbers are written in the device's language.
    degrees = r"(-?\d{1,3}[.,]\d{6})"
    if mock := re.search(rf"last mock location=Location\[gps {degrees},{degrees}", printed):
        return [position_word(*(float(part.replace(",", ".")) for part in mock.groups()))]
    return [REAL_POSITION] if "Location Manager State" in printed else None


def _mock_script(value: Raw) -> str:
    may_mock = "appops set $(id -u) android:mock_location"
    if value == [REAL_POSITION]:
        steps = [f"remove-test-provider {name}" for name in _PROVIDERS]
    else:
        place = shell_line("--location", _first(value), "--accuracy", 5)
        verbs = (
            "add-test-provider {}",
            "set-test-provider-enabled {} true",
            "set-test-provider-location {} {}",
        )
        steps = [verb.format(name, place) for name in _PROVIDERS for verb in verbs]
    lines = [f"{may_mock} allow", *(f"cmd location providers {step}" for step in steps)]
    return "; ".join(lines + [f"{may_mock} default"] * (value == [REAL_POSITION]))


def _proxy(printed: str) -> Raw | None:
    """Android copies the setting to two other keys, which stay in force if it is deleted."""
    values = ["" if each == "null" else each for each in printed.splitlines()]
    if len(values) != 3 or any(" " in each for each in values):
        return None
    given, host, port = values
    return [given] if given else [f"{host}:{port}"] if host else NO_PROXY


def _display_switch(name: str) -> Switch:
    """The override and not the value, since a foldable's own size changes as it opens."""

    def parse(printed: str) -> Raw | None:
        values = dict(re.findall(rf"^(Physical|Override) {name}: (\S+)$", printed, re.MULTILINE))
        return [values.get("Override", DEFAULT)] if "Physical" in values else None

    def script(value: Raw) -> str:
        return shell_line("wm", name, "reset" if value == [DEFAULT] else _first(value))

    return Switch(name, f"wm {name}", parse, script, _first)


_SCALES = ("window_animation_scale", "transition_animation_scale", "animator_duration_scale")
_NIGHT_MODES = {"yes": "on", "no": "off"} | {
    mode: mode for mode in ("auto", "custom", "custom_schedule", "custom_bedtime")
}

# In the order in which they are put back: airplane mode first, since it switches the radios too.
SWITCHES = {
    switch.name: switch
    for switch in (
        _command_switch(
            "airplane_mode",
            "cmd connectivity airplane-mode",
            {"enabled": "on", "disabled": "off"},
            _on_off("cmd connectivity airplane-mode {}", "enable", "disable"),
            since="9",
        ),
        # 2 is on in spite of airplane mode, and 3 is off because of it.
        _command_switch(
            "wifi",
            "settings get global wifi_on",
            {"0": "off", "1": "on", "2": "on", "3": "off"},
            _on_off("svc wifi {}", "enable", "disable"),
        ),
        Switch(
            "mobile",
            "settings list global | grep -E '^(mobile_data[0-9]*|multi_sim_data_call)='",
            _mobile_data,
            lambda value: f"svc data {'enable' if value == ['on'] else 'disable'}",
            _first,
        ),
        keys_switch("animations", "global", _SCALES, lambda value: "off" if set(value) == {"0"} else "on"),
        keys_switch(
            "stay_awake",
            "global",
            ("stay_on_while_plugged_in",),
            lambda value: "off" if value[0] in ("0", None) else "on",
        ),
        keys_switch(
            "always_finish",
            "global",
            ("always_finish_activities",),
            lambda value: "on" if value[0] == "1" else "off",
        ),
        _display_switch("size"),
        _display_switch("density"),
        keys_switch("rotation", "system", ("accelerometer_rotation", "user_rotation"), _orientation),
        keys_switch("font_scale", "system", ("font_scale",), lambda value: value[0] or "1"),
        _command_switch(
            "dark_mode",
            "cmd uimode night",
            {f"Night mode: {mode}": word for mode, word in _NIGHT_MODES.items()},
            {word: f"cmd uimode night {mode}" for mode, word in _NIGHT_MODES.items()},
            since="10",
        ),
        Switch(
            "doze",
            "dumpsys deviceidle get force; dumpsys deviceidle enabled deep",
            _doze,
            _doze_script,
            _first,
            since="7",
        ),
        _command_switch(
            "location",
            "cmd location is-location-enabled",
            {"true": "on", "false": "off"},
            _on_off("cmd location set-location-enabled {}", "true", "false"),
            since="11",
        ),
        Switch(
            "position",
            "dumpsys location | grep -E 'Location Manager State|last mock location'",
            _mock_position,
            _mock_script,
            _first,
            since="12",
        ),
        Switch(
            "proxy",
            "for key in http_proxy global_http_proxy_host global_http_proxy_port; "
            "do settings get global $key; done",
            _proxy,
            lambda value: shell_line("settings", "put", "global", "http_proxy", _first(value)),
            lambda value: "off" if value == NO_PROXY else _first(value),
        ),
    )
}


def _locale_switch(package: str) -> Switch:
    def parse(printed: str) -> Raw | None:
        if listed := re.search(r"^Locales for .* are \[(.*)\]$", printed, re.MULTILINE):
            return [listed[1] or DEFAULT]
        # An app that was uninstalled has lost its language too.
        return [DEFAULT] if printed.startswith("Unknown package") else None

    def script(value: Raw) -> str:
        locales = () if value == [DEFAULT] else ("--locales", _first(value))
        return shell_line("cmd", "locale", "set-app-locales", package, *locales)

    query = shell_line("cmd", "locale", "get-app-locales", package)
    return Switch(LOCALE_OF + package, query, parse, script, _first, since="13")


def switch_named(name: str) -> Switch:
    """Each app has a switch of its own for its language."""
    return _locale_switch(name.removeprefix(LOCALE_OF)) if name.startswith(LOCALE_OF) else SWITCHES[name]


def in_order(names: Iterable[str]) -> list[str]:
    """Those that are switches, in the order in which they are put back."""
    given = set(names)
    return [name for name in SWITCHES if name in given] + sorted(n for n in given if n.startswith(LOCALE_OF))


def read_all(call: Shell, also: Iterable[str] = ()) -> dict[str, Raw | None]:
    """In one round trip."""
    divider = "agentweb-next"
    switches = [switch_named(name) for name in in_order([*SWITCHES, *also])]
    printed = call.shell(f"; echo {divider}; ".join(switch.query for switch in switches)).output
    parts = zip(switches, printed.split(f"{divider}\n"), strict=False)
    return {switch.name: switch.parse(part) for switch, part in parts}
