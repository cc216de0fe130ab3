"""`network start`, `network stop` and `network ca`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from django.conf import settings
from django.dispatch import receiver

from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from agentweb.core.file_fields import SaveAs
from agentweb.core.schema import Done, Flags, when_present
from agentweb.core.table import Where, command
from agentweb.core.wording import counted
from devices.control.switches import NO_PROXY, Unattended, switch_named
from devices.fleet.phone import Phone
from devices.proxy import program
from devices.proxy.codes import ProxyCode
from devices.proxy.process import START_S, Proxy, certificate_in
from devices.proxy.route import Route
from sessions_app.network.capture import Capture
from sessions_app.session import setting_changes
from sessions_app.session.calls import SessionCall, SessionInput, SessionOrDeviceInput
from traces.store import files
from traces.store.downloads import save_copy

SWITCH = "proxy"
_POLL_S, _READ_S = 0.2, 10.0
# Android drops these when a proxy is set, and the shell cannot bring them back.
_MANAGED_PROXY = (
    "settings get global global_proxy_pac_url; settings get global global_http_proxy_exclusion_list"
)
_CA_NAME = "agentweb_ca.pem"
_INSTRUCTIONS = f"""\
A debug build trusts it with these three files. Release builds, and the phone's other apps, do not.
app/src/debug/res/raw/{_CA_NAME}: this certificate
app/src/debug/res/xml/network_security_config.xml:
  <network-security-config>
    <debug-overrides>
      <trust-anchors><certificates src="@raw/agentweb_ca" /></trust-anchors>
    </debug-overrides>
  </network-security-config>
app/src/debug/AndroidManifest.xml:
  <application android:networkSecurityConfig="@xml/network_security_config" />
If the app has such a configuration already, add only <debug-overrides> to it."""

# By serial, the capture that a device is pointed at.
_captures: dict[str, Capture] = {}


def capture_of(call: SessionCall) -> Capture | None:
    """The session's latest, which may have ended."""
    found = call.session.listeners.get("network")
    return found if isinstance(found, Capture) else None


def running_capture(call: SessionCall) -> Capture:
    if (capture := capture_of(call)) and capture.is_on:
        return capture
    raise not_capturing()


def not_capturing() -> CommandError:
    return CommandError(
        ProxyCode.NETWORK_OFF,
        "This session is not capturing requests.",
        "Run `agentweb network start` before the action that sends them.",
    )


class StartInput(SessionInput):
    def patience_s(self) -> float:
        return program.INSTALL_S + START_S


class Started(Done):
    proxy: str
    """Where the device now sends its requests."""
    installed: str | None = when_present("On the first use: what was installed for it.")

    def lines(self) -> list[str]:
        installed = [f"Installed {self.installed}, since no mitmdump is on the PATH."] * bool(self.installed)
        return [f"✓ Capturing requests through {self.proxy}", *installed]


def _mitmdump(call: SessionCall) -> tuple[Path, str | None]:
    """The program, and what had to be installed."""
    environment = program.environment_in(settings.HOME)
    if found := program.find(environment):
        return found, None
    thread = ThreadPoolExecutor(1, "install-mitmproxy")
    installing = thread.submit(program.install, environment)
    thread.shutdown(wait=False)
    while not installing.done():
        call.pause(_POLL_S)
    return installing.result(), f"mitmproxy {program.VERSION} in agentweb's home"


