"""`evidence capture`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

from django.utils import timezone
from pydantic import Field

from agentweb.core.calls import Call, Job, Listener, Route
from agentweb.core.database import in_slow_thread
from agentweb.core.errors import CommandError
from agentweb.core.file_fields import SaveAs, Upload
from agentweb.core.hashing import hash_of
from agentweb.core.schema import ErrorReply, Flags, Output, Problem, quoted
from agentweb.core.table import Where, command
from agentweb.core.verdicts import Verdict
from devices.control.packages import check_package_name
from devices.installing import transaction
from devices.installing.apks import MAX_APKS, Apk, read_app
from devices.installing.codes import InstallCode
from sessions_app.device_setup.boot_on_demand import BOOT_TIMEOUT_MS, boot_for, device_or_worker
from sessions_app.device_setup.commands.intents import IntentFields
from sessions_app.evidence.procedure import Order, Procedure
from sessions_app.evidence.screenshot import Shot, as_stored, stamped
from sessions_app.evidence.unstarted import record_unstarted
from sessions_app.session.calls import SessionCall
from sessions_app.session.device_calls import TRANSFER_S, TargetInput
from sessions_app.ui.actions import Milliseconds
from traces.evidence import chain as chains
from traces.evidence.chain import ApkHashes, CapturingDevice, Chain, ChainStep
from traces.evidence.commands import Captured, member_files, store_export
from traces.evidence.route import parse_route
from traces.failures.bundles import announce
from traces.models import EvidenceCapture, facts_of
from traces.recording.frames import hidden_areas
from traces.store import files
from traces.store.downloads import save_copy
from traces.store.uploads import Uploaded, local_path, open_upload

_VIEW = "android.intent.action.VIEW"
_LAUNCHER = "android.intent.category.LAUNCHER"


class CaptureInput(TargetInput):
    apk: Annotated[Annotated[list[str], Field(min_length=1, max_length=MAX_APKS)] | str, Upload()]
    """The build: an APK, or an .apks or .xapk archive. Repeat it for splits. Required."""
    route: str
    """A selector that only the wanted screen matches. Required."""
    package: Annotated[str | None, Flags("--package", "-p")] = None
    """Refuse a build of any other app."""
    deeplink: str | None = None
    """Launch by this link, in place of the launcher's activity."""
    activity: Annotated[str | None, Flags("--activity", "-a")] = None
    """Launch this activity, as .Main or its full name."""
    grant_permissions: bool = False
    """Grant the app's runtime permissions, so that no prompt hides the screen."""
    timeout_ms: Milliseconds = 10_000
    """How long the route may take to appear."""
    boot: Annotated[str, Field(min_length=1, max_length=255)] | None = None
    """With no device ready, first start this AVD, without a window. It is left running."""
    boot_timeout_ms: Annotated[int, Field(ge=1, le=3_600_000)] = BOOT_TIMEOUT_MS
    """An emulator that is not ready by then is stopped."""
    output_path: Annotated[str | None, Flags("--output", "-o"), SaveAs()] = None
    """Save the picture as this file, or in this folder, if it is evidence."""
    export_path: Annotated[str | None, Flags("--export")] = None
    """Save the whole chain there too, as `evidence export` does."""

    def patience_s(self) -> float:
        return TRANSFER_S + (self.timeout_ms + self.boot_timeout_ms * bool(self.boot)) / 1000

    def intent(self, package: str) -> list[str]:
        name = self.activity
        component = None if name is None else f"{package}/{name if '.' in name else f'.{name}'}"
        if self.deeplink is not None:
            return IntentFields(
                action=_VIEW, data_uri=self.deeplink, component=component, package=package
            ).words()
        return IntentFields(component=component).words() if component else ["-c", _LAUNCHER, package]

    async def locate(self, job: Job) -> Route:
        parse_route(self.route)
        if self.package is not None:
            check_package_name(self.package)
        self.intent(self.package or "com.example")
        try:
            return await device_or_worker(super().locate(job), self.serial, may_boot=bool(self.boot))
        except CommandError as fault:
            if fault.code.undetermined:
                fault.remediation += await in_slow_thread(self.list_unstarted, job, Problem.of(fault))
            raise

    def paths(self) -> list[str]:
        return [self.apk] if isinstance(self.apk, str) else self.apk

    def list_unstarted(self, job: Job, problem: Problem) -> str:
        """Returns what to add to the remediation."""
        url = record_unstarted(job, self.paths(), self.serial, self.route.strip(), problem)
        return url and f" The attempt is listed at {url}"


class _UnstartedRecorder(Listener[Call]):
    def conclude(self, call: Call, output: Output) -> None:
        if isinstance(output, ErrorReply) and output.error and output.error.kind.undetermined:
            args = call.job.args
            assert isinstance(args, CaptureInput)
            output.error.remediation += args.list_unstarted(call.job, output.error)


