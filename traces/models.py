"""A column named `file` or `*_file` holds a stored file's name, and keeps it from being collected."""

import secrets
from typing import Any, Literal

from django.conf import settings
from django.db import models
from django.utils import timezone

from agentweb.core.site import site
from agentweb.core.table import COMMANDS
from devices.models import Device


def new_trace_id() -> str:
    return f"tr-{secrets.token_hex(5)}"


def new_bundle_id() -> str:
    return f"b-{secrets.token_hex(5)}"


def new_failure_id() -> str:
    return f"f-{secrets.token_hex(5)}"


def new_capture_id() -> str:
    return f"ev-{secrets.token_hex(5)}"


def new_measurement_id() -> str:
    return f"m-{secrets.token_hex(5)}"


def _file() -> "models.CharField[str, str]":
    return models.CharField(max_length=80, blank=True)


class Trace(models.Model):
    """A run of steps: a session's whole history, the part of one that was traced, or an imported archive."""

    class Kind(models.TextChoices):
        SESSION = "session"
        STARTED = "started"
        IMPORTED = "imported"

    key = models.CharField(max_length=13, unique=True, default=new_trace_id)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SESSION)
    label = models.CharField(max_length=200, blank=True, db_index=True)
    session_key = models.CharField(max_length=40, blank=True, db_index=True)
    device = models.ForeignKey(Device, null=True, on_delete=models.PROTECT, related_name="traces")
    # The device as it was then: serial, model, sdk, is_emulator, is_virtual.
    device_facts = models.JSONField(default=dict)
    # Where the device's log ended when the session began, as logcat's `-t` takes it.
    log_since = models.CharField(max_length=40, blank=True, db_default="")
    # A started trace has no steps of its own. It is these of its session's history.
    parent = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="parts")
    first_number = models.PositiveIntegerField(default=1)
    last_number = models.PositiveIntegerField(null=True)
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True)
    # Retention counts from here: when it was stopped or imported.
    kept_since = models.DateTimeField(null=True, db_index=True)
    verdict = models.CharField(max_length=12, blank=True)
    archive_file = _file()
    pinned = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.key

    @classmethod
    def unlisted(cls) -> dict[str, Any]:
        """Columns that hide a trace while its steps are imported or removed. `gc` clears up after a kill."""
        return {"kind": cls.Kind.SESSION, "session_key": "", "label": "", "key": new_trace_id()}

    @property
    def root_id(self) -> int:
        return self.parent_id or self.pk

    @property
    def url(self) -> str:
        return f"{site.url}/traces/{self.key}/"

    @property
    def title(self) -> str:
        return self.label or (f"Session {self.session_key}" if self.kind == self.Kind.SESSION else self.key)

    def all_steps(self) -> "models.QuerySet[Step]":
        steps = Step.objects.filter(trace_id=self.root_id, number__gte=self.first_number).order_by("number")
        return steps if self.last_number is None else steps.filter(number__lte=self.last_number)

    def place_of(self, number: int) -> int:
        """A step's number within this trace, from 1."""
        return number - self.first_number + 1

    def number_at(self, place: int) -> int:
        return place + self.first_number - 1


class Step(models.Model):
    """One answered command, or one event such as a breakpoint's hit. All of it is masked."""

    trace = models.ForeignKey(Trace, on_delete=models.CASCADE, related_name="steps")
    number = models.PositiveIntegerField()
    diagnostic_id = models.CharField(max_length=12, blank=True)
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="steps"
    )
    actor_name = models.CharField(max_length=150, blank=True)
    in_browser = models.BooleanField(default=False)
    command = models.CharField(max_length=64)
    # Both are empty for an event.
    method = models.CharField(max_length=8, blank=True)
    route = models.CharField(max_length=200, blank=True)
    request = models.JSONField(default=dict)
    # Without a snapshot's elements, which its tree gives again. A large reply is in `reply_file`.
    reply = models.JSONField(null=True)
    reply_file = _file()
    headline = models.TextField(blank=True)
    error_code = models.CharField(max_length=64, blank=True)
    http_status = models.PositiveSmallIntegerField(default=200)
    exit_code = models.PositiveSmallIntegerField(default=0)
    crashed = models.BooleanField(default=False)
    typed_secret = models.BooleanField(default=False)
    # [x, y] of where a finger came down and, for a stroke, where it lifted.
    touches = models.JSONField(default=list)
    # The screen as it was last seen before any input, and as it was last seen of all.
    before_dump_file = _file()
    before_windows_file = _file()
    before_frame_file = _file()
    after_dump_file = _file()
    after_windows_file = _file()
    after_frame_file = _file()
    log_file = _file()
    # For each generation that the request's refs name: its dump's file, its windows' file and its mode.
    origins = models.JSONField(default=dict)
    elapsed_ms = models.FloatField(default=0)
    finished_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "number"], name="one_step_per_number")]

    def __str__(self) -> str:
        return f"{self.command}: {self.headline}"

    # An event, or a step of another release or tool, is not in the command table.
    @property
    def is_action(self) -> bool:
        return self.command in COMMANDS and COMMANDS[self.command].is_action

    @property
    def is_check(self) -> bool:
        return self.command in COMMANDS and COMMANDS[self.command].is_check

    @property
    def changes_device(self) -> bool:
        return self.command in COMMANDS and COMMANDS[self.command].changes_device

    def tree_files(self, side: str) -> tuple[str, str] | None:
        dump_file = getattr(self, f"{side}_dump_file")
        return (dump_file, getattr(self, f"{side}_windows_file")) if dump_file else None

    def file_names(self) -> set[str]:
        columns = (getattr(self, field.name) for field in self._meta.fields if field.name.endswith("_file"))
        return {*columns, *(name for origin in self.origins.values() for name in origin[:2])} - {""}


