"""Makes a bundle: the screen at once, while the command has the lane, and the rest after its reply."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agentweb.core import events
from agentweb.core.calls import Deadline
from agentweb.core.errors import Code, CommandError
from devices.adb.link import shell_line
from devices.control.packages import apk_paths
from devices.control.screenshots import take_screenshot
from devices.fleet.phone import Observation, Phone
from devices.installing.hashes import hashed_on_device
from devices.logcat.log_tail import end_of_log
from devices.parsers.packages import parse_packages
from traces.failures.signals import failure_opened
from traces.masking import secrets_of
from traces.models import Bundle, Failure, Step, Trace
from traces.network.console import masked_errors
from traces.recording import frames
from traces.recording.logs import masked_log
from traces.recording.recorder import Recorder
from traces.store import files

logger = logging.getLogger(__name__)

# The channel group that hears of every change to a bundle, a failure, a comment or the list of traces.
REVIEW_GROUP = "review"
LOG_ENTRIES = 5000
_PART_S = 30.0
_LATER_PARTS = ("log", "app version", "APK hash")
# Hashing a large app keeps a phone busy for seconds, which would slow the commands after each failure.
_hashed: dict[tuple[str, str], tuple[list[str], dict[str, str]]] = {}


def announce() -> None:
    events.broadcast(REVIEW_GROUP, {"type": "review.changed"})


@dataclass
class Scene:
    tree: Observation | None = None
    picture: bytes | None = None
    mismatch: bool = False
    # Why the device gave no picture.
    fault: CommandError | None = None
    missing: dict[str, str] = field(default_factory=dict)


def capture_scene(phone: Phone, deadline: Deadline) -> Scene:
    """Dump, picture, dump. A screen that changed meanwhile is tried once more, then flagged."""
    scene = _try_capturing(phone, deadline)
    again = _try_capturing(phone, deadline) if scene.mismatch else scene
    return scene if again.missing.keys() - scene.missing.keys() else again


def _try_capturing(phone: Phone, deadline: Deadline) -> Scene:
    scene = Scene()
    trees: list[Observation] = []

    def read_tree() -> None:
        try:
            trees.append(phone.observe(deadline))
        except CommandError as fault:
            scene.missing["tree"] = fault.message

    read_tree()
    try:
        png = take_screenshot(phone, deadline).png
    except CommandError as fault:
        scene.missing["screenshot"], scene.fault = fault.message, fault
    else:
        if trees:
            read_tree()
            scene.missing.pop("tree", None)
        scene.mismatch = len(trees) == 1 or len({seen.screen.signature for seen in trees}) > 1
        scene.picture = frames.blacked_out(png, [seen.screen for seen in trees], secrets_of(phone.device.pk))
        if scene.picture is None:
            scene.missing["screenshot"] = "It may show a secret, and no tree said where."
    scene.tree = trees[0] if trees else None
    return scene


def open_bundle(recorder: Recorder, bundle: Bundle, step: Step, scene: Scene, signature: str | None) -> None:
    """Saves what is known by now. With a signature, it joins the inbox."""
    bundle.trace = recorder.trace_with(step)
    bundle.step = step
    # A crash's report, like the log, may repeat a short secret that has left the screen.
    secrets, is_crash = recorder.secrets, bundle.kind in (Bundle.Kind.CRASH, Bundle.Kind.ANR)
    bundle.title = (secrets.past if is_crash else secrets).mask(bundle.title)[:500]
    bundle.crashes = secrets.past.mask_json(bundle.crashes)
    bundle.mismatch, bundle.missing = scene.mismatch, dict(scene.missing)
    if scene.tree:
        bundle.dump_file, bundle.windows_file, _ = recorder.keep_tree(scene.tree)
    if scene.picture:
        bundle.picture_file = files.put(scene.picture, "png")
    with transaction.atomic():
        bundle.failure = _count_failure(signature, bundle) if signature else None
        bundle.save()
    announce()


def _count_failure(signature: str, bundle: Bundle) -> Failure:
    now = timezone.now()
    failure, is_new = Failure.objects.get_or_create(
        signature=signature,
        defaults={"kind": bundle.kind, "app": bundle.app, "title": bundle.title, "first_seen": now},
    )
    same = Failure.objects.filter(pk=failure.pk)
    same.update(count=F("count") + 1, last_seen=now)
    reopened = same.filter(status=Failure.Status.FIXED).update(status=Failure.Status.NEW, reopened_at=now)
    if is_new or reopened:
        failure_opened.send(Failure, failure=failure, reopened=bool(reopened))
    return failure


def assemble(bundle: Bundle, phone: Phone) -> None:
    """A part that cannot be had is listed as missing, and the others are still written."""
    gatherers: tuple[Callable[[Bundle, Phone, Deadline], None], ...] = (_add_log, _add_version, _add_hashes)
    for part, gather in zip(_LATER_PARTS, gatherers, strict=True):
        try:
            gather(bundle, phone, Deadline.after(_PART_S))
        except CommandError as fault:
            bundle.missing[part] = fault.message
        except Exception as fault:
            logger.exception("The %s of bundle %s was not gathered", part, bundle.key)
            bundle.missing[part] = f"agentweb failed with {type(fault).__name__}."
    bundle.is_complete = True
    Bundle.objects.filter(pk=bundle.pk).update(
        log_file=bundle.log_file, app_facts=bundle.app_facts, missing=bundle.missing, is_complete=True
    )
    announce()


def finish_interrupted(worker_name: str) -> None:
    for bundle in Bundle.objects.filter(is_complete=False, trace__device__worker__name=worker_name):
        bundle.missing |= dict.fromkeys(_LATER_PARTS, "The server stopped before it was read.")
        bundle.is_complete = True
        bundle.save(update_fields=["missing", "is_complete"])


def _add_log(bundle: Bundle, phone: Phone, deadline: Deadline) -> None:
    since, started_at = Trace.objects.values_list("log_since", "started_at").get(pk=bundle.trace.root_id)
    since = since or end_of_log(phone.link, deadline, phone.device.sdk)
    lines = masked_log(phone, deadline, since, LOG_ENTRIES)
    if errors := masked_errors(phone, phone.webviews.errors_since(started_at.timestamp())):
        lines += [
            "--------- beginning of WebView console",
            *(line for each in errors for line in each.as_logcat()),
        ]
    bundle.log_file = files.put("\n".join([*lines, ""]).encode(errors="replace"), "txt")


def _unavailable(why: str) -> CommandError:
    return CommandError(Code.ADB_COMMAND, why, "")


def _app_of(bundle: Bundle) -> str:
    if not bundle.app:
        raise _unavailable("The device did not say which app was in front.")
    return bundle.app


def _add_version(bundle: Bundle, phone: Phone, deadline: Deadline) -> None:
    printed = phone.link.shell(shell_line("dumpsys", "package", _app_of(bundle)), deadline).output
    listed = parse_packages(printed).get(bundle.app)
    if listed is None or listed.version_code is None:
        raise _unavailable(f"{bundle.app} is not listed by the package manager.")
    bundle.app_facts |= {"version_code": listed.version_code, "version_name": listed.version_name}


def _add_hashes(bundle: Bundle, phone: Phone, deadline: Deadline) -> None:
    paths = apk_paths(phone.link, _app_of(bundle), deadline)
    if not paths:
        raise _unavailable(f"{bundle.app} has no APK on the device.")
    known_paths, hashes = _hashed.get((phone.serial, bundle.app), ([], {}))
    # Only since Android 8 does each install get a folder with a random name, which ends in `==`.
    if paths != known_paths or "==/" not in paths[0]:
        hashes = hashed_on_device(phone.link, paths, deadline)
    if len(hashes) < len(paths):
        raise _unavailable("The device could not hash it. Before Android 8 it has no sha256sum.")
    _hashed[phone.serial, bundle.app] = paths, hashes
    bundle.app_facts |= {"apk_sha256": hashes}
