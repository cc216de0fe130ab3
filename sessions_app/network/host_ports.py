"""Which ports of the worker's own host a device may reach. Any of its apps can use the proxy."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from adbutils import AdbError
from django.conf import settings

from agentweb.core.site import site
from devices.adb.internals import Client
from devices.proxy.process import Proxy

_ADB_S = 5.0
# Where another adb server or agentweb on this host would be.
_USUAL_PORTS = (5037, 8642)


def refusal(port: int) -> str:
    """Why the port is closed to devices. It is empty if the port is open."""
    try:
        is_reserved = port in _reserved()
    except (AdbError, OSError):
        return f"agentweb keeps port {port} of its host closed while adb does not list its ports"
    if is_reserved:
        return f"port {port} of the host belongs to agentweb or adb, and is closed to devices"
    if settings.TEAM and not (any(port in each for each in settings.HOST_PORTS) or _is_the_demos(port)):
        return f"port {port} of the worker's host is closed until an admin adds it to AGENTWEB_HOST_PORTS"
    return ""


def _reserved() -> Iterator[int | None]:
    """Read anew each time, since devices and forwards come and go."""
    yield from (*_USUAL_PORTS, *Proxy.ports)
    for url in (site.bound_url, settings.PUBLIC_URL):
        yield urlsplit(url).port
    adb = Client(_ADB_S)
    yield adb.port
    for forward in adb.forward_list():
        if found := re.fullmatch(r"tcp:(\d+)", forward.local):
            yield int(found[1])
    for device in adb.list():
        if found := re.fullmatch(r"emulator-(\d+)", device.serial):
            # Its console, its adbd and its gRPC server.
            yield from (int(found[1]) + offset for offset in (0, 1, 3000))
        elif found := re.fullmatch(r".+:(\d+)", device.serial):
            yield int(found[1])


def _is_the_demos(port: int) -> bool:
    """The shop's back end is in the virtual phone's process, on a port that no admin could know."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            sockets = child.net_connections() if "--as-child" in child.cmdline() else []
            if any(each.status == psutil.CONN_LISTEN and port in each.laddr[1:] for each in sockets):
                return True
    return False
