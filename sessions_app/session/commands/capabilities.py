"""What this server can do with one device. Whatever depends on the device is found by asking it."""

import re

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import Done, Model
from agentweb.core.table import Where, command
from devices.adb.privileges import offered_root
from devices.screen import FILTER_KEYS
from devices.screen.selectors import FLAG_KEYS, KEYS, RELATION_KEYS
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import TargetInput

_PLACEHOLDERS = {"id": "<resource_id>", "class": "<class_name>", "nth": "<number>"}


class Target(Model):
    serial: str
    session_id: str | None
    model: str
    sdk_version: int | None
    is_rooted: bool
    is_emulator: bool
    virtual: bool
    root: str | None
    """How root is reached: `adbd` (after `adb root`), `su 0` or `su -c`. A root manager may still refuse."""


class Selectors(Model):
    target_syntax: list[str]
    selector_keys: list[str]
    ref_healing: bool
    coordinates: bool


class Capabilities(Done):
    target: Target
    selectors: Selectors
    automation: dict[str, bool]
    device_features: dict[str, bool]
    unavailable: dict[str, str]
    """Why each feature that is false is so."""

    def lines(self) -> list[str]:
        target, features = self.target, self.automation | self.device_features
        return [
            f"{target.serial}  sdk={target.sdk_version} root={target.root or 'no'} "
            f"emulator={target.is_emulator}",
            f"Available: {', '.join(name for name, works in features.items() if works)}",
            *(f"No {name}: {why}" for name, why in self.unavailable.items()),
        ]


def _template(key: str) -> str:
    if key in FLAG_KEYS:
        return f"{key}:true|false"
    if key in RELATION_KEYS:
        return f"{key}:(<selector>)"
    return f"{key}:{'<regex>' if key.endswith('-matches') else _PLACEHOLDERS.get(key, '<value>')}"


def _automation_fault(call: SessionCall) -> str | None:
    try:
        with call.phone.held():
            call.phone.automation.read("deviceInfo", [], call.deadline)
    except CommandError as fault:
        if fault.code not in (Code.AUTOMATION_BUSY, Code.AUTOMATION_FAILED):
            raise
        return fault.message
    return None


@command("device capabilities", "/devices/capabilities", where=Where.WORKER)
def capabilities(call: SessionCall, args: TargetInput) -> Capabilities:
    """Find out what can be done with a device, and why the rest cannot."""
    device = call.phone.device
    root = offered_root(call.phone.link, call.deadline)
    if device.is_rooted != bool(root):
        call.phone.update(is_rooted=bool(root))
    listed = call.shell("cmd -l; which screencap; which perfetto; which simpleperf").output
    present = {line.strip().rpartition("/")[2] for line in listed.splitlines()}

    def lacking(*names: str) -> str | None:
        return next((f"The device has no `{name}`." for name in names if name not in present), None)

    no_screen = _automation_fault(call)
    automation = {
        "uiautomator2": no_screen,
        "adb": None,
        "observe_act_verify": no_screen,
        "task_harness": no_screen,
        "expectations": no_screen,
        "trace_archives": None,
        "visual_grounding": no_screen or lacking("screencap"),
        "system_surfaces": lacking("statusbar"),
        "debugger_fusion": None,
        "performance_profile": None,
        "native_performance_artifacts": lacking("perfetto", "simpleperf"),
    }
    no_console = None if re.fullmatch(r"emulator-\d+", device.serial) else "It is not a local emulator."
    features = {
        "root_required_available": None if root else "adbd is not root, and there is no `su`.",
        "emulator_controls_available": no_console,
        "debugger_bridge": None,
        "runtime_permissions": None if (device.sdk or 0) >= 23 else "They came with Android 6.",
    }
    return Capabilities(
        target=Target(
            serial=device.serial,
            session_id=call.job.route.session_id or None,
            model=device.model,
            sdk_version=device.sdk,
            is_rooted=bool(root),
            is_emulator=device.is_emulator,
            virtual=device.is_virtual,
            root=root.how if root else None,
        ),
        selectors=Selectors(
            target_syntax=[
                "<selector> || <selector>",
                "^g<generation>a<element>",
                *map(_template, KEYS),
                "<selector> <state-filter:true|false>",
                "coords:x,y",
            ],
            selector_keys=list(FILTER_KEYS),
            ref_healing=not no_screen,
            coordinates=not no_screen,
        ),
        automation={name: why is None for name, why in automation.items()},
        device_features={name: why is None for name, why in features.items()},
        unavailable={name: why for name, why in (automation | features).items() if why},
    )
