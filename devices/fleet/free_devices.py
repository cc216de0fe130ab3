"""Which devices a caller would take, when any free one of them will do."""

from dataclasses import dataclass
from typing import Literal

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from devices.fleet import leases
from devices.fleet.lookup import NO_DEVICE_HINT, attached_devices, choose_device
from devices.models import Device, Lease

Kind = Literal["emulator", "physical", "virtual"]

_MOST_NAMED = 10


@dataclass(frozen=True)
class Wanted:
    address: str | None = None
    sdk: int | None = None
    min_sdk: int | None = None
    model: str | None = None
    kind: Kind | None = None
    worker: str | None = None

    def fits(self, device: Device) -> bool:
        return (
            (self.address is None or device.is_named(self.address))
            and self.sdk in (None, device.sdk)
            and (device.sdk or 0) >= (self.min_sdk or 0)
            and (self.model or "").casefold() in device.model.casefold()
            and self.kind in (None, kind_of(device))
            and self.worker in (None, device.worker.name)
        )


def kind_of(device: Device) -> Kind:
    if device.is_virtual:
        return "virtual"
    return "emulator" if device.is_emulator else "physical"


def matching(wanted: Wanted) -> list[Device]:
    """The devices that fit. A virtual phone never stands in for a real one that is busy."""
    found = [device for device in attached_devices() if wanted.fits(device)]
    if wanted.address and len(found) > 1:
        choose_device(wanted.address)  # It refuses a serial that several workers have.
    return [device for device in found if not device.is_virtual] or found


def free_among(devices: list[Device]) -> list[Device]:
    """The free devices. First come those whose automation works, and where no idle session would be ended."""
    ids = [device.pk for device in devices]
    taken = leases.holds_on(ids).keys() | leases.controllers_of(ids).keys()
    free = [d for d in devices if d.state == Device.READY and d.probed and d.pk not in taken]
    idle = set(Lease.objects.filter(device__in=free).values_list("device_id", flat=True))
    return sorted(free, key=lambda device: (bool(device.automation_fault), device.pk in idle))


def none_matches() -> CommandError:
    attached = [
        f"{device.address} ({quoted(device.model)}, sdk {device.sdk or 'unknown'}, {kind_of(device)})"
        for device in attached_devices(described=False)
    ]
    if not attached:
        return CommandError(Code.DEVICE_OFFLINE, "No device is attached.", NO_DEVICE_HINT)
    return CommandError(Code.DEVICE_OFFLINE, "No attached device matches.", f"There are: {_some(attached)}.")


def none_is_free(devices: list[Device], remediation: str) -> CommandError:
    ids = [device.pk for device in devices]
    holds, controllers = leases.holds_on(ids), leases.controllers_of(ids)

    def why(device: Device) -> str:
        if device.pk in controllers:
            return f"taken over by {controllers[device.pk].name}"
        if device.pk in holds:
            return f"held by {holds[device.pk]}"
        return "not ready" if device.state == Device.READY else device.state

    return CommandError(
        Code.DEVICE_BUSY if holds or controllers else Code.DEVICE_OFFLINE,
        f"No device is free: {_some([f'{device.address} is {why(device)}' for device in devices])}.",
        remediation,
        holders={device.address: holds[device.pk].name for device in devices if device.pk in holds},
    )


def _some(entries: list[str]) -> str:
    more = [f"and {len(entries) - _MOST_NAMED} more"] if len(entries) > _MOST_NAMED else []
    return "; ".join([*entries[:_MOST_NAMED], *more])
