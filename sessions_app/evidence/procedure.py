"""The five steps, in their only order. Each ends with what it established, or raises."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from agentweb.core.errors import Code, CommandError
from agentweb.core.schema import quoted
from agentweb.core.wording import counted, printable
from devices.control import packages
from devices.fleet.calls import DeviceCall
from devices.fleet.phone import unreadable
from devices.installing import transaction
from devices.installing.apks import Apk
from devices.installing.codes import InstallCode
from devices.installing.hashes import installed_hashes, installed_paths
from devices.screen import Target
from sessions_app.device_setup import builds
from sessions_app.device_setup.activities import icon_intent, launch_failed, start_activity
from sessions_app.device_setup.builds import pid_list
from sessions_app.evidence.screenshot import Shot, as_stored, shoot
from traces.evidence.chain import Chain
from traces.evidence.codes import EvidenceCode
from traces.evidence.route import drawn_by, match_route, parse_route

_APPEAR_S = 2.0
_FIRST_SDK_WITH_RUNTIME_PERMISSIONS = 23
_CRASH_HINT = "If it crashed, `agentweb artifact logs --level error --since 2m` has the stack."
_LAUNCH_HINT = "Name an exported activity with --activity, or a link that the app handles with --deeplink."


@dataclass(frozen=True)
class Order:
    apks: list[Apk]
    route: Target
    # As `am start` takes it. Without a component, the package manager is asked for one.
    intent: list[str]
    grant_permissions: bool
    timeout_s: float


class Procedure:
    def __init__(self, call: DeviceCall, order: Order, chain: Chain, take_lane: Callable[[], None]) -> None:
        self.chain = chain
        self.shot: Shot | None = None
        self._call = call
        self._order = order
        self._package = chain.package
        self._take_lane = take_lane
        self._hashed_paths: list[str] = []
        self._new_pids: set[int] = set()

    def run(self) -> CommandError | None:
        """Fills in the chain. Returns the error of the first step that did not pass, naming that step."""
        work = (self._install, self._stop, self._compare_hashes, self._launch, self._require_route)
        for number, (step, do) in enumerate(zip(self.chain.steps, work, strict=True), start=1):
            began = time.monotonic()
            try:
                step.detail, step.outcome = do(), "passed"
            except CommandError as fault:
                step.detail = fault.message
                step.outcome = "undetermined" if fault.code.undetermined else "failed"
                message = f"Step {number} of {len(work)}, {step.name}: {fault.message}"
                context = fault.context | {"step": step.name, "step_number": number}
                return CommandError(fault.code, message, fault.remediation, **context)
            finally:
                step.elapsed_ms = round((time.monotonic() - began) * 1000)
        return None

    def _install(self) -> str:
        call, order = self._call, self._order
        self.chain.old_pids = sorted(self._pids())
        sdk = call.phone.device.sdk or 0
        options = {
            "-g": order.grant_permissions and sdk >= _FIRST_SDK_WITH_RUNTIME_PERMISSIONS,
            "-t": order.apks[0].test_only,
        }
        before = packages.describe(call, self._package)
        try:
            app = transaction.install(call, order.apks, ["-r", "-d", *filter(options.get, options)], before)
        except CommandError as fault:
            # Whether an old build has stayed is for the hashes to say, which can name both.
            if fault.context.get("reason") != "NOT_CONFIRMED" or not packages.describe(call, self._package):
                raise
            return "the device printed Success, with no sign of a change"
        self.chain.version_name = app.version_name
        splits = len(order.apks) - 1
        return self.chain.app_line() + (f" with {counted(splits, 'split')}" if splits else "")

    def _stop(self) -> str:
        self._take_lane()
        old = {*self.chain.old_pids, *self._pids()}
        self.chain.old_pids = sorted(old)
        builds.stop_processes(self._call, self._package, old)
        return f"pid {pid_list(old)} is gone" if old else "no process was running"

    def _compare_hashes(self) -> str:
        chain = self.chain
        self._hashed_paths = installed_paths(self._call, self._package)
        installed = installed_hashes(self._call, self._hashed_paths)
        built = {apk.name: apk.built for apk in chain.apks if apk.built}
        chain.apks = builds.paired_hashes(built, installed)
        builds.require_same(self._package, built, installed)
        each = f"all {len(built)} APKs" if len(built) > 1 else "the APK"
        return f"{each} as built, sha256:{chain.build_hash}"

    def _launch(self) -> str:
        call, chain, intent = self._call, self.chain, self._order.intent
        if "-n" not in intent:
            component = self._resolve(intent)
            intent = ["-n", component, *intent] if chain.deeplink else icon_intent(component)
        chain.component = intent[intent.index("-n") + 1]
        start_activity(call, intent, chain.component, _LAUNCH_HINT, wait_debugger=False)
        for _ in call.polls(_APPEAR_S):
            if new := self._pids() - set(chain.old_pids):
                break
        else:
            raise launch_failed(chain.component, "it has no new process", _CRASH_HINT)
        self._new_pids, chain.pid = new, min(new)
        try:
            self.shot = shoot(
                call, self._order.route, self._package, self._order.timeout_s, self._still_alive
            )
        except CommandError:
            self._still_alive()
            raise
        self._bind_to_process(self.shot)
        return f"{printable(chain.component)} as new pid {chain.pid}"

    def _resolve(self, intent: list[str]) -> str:
        component = packages.resolve_activity(self._call, intent)[0] or ""
        # For several activities, Android answers with its own chooser.
        if component.partition("/")[0] != self._package:
            link = self.chain.deeplink
            wanted = f"activity for {quoted(link[:200])}" if link else "launcher activity"
            raise launch_failed(self._package, f"it has no {wanted}, or several", _LAUNCH_HINT)
        return component

    def _still_alive(self) -> set[int]:
        if alive := self._new_pids & self._pids():
            return alive
        message = f"The new process (pid {pid_list(self._new_pids)}) ended before the capture was complete."
        raise CommandError(Code.LAUNCH_FAILED, message, _CRASH_HINT)

    def _bind_to_process(self, shot: Shot) -> None:
        """After the picture: nothing has replaced the app, and the route's window is the new process's."""
        if installed_paths(self._call, self._package) != self._hashed_paths:
            raise CommandError(
                InstallCode.INSTALL_FAILED,
                f"{self._package} was installed again after its hash was read.",
                "Stop whatever else installs on this device, such as an IDE, then capture again.",
            )
        alive = self._still_alive()
        owner = drawn_by(shot.match.node, shot.tree.window_text) if shot.match.node else None
        # An activity may have a process of its own, which starts later than the first.
        if owner is not None and owner not in self._pids() - set(self.chain.old_pids):
            raise CommandError(
                EvidenceCode.WRONG_PROCESS,
                f"The window belongs to pid {owner}, not to the new process (pid {pid_list(alive)}).",
                "Close any other copy of the app, as in a work profile, then capture again.",
                window_pid=owner,
            )
        self.chain.pid = owner or min(alive)

    def _require_route(self) -> str:
        assert self.shot is not None
        chain, screen, seen = self.chain, self.shot.tree.screen, self.shot.match
        if seen.shown is None:
            raise unreadable(seen.detail)
        if seen.node is None:
            front = screen.windows.component if screen.windows else None
            raise CommandError(
                EvidenceCode.WRONG_ROUTE,
                f"{printable(front or 'The screen')} does not show {printable(self._order.route.source)} "
                f"after {self._order.timeout_s:g} s: {seen.detail.rstrip('.')}.",
                "Open that screen with --deeplink, correct --route, or wait longer with --timeout-ms.",
                in_front=front,
            )
        if not self._holds_when_masked(self.shot):
            raise CommandError(
                Code.SCREEN_UNREADABLE,
                "The route matches by text that is masked as a secret, so the stored tree cannot show it.",
                "Name the route by an id, or by other text.",
            )
        chain.route_bounds = list(seen.node.bounds.clip(screen.bounds))
        return f"{printable(chain.route)} is {seen.detail}"

    def _holds_when_masked(self, shot: Shot) -> bool:
        try:
            stored = as_stored(self._call, shot.tree).screen
            return bool(match_route(stored, parse_route(self.chain.route), self._package).shown)
        except CommandError:
            return False

    def _pids(self) -> set[int]:
        return packages.running_pids(self._call, self._package)
