"""Drives a virtual phone with unmodified adbutils and uiautomator2."""

from dataclasses import dataclass
from typing import Any

import adbutils
import uiautomator2
from lxml import etree

from devices.virtual import VirtualPhone
from tests.support.adb import AdbServer

SHOP = "dev.agentweb.shop"


@dataclass
class Driver:
    server: AdbServer
    phone: VirtualPhone
    serial: str
    _automation: uiautomator2.Device | None = None

    @classmethod
    def attach(cls, server: AdbServer, phone: VirtualPhone) -> "Driver":
        return cls(server, phone, server.connect(phone.listen()))

    def detach(self) -> None:
        if self._automation:
            self._automation.stop_uiautomator(wait=False)
        self.server.disconnect(self.serial)

    @property
    def device(self) -> adbutils.AdbDevice:
        # By transport id, adbutils skips a version query and a sleep on each call.
        transport_id = next(
            info.tags["transport_id"]
            for info in self.server.client.list(extended=True)
            if info.serial == self.serial
        )
        return self.server.client.device(self.serial, transport_id=int(transport_id))

    @property
    def u2(self) -> uiautomator2.Device:
        if self._automation is None:
            self._automation = uiautomator2.connect(self.device)
        return self._automation

    def shell(self, line: str) -> str:
        return str(self.device.shell(line))

    def status(self, line: str) -> int:
        return int(self.device.shell2(line).returncode)

    def tree(self, **options: Any) -> etree._Element:
        xml = self.u2.dump_hierarchy(**options)
        return etree.fromstring(xml.encode(), etree.XMLParser(huge_tree=True))

    def texts(self, **options: Any) -> list[str]:
        return [text for node in self.tree(**options).iter("node") if (text := node.get("text"))]

    def tap(self, resource_id: str, position: int = 0) -> None:
        self.u2.click(*self.phone.elements(resource_id)[position].bounds.center)

    def shop(self, name: str) -> uiautomator2.UiObject:
        return self.u2(resourceId=f"{SHOP}:id/{name}")


def node(bounds: str, *children: str, **attributes: object) -> str:
    """A dump node. Underscores in attribute names stand for dashes, and `id` for the resource id."""
    names = {"id": "resource-id", "cls": "class"}
    pairs = "".join(
        f' {names.get(name, name.replace("_", "-"))}="{"true" if value is True else value}"'
        for name, value in attributes.items()
    )
    return f'<node bounds="{bounds}"{pairs}>{"".join(children)}</node>'


def screen(*windows: str) -> str:
    return f'<hierarchy rotation="0">{"".join(windows)}</hierarchy>'


FULL = "[0,0][1080,2400]"
