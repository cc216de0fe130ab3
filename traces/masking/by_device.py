"""The secrets of each of this worker's devices. They outlive sessions and restarts, as a log does."""

import logging
import threading
from functools import partial
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from devices.fleet.phone import Phone
from devices.fleet.signals import screen_seen
from devices.models import Device
from devices.screen import Screen
from traces.masking.fields import takes_secret
from traces.masking.secrets import Secrets
from traces.masking.vault import Vault

logger = logging.getLogger(__name__)


class _Keeper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._vault: Vault | None = None
        self._by_name: dict[str, Secrets] = {}
        self._by_id: dict[int, Secrets] = {}

    def all(self) -> list[Secrets]:
        self._open()
        return list(self._by_name.values())

    def of(self, device_id: int, serial: str | None = None) -> Secrets:
        if device_id not in self._by_id:
            serial = serial or Device.objects.filter(pk=device_id).values_list("serial", flat=True).first()
            name = Vault.name_for(serial or "")
            save = partial(self._open().write, name)
            self._by_id[device_id] = self._by_name.setdefault(name, Secrets(save=save))
        return self._by_id[device_id]

    def _open(self) -> Vault:
        with self._lock:
            if self._vault:
                return self._vault
            vault = self._vault = Vault(settings.HOME / "masking")
            memories, unreadable = vault.read_all()
            self._by_name = {name: Secrets(it, partial(vault.write, name)) for name, it in memories.items()}
        # Outside the lock, since the log's formatter comes here too.
        for path in unreadable:
            logger.error("%s cannot be read, so the secrets that it held are no longer masked", path)
        return vault


_keeper = _Keeper()


def secrets_of(device_id: int) -> Secrets:
    return _keeper.of(device_id)


def all_secrets() -> list[Secrets]:
    return _keeper.all()


def without_any_secret(text: str) -> str:
    for secrets in all_secrets():
        text = secrets.without_secrets(text)
    return text


def may_take_secret(phone: Phone) -> bool:
    """By its last screen, for a command that has not read one."""
    recent = phone.recent_screens
    return bool(recent) and takes_secret(recent[-1].screen)


@receiver(screen_seen)
def _learn_from(sender: type[Phone], phone: Phone, screen: Screen, **_: Any) -> None:
    _keeper.of(phone.device.pk, phone.serial).see(screen)