class Exchange(models.Model):
    """An app's HTTP request, and what came of it. All of it is masked."""

    FAILED = models.Q(status__gte=400) | ~models.Q(error="")

    trace = models.ForeignKey(Trace, on_delete=models.CASCADE, related_name="exchanges", db_index=False)
    number = models.PositiveIntegerField()
    # The diagnostic id of the step whose input came last before it. That step may not be recorded yet.
    cause = models.CharField(max_length=12)
    started_at = models.DateTimeField()
    # None while it is pending.
    elapsed_ms = models.FloatField(null=True)
    method = models.CharField(max_length=64)
    url = models.TextField()
    status = models.PositiveSmallIntegerField(null=True)
    error = models.TextField(blank=True)
    stubbed = models.BooleanField(default=False)
    # A `traces.network.messages.Messages`, with the start of each body. Longer bodies are in the file.
    preview = models.JSONField(default=dict)
    messages_file = _file()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "number"], name="one_exchange_per_number")]
        indexes = [models.Index(fields=["trace", "cause"], name="exchanges_by_cause")]

    def __str__(self) -> str:
        return f"{self.key} {self.method} {self.url[:200]} -> {self.result}"

    @property
    def key(self) -> str:
        return f"r{self.number}"

    @property
    def outcome(self) -> Literal["ok", "failed", "pending"]:
        if self.error or (self.status or 0) >= 400:
            return "failed"
        return "pending" if self.elapsed_ms is None else "ok"

    @property
    def result(self) -> str:
        return ": ".join(map(str, filter(None, [self.status, self.error]))) or "pending"


class Artifact(models.Model):
    """A file that a command made, such as a screenshot or a heap dump."""

    file = models.CharField(max_length=80)
    # The command that made it, and what to call the file when it is saved.
    kind = models.CharField(max_length=64)
    name = models.CharField(max_length=255, blank=True)
    device = models.ForeignKey(Device, null=True, on_delete=models.PROTECT, related_name="artifacts")
    # With a trace, it lasts as long as that does.
    trace = models.ForeignKey(Trace, null=True, on_delete=models.CASCADE, related_name="artifacts")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.name or self.file


class EvidenceCapture(models.Model):
    """One run of `evidence capture`. It is evidence only if it passed."""

    key = models.CharField(max_length=13, unique=True, default=new_capture_id)
    verdict = models.CharField(max_length=12)
    package = models.CharField(max_length=255)
    build_hash = models.CharField(max_length=64, db_index=True)
    # Null if the capture found no device to begin on.
    device = models.ForeignKey(Device, null=True, on_delete=models.PROTECT, related_name="captures")
    # A `traces.evidence.chain.Chain`. Its seal has been handed out, so no migration may change it.
    chain = models.JSONField()
    error_code = models.CharField(max_length=64, blank=True)
    remediation = models.TextField(blank=True)
    # Unless it passed, the picture is stamped as not being evidence.
    picture_file = _file()
    dump_file = _file()
    windows_file = _file()
    pinned = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{site.url}/evidence/{self.key}/"

    @property
    def is_evidence(self) -> bool:
        return self.verdict == "passed"

    @property
    def picture_name(self) -> str:
        return f"{self.key}.png"

    @property
    def export_name(self) -> str:
        return f"{self.key}.evidence.zip"


class Measurement(models.Model):
    """One span's durations, from replays of one flow on one build. It has no files, and always stays."""

    key = models.CharField(max_length=12, unique=True, default=new_measurement_id)
    span = models.CharField(max_length=200, db_index=True)
    label = models.CharField(max_length=100, blank=True)
    package = models.CharField(max_length=255)
    build_hash = models.CharField(max_length=64, db_index=True)
    version_code = models.BigIntegerField(null=True)
    version_name = models.CharField(max_length=100, blank=True)
    device = models.ForeignKey(Device, on_delete=models.PROTECT, related_name="measurements")
    device_facts = models.JSONField(default=dict)
    flow = models.CharField(max_length=255)
    # Of the flow, its reset, its parameters and the log pattern. Equal ones mean that the same was measured.
    method_hash = models.CharField(max_length=64)
    # In milliseconds, one for each measured replay.
    samples = models.JSONField()
    # The span lines that are no sample, each with `run` (0 for the warm-up), `ms` and `why`.
    extra_lines = models.JSONField(default=list)
    session_key = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{site.url}/spans/{self.key}/"