@command("network start", "/network/start", where=Where.LANE, changes_device=True)
def start(call: SessionCall, args: StartInput) -> Started:
    """Send the device's HTTP through a proxy, until `network stop` or the session's end."""
    mitmdump, installed = _mitmdump(call)
    if (capture := _captures.get(call.phone.serial)) and capture.is_on:
        if capture.session is not call.session:
            raise CommandError(
                Code.DEVICE_BUSY,
                f"The session {capture.session.id} is capturing this device's requests.",
                f"Use that session, or run `agentweb network stop {capture.session.id}`.",
            )
        if switch_named(SWITCH).read(call) == [capture.route.address]:
            return Started(proxy=capture.route.address)
        capture.close()
    if set(call.shell(_MANAGED_PROXY).output.split()) - {"null"}:
        raise CommandError(
            ProxyCode.PROXY_FAILED,
            "The device has a managed proxy, with a script or exclusions, which could not be put back.",
            "Use a device without one, or have its administrator remove it.",
        )
    # What an ended capture left must not count as the device's own proxy.
    _put_back(call)
    before = switch_named(SWITCH).read(call)
    with ExitStack() as undo:
        proxy = Proxy(mitmdump, settings.HOME, call.deadline, for_emulator=call.phone.device.is_emulator)
        undo.callback(proxy.close)
        route = Route(call.phone.link, proxy.port, call.deadline)
        undo.callback(route.close)
        route.guard(str(before[0]), call.deadline)
        capture = Capture(call.session, proxy, route)
        undo.callback(capture.close)
        setting_changes.change(call, SWITCH, [route.address], before)
        undo.pop_all()
    call.session.listeners["network"] = _captures[call.phone.serial] = capture
    reply = Started(proxy=route.address, installed=installed)
    if before != NO_PROXY:
        reply.warn(f"The device's own proxy, {before[0]}, is not used until this ends.")
    return reply


def _put_back(call: SessionCall) -> None:
    changes = setting_changes.changes_of(call, call.session.id).filter(name=SWITCH)
    if failures := setting_changes.put_back(call, changes).failures:
        raise failures[0]


@receiver(setting_changes.was_put_back)
def _end_with_the_setting(phone: Phone, name: str, **_: object) -> None:
    if name != SWITCH or not (capture := _captures.get(phone.serial)):
        return
    capture.catch_up()
    capture.stubs = [stub for stub in capture.stubs if not stub.ends_with_flow]
    with suppress(CommandError):
        if switch_named(SWITCH).read(Unattended(phone, Deadline.after(_READ_S))) == [capture.route.address]:
            # A flow has ended inside a longer capture.
            return
    _captures.pop(phone.serial, None)
    capture.end("the device was disconnected" * capture.route.is_cut)


class Stopped(Done):
    request_count: int
    proxy: str
    """The device's proxy now, or off."""

    def lines(self) -> list[str]:
        return [f"✓ Stopped after {counted(self.request_count, 'request')}. The proxy is {self.proxy} again."]


@command("network stop", "/network/stop", where=Where.LANE, changes_device=True)
def stop(call: SessionCall, args: SessionInput) -> Stopped:
    """Give the device its earlier proxy back, and drop the stubs. The requests stay in the history."""
    if not (capture := capture_of(call)):
        raise not_capturing()
    unused = [stub.key for stub in capture.stubs if not stub.hits]
    capture.stubs = []
    _put_back(call)
    capture.close()
    switch = switch_named(SWITCH)
    reply = Stopped(request_count=capture.traffic.count, proxy=switch.word(switch.read(call)))
    if unused:
        reply.warn(f"No request matched {', '.join(unused)}.")
    return reply


class CaInput(SessionOrDeviceInput):
    output_path: Annotated[str | None, SaveAs(always=True), Flags("--output", "-o")] = None
    """Save the certificate as this file, or in this folder."""

    def patience_s(self) -> float:
        return program.INSTALL_S + START_S


class Authority(Done):
    file: str
    """Its name, for `artifact get`."""
    file_name: str = _CA_NAME
    certificate: str
    """In PEM. Its key never leaves the device's worker."""
    instructions: str = _INSTRUCTIONS
    output_path: str | None = when_present("Where it was saved.")

    def lines(self) -> list[str]:
        return [f"✓ The proxy's CA -> {self.output_path or self.file}", self.instructions]


@command("network ca", "/network/ca", where=Where.WORKER, in_history=False)
def authority(call: SessionCall, args: CaInput) -> Authority:
    """Get the proxy's CA certificate, and the lines with which a debug build trusts it for HTTPS."""
    certificate, installed = certificate_in(settings.HOME), None
    if not certificate.exists():
        mitmdump, installed = _mitmdump(call)
        Proxy(mitmdump, settings.HOME, call.deadline).close()
    pem = certificate.read_text()
    reply = Authority(file=files.put(pem.encode(), "pem"), certificate=pem)
    if installed:
        reply.warn(f"Installed {installed}, since no mitmdump is on the PATH.")
    if args.output_path:
        reply.output_path = save_copy(call.caller, reply.file, args.output_path, _CA_NAME)
    return reply