class CaptureCall(SessionCall):
    """From the force-stop to the picture it keeps the lane, so no other command changes the screen."""

    after_input_note = ""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._listeners.append(_UnstartedRecorder())

    @contextmanager
    def turn(self) -> Iterator[None]:
        job = self.job
        assert isinstance(job.args, CaptureInput)
        if not job.route.device_id:
            # A mistyped path should not cost a boot.
            with ExitStack() as cleanup:
                _open_build(self, job.args, cleanup)
            boot_for(job, job.args.boot, job.args.boot_timeout_ms / 1000)
        with super().turn(), self.phone.held():
            yield

    def take_lane(self) -> None:
        """Not before the install is over: that may take minutes, or need a person to answer a prompt."""
        self._turn = self.phone.lane.join(self.deadline)
        self._turn.take()
        self.admit()

    def pause(self, seconds: float) -> None:
        self.deadline.sleep(seconds)
        self.admit()


@command(
    "evidence capture",
    "/evidence/capture",
    where=Where.WORKER,
    changes_device=True,
    is_check=True,
    client={"exported_by": ("evidence export", "evidence_id")},
)
def capture(call: CaptureCall, args: CaptureInput) -> Captured:
    """Install a build, restart it, and return a picture only if it is that build showing that route."""
    for path in filter(None, (args.output_path, args.export_path)):
        local_path(call.caller, path)
    with ExitStack() as cleanup:
        apks = _read_build(call, args, cleanup)
        package = apks[0].package
        if call.has_session:
            call.session.packages.add(package)
        order = Order(
            apks,
            parse_route(args.route),
            args.intent(package),
            args.grant_permissions,
            args.timeout_ms / 1000,
        )
        row = EvidenceCapture(device=call.phone.device, package=package)
        procedure = Procedure(call, order, _begin_chain(call, args, apks, row), call.take_lane)
        fault = procedure.run()
    _store(call, row, procedure.chain, procedure.shot, fault)
    reply = Captured.of(row, call.caller)
    if fault:
        reply.status, reply.error = "error", Problem.of(fault)
        return reply
    if args.output_path:
        reply.output_path = save_copy(call.caller, row.picture_file, args.output_path, row.picture_name)
    if args.export_path:
        reply.export_path = save_copy(call.caller, store_export(row), args.export_path, row.export_name)
    return reply


def _open_build(call: Call, args: CaptureInput, cleanup: ExitStack) -> list[Uploaded]:
    return [cleanup.enter_context(open_upload(call.caller, path)) for path in args.paths()]


def _read_build(call: CaptureCall, args: CaptureInput, cleanup: ExitStack) -> list[Apk]:
    given = _open_build(call, args, cleanup)
    apks = read_app([(each.name, each.file) for each in given], transaction.device_spec(call), cleanup)
    check_package_name(apks[0].package)
    if args.package not in (None, apks[0].package):
        raise CommandError(
            InstallCode.INVALID_APK,
            f"{quoted(apks[0].name)} is a build of {apks[0].package}, not of {args.package}.",
            "Check the build's variant: a debug build often has a suffix in its id.",
        )
    return apks


def _begin_chain(call: CaptureCall, args: CaptureInput, apks: list[Apk], row: EvidenceCapture) -> Chain:
    mask = call.secrets.mask
    built = {chains.installed_name(apk.split): hash_of(apk.file) for apk in apks}
    fingerprint = call.shell("getprop ro.build.fingerprint").output.strip()[:200]
    return Chain(
        evidence_id=row.key,
        captured_at="",
        captured_by=call.caller.name,
        device=CapturingDevice(**facts_of(call.phone.device), fingerprint=fingerprint),
        package=apks[0].package,
        version_code=apks[0].version_code,
        build_hash=chains.build_hash(built),
        apks=[ApkHashes(name=name, built=digest) for name, digest in built.items()],
        deeplink=args.deeplink and mask(args.deeplink),
        route=mask(args.route.strip()),
        steps=[ChainStep(name=name) for name in chains.STEPS],
    )


def _store(
    call: CaptureCall, row: EvidenceCapture, chain: Chain, shot: Shot | None, fault: CommandError | None
) -> None:
    mask = call.secrets.mask
    if shot:
        tree = as_stored(call, shot.tree)
        row.picture_file = files.put(stamped(shot.png) if fault else shot.png, "png")
        row.dump_file = files.put(tree.dump.encode(errors="replace"), "xml")
        row.windows_file = files.put(tree.window_text.encode(errors="replace"), "txt")
        chain.blacked_out = bool(hidden_areas(shot.tree.screen, call.secrets))
        chain.screen_size = [tree.screen.width, tree.screen.height]
    if fault:
        row.verdict = Verdict.UNDETERMINED if fault.code.undetermined else Verdict.FAILED
        row.error_code, row.remediation = fault.code.wire_name, mask(fault.remediation)
    else:
        row.verdict = Verdict.PASSED
        chain.files = {name: file.partition(".")[0] for name, file in member_files(row).items()}
    # A short secret, such as a PIN, may also occur in a hash or a pid. The first three steps quote no screen.
    for step in chain.steps[3:]:
        step.detail = mask(step.detail)
    row.created_at = timezone.now()
    chain.captured_at = row.created_at.isoformat(timespec="seconds")
    row.build_hash, row.chain = chain.build_hash, chain.model_dump(mode="json")
    row.save()
    announce()
