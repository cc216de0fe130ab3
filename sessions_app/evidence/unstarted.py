"""A capture that could not begin is listed too, or an earlier one that passed would stay on top."""

from contextlib import ExitStack, suppress

from django.conf import settings
from django.utils import timezone

from agentweb.core.calls import Job
from agentweb.core.errors import CommandError
from agentweb.core.hashing import hash_of
from agentweb.core.schema import Problem
from agentweb.core.verdicts import Verdict
from agentweb.core.wording import MASK
from devices.installing.apks import read_app
from devices.installing.splits import DeviceSpec
from devices.models import Device
from traces.evidence import chain as chains
from traces.evidence.chain import CapturingDevice, Chain, ChainStep
from traces.failures.bundles import announce
from traces.masking import secrets_of
from traces.models import EvidenceCapture, facts_of
from traces.store.uploads import open_upload

# Only the app's name and version are read from an archive, and those are the same for every device.
_ANY_DEVICE = DeviceSpec(1000, ("arm64-v8a", "armeabi-v7a", "x86_64", "x86"), 480)


def record_unstarted(job: Job, paths: list[str], serial: str | None, route: str, problem: Problem) -> str:
    """Returns the entry's link. There is none for a build that cannot be read."""
    device = _device_meant(job, serial)
    unknown = CapturingDevice(serial=serial or "", model=None, sdk=None, is_emulator=False, is_virtual=False)
    with suppress(CommandError), ExitStack() as cleanup:
        given = [cleanup.enter_context(open_upload(job.caller, path)) for path in paths]
        apks = read_app([(each.name, each.file) for each in given], _ANY_DEVICE, cleanup)
        # Which of an archive's APKs make up the build depends on the device.
        is_archive = {apk.name for apk in apks} != {each.name for each in given}
        built = {} if is_archive else {chains.installed_name(apk.split): hash_of(apk.file) for apk in apks}
        row = EvidenceCapture(
            device=device,
            package=apks[0].package,
            build_hash=chains.build_hash(built) if built else "",
            verdict=Verdict.UNDETERMINED,
            error_code=problem.code,
            remediation=problem.remediation,
        )
        first, *rest = chains.STEPS
        row.chain = Chain(
            evidence_id=row.key,
            captured_at=timezone.now().isoformat(timespec="seconds"),
            captured_by=job.caller.name,
            device=CapturingDevice(**facts_of(device)) if device else unknown,
            package=row.package,
            version_code=apks[0].version_code,
            build_hash=row.build_hash,
            apks=[],
            route=_masked(job, device, route),
            steps=[
                ChainStep(name=first, outcome="undetermined", detail=problem.message),
                *(ChainStep(name=name) for name in rest),
            ],
        ).model_dump(mode="json")
        row.save()
        announce()
        return row.url
    return ""


def _masked(job: Job, device: Device | None, route: str) -> str:
    """The route may quote a secret. Those are kept by device, and a team's web process knows none."""
    if device is None or (settings.TEAM and not job.route.worker):
        return MASK
    return secrets_of(device.pk).mask(route)


def _device_meant(job: Job, serial: str | None) -> Device | None:
    """If none is named, the one that was attached last."""
    known = Device.objects.select_related("worker").order_by("-changed_at")
    if job.route.device_id:
        return known.get(pk=job.route.device_id)
    return next((device for device in known if not serial or device.is_named(serial)), None)
