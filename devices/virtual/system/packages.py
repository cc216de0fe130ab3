"""Installed packages."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .activities import Activity
    from .android import Android

    ActivityFactory = Callable[[Android], Activity]
    Receiver = Callable[[Android, dict[str, object]], None]


@dataclass
class InstallSession:
    options: set[str]
    apks: dict[str, bytes] = field(default_factory=dict)


@dataclass(eq=False)
class Package:
    name: str
    label: str
    uid: int
    activities: dict[str, ActivityFactory] = field(default_factory=dict)  # by full class name
    launcher_activity: str | None = None
    actions: dict[str, str] = field(default_factory=dict)  # intent action -> activity
    links: dict[str, str] = field(default_factory=dict)  # URI prefix -> activity
    receivers: dict[str, Receiver] = field(default_factory=dict)  # of its manifest, by action
    permissions: dict[str, bool] = field(default_factory=dict)  # runtime permission -> granted
    install_permissions: tuple[str, ...] = ()
    icon: tuple[str, str] = ("info", "#5b6478")  # name and colour
    version_code: int = 1
    version_name: str = "1.0"
    system: bool = False
    debuggable: bool = False
    apks: dict[str, bytes] = field(default_factory=dict)  # by file name
    locales: tuple[str, ...] = ()  # the languages chosen for this app alone
    installs: int = 0
    data: object = None  # what the app stores; `pm clear` drops it

    @property
    def data_directory(self) -> str:
        return f"/data/data/{self.name}"

    @property
    def directory(self) -> str:
        if self.system:
            return f"/system/priv-app/{self.label.replace(' ', '')}"
        # Android picks new random names on each install.
        digest = hashlib.sha256(f"{self.name} {self.installs}".encode()).digest()
        outer, inner = (base64.urlsafe_b64encode(half).decode() for half in (digest[:16], digest[16:]))
        return f"/data/app/~~{outer}/{self.name}-{inner}"