class Failure(models.Model):
    """The bundles that have one signature: the same app, check and error, or the same crash."""

    class Status(models.TextChoices):
        NEW = "new"
        INVESTIGATING = "investigating"
        APP_BUG = "app-bug", "App bug"
        TEST_BUG = "test-bug", "Test bug"
        FLAKY = "flaky"
        FIXED = "fixed"

    key = models.CharField(max_length=12, unique=True, default=new_failure_id)
    signature = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=12)
    app = models.CharField(max_length=255, blank=True, db_index=True)
    title = models.TextField()
    count = models.PositiveIntegerField(default=0)
    first_seen = models.DateTimeField(default=timezone.now)
    last_seen = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.NEW, db_index=True)
    # Set when it came back after being marked fixed, until its status is set again.
    reopened_at = models.DateTimeField(null=True)
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="failures"
    )

    def __str__(self) -> str:
        return self.title

    @property
    def url(self) -> str:
        return f"{site.url}/failures/{self.key}/"


class Bundle(models.Model):
    """What there was to know at one failure."""

    class Kind(models.TextChoices):
        CHECK = "check", "Failed check"
        CRASH = "crash"
        ANR = "anr", "ANR"
        REQUESTED = "requested"

    key = models.CharField(max_length=12, unique=True, default=new_bundle_id)
    kind = models.CharField(max_length=12, choices=Kind)
    # The started trace that its step is in, or else the session's history.
    trace = models.ForeignKey(Trace, on_delete=models.CASCADE, related_name="bundles")
    step = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="bundles")
    failure = models.ForeignKey(Failure, null=True, on_delete=models.PROTECT, related_name="bundles")
    title = models.TextField()
    app = models.CharField(max_length=255, blank=True)
    # version_name, version_code, and the SHA-256 of each APK by its name.
    app_facts = models.JSONField(default=dict)
    crashes = models.JSONField(default=list)
    picture_file = _file()
    dump_file = _file()
    windows_file = _file()
    # The screen changed while the picture was taken, so the tree may not be of the same screen.
    mismatch = models.BooleanField(default=False)
    log_file = _file()
    # Why a part could not be had, by the part's name.
    missing = models.JSONField(default=dict)
    is_complete = models.BooleanField(default=False, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{site.url}/bundles/{self.key}/"

    def titled_crashes(self) -> list[tuple[str, dict[str, Any]]]:
        """A title is empty for the bundle's own crash. Any other bundle holds those of the minutes before."""
        titled = []
        for crash in self.crashes:
            when = f", at {str(crash['time'])[:14]} by the device's clock" if crash.get("time") else ""
            title = f"An earlier {'ANR' if crash['kind'] == 'anr' else 'crash'}{when}"
            titled.append(("" if self.kind in (self.Kind.CRASH, self.Kind.ANR) else title, crash))
        return titled

    def tree_files(self) -> tuple[str, str] | None:
        return (self.dump_file, self.windows_file) if self.dump_file else None

    def file_names(self) -> set[str]:
        return {*self.parts().values(), self.windows_file} - {""}

    def parts(self) -> dict[str, str]:
        """Their files, by the names that `missing` uses."""
        return {"screenshot": self.picture_file, "tree": self.dump_file, "log": self.log_file}


class Comment(models.Model):
    step = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="comments")
    # Set when it was written on a bundle, so that it shows with every later one of that failure.
    failure = models.ForeignKey(Failure, null=True, on_delete=models.PROTECT, related_name="comments")
    # Where it was written, which gives the step its number.
    trace = models.ForeignKey(Trace, on_delete=models.CASCADE, related_name="comments")
    # An imported comment has only a name, which proves nothing about anyone who has it here.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="comments"
    )
    author_name = models.CharField(max_length=150, blank=True, db_default="")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.text

    @property
    def writer(self) -> str:
        return self.author.username if self.author else self.author_name


class Removal(models.Model):
    """What `gc` has removed, so that a link to it can say so."""

    key = models.CharField(max_length=40, primary_key=True)
    why = models.CharField(max_length=100)
    removed_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key


class OwnFile(models.Model):
    """A file in the home that was stored for this database. Others may be those of a database before it."""

    name = models.CharField(max_length=100, primary_key=True)

    def __str__(self) -> str:
        return self.name


class SmallFile(models.Model):
    """Working alone, a stored file that would waste most of a block on the disk."""

    name = models.CharField(max_length=100, primary_key=True)
    stored_at = models.DateTimeField()
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.name


def facts_of(device: Device) -> dict[str, Any]:
    return {name: getattr(device, name) for name in ("serial", "model", "sdk", "is_emulator", "is_virtual")}
