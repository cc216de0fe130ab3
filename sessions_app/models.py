import secrets

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from agentweb.core.permissions import FINGERPRINT_LENGTH
from agentweb.core.site import site
from devices.models import Device, Lease
from traces.models import Trace


def new_session_id() -> str:
    return f"s-{secrets.token_hex(4)}"


def page_of(session_id: str) -> str:
    return f"{site.url}/sessions/{session_id}/"


class SessionQuerySet(models.QuerySet["Session"]):
    def open(self) -> "SessionQuerySet":
        return self.filter(closed_at=None)

    def described(self) -> "SessionQuerySet":
        """With its device, worker and owner, and `has_lapsed`."""
        lapsed = models.Exists(Lease.objects.filter(pk=models.OuterRef("lease"), expires_at__lte=Now()))
        return self.select_related("device__worker", "owner").annotate(has_lapsed=lapsed)  # type: ignore[no-redef]


class Session(models.Model):
    """One caller's use of one device. Closing it gives up the lease and keeps the history."""

    id = models.CharField(primary_key=True, max_length=10, default=new_session_id)
    device = models.ForeignKey(Device, on_delete=models.PROTECT, related_name="sessions")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="sessions")
    lease = models.OneToOneField(Lease, null=True, on_delete=models.SET_NULL, related_name="session")
    trace = models.OneToOneField(Trace, on_delete=models.PROTECT, related_name="session")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, db_index=True)
    # Why it was closed, if its owner did not stop it.
    lost_because = models.TextField(blank=True, db_default="")
    # The MCP client that it was opened for. No other is given it.
    agent = models.CharField(max_length=64, blank=True, db_default="")
    # Tells the caller who started it from the user's other agents.
    fingerprint = models.CharField(max_length=FINGERPRINT_LENGTH, blank=True, db_default="")
    # A warning that its settings were put back while it was open. Its next command gets it.
    notice = models.TextField(blank=True, db_default="")

    objects = SessionQuerySet.as_manager()
    # Set by `SessionQuerySet.described`.
    has_lapsed: bool

    def __str__(self) -> str:
        return self.id

    @property
    def generation(self) -> int:
        return self.snapshots.order_by("-generation").values_list("generation", flat=True).first() or 0


class Shown(models.TextChoices):
    """How much of a generation its caller was given."""

    WHOLE = "whole"
    DIFF = "diff"
    PART = "part"  # a few elements, as by `ui find`


class Snapshot(models.Model):
    """A generation of refs. They are rebuilt from the two files, so they outlive a restart."""

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="snapshots")
    generation = models.PositiveIntegerField()
    mode = models.CharField(max_length=10)
    shown = models.CharField(max_length=10, choices=Shown)
    # The version of the rules that gave its refs.
    numbering = models.PositiveSmallIntegerField(db_default=1)
    dump_file = models.CharField(max_length=80)
    windows_file = models.CharField(max_length=80)
    # Only for a screen with identical rows, and only if it cannot show a secret.
    picture_file = models.CharField(max_length=80, blank=True, db_default="")
    # The command that gave it out, and its exact reply. Both are filled in just after that is sent.
    command = models.CharField(max_length=64, blank=True)
    reply_file = models.CharField(max_length=80, blank=True)
    taken_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "generation"], name="one_row_per_generation")
        ]

    def __str__(self) -> str:
        return f"{self.session_id} generation {self.generation}"


class SettingChange(models.Model):
    """What a device's setting was before a session, or a caller without one, changed it."""

    device = models.ForeignKey(Device, on_delete=models.CASCADE, related_name="setting_changes")
    session = models.ForeignKey(Session, null=True, on_delete=models.SET_NULL, related_name="setting_changes")
    name = models.CharField(max_length=300)
    before = models.JSONField()
    # Its flow or its session is done with it, so it is put back at the first chance.
    is_due = models.BooleanField(db_default=False, default=False)

    def __str__(self) -> str:
        return f"{self.name} of {self.device_id}"


class Attempt(models.Model):
    """The one run of a request that has an `Idempotency-Key`."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="attempts")
    # Both are keyed hashes, since the request may hold typed text.
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64)
    # Encrypted, and empty until it is known.
    reply = models.TextField(blank=True)
    # Renewed while it runs, so an old time means that its process has died.
    alive_at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_attempt_per_key")]

    def __str__(self) -> str:
        return f"attempt {self.pk} of user {self.user_id}"


def new_run_id() -> str:
    return f"r-{secrets.token_hex(5)}"


class Run(models.Model):
    """One attempt at one flow. It lasts as long as its trace. All of it is masked."""

    key = models.CharField(max_length=12, unique=True, default=new_run_id)
    trace = models.OneToOneField(Trace, on_delete=models.CASCADE, related_name="run")
    label = models.CharField(max_length=200, db_index=True)
    source_name = models.TextField()
    description = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="runs")
    # Of the command that runs it. Its retries share it, and cancelling goes by it.
    diagnostic_id = models.CharField(max_length=12, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=1)
    # Whether the session was opened for it, and so must not outlive it.
    owns_session = models.BooleanField(default=False)
    # Each step and check in order: part, statement, source and line.
    plan = models.JSONField()
    started_at = models.DateTimeField(default=timezone.now)
    # Empty while it runs.
    verdict = models.CharField(max_length=12, blank=True, db_index=True)
    elapsed_ms = models.FloatField(default=0)
    error_code = models.CharField(max_length=64, blank=True)
    message = models.TextField(blank=True)
    # The bundle, the suggested repairs and the comparison with the last pass, where there are any.
    findings = models.JSONField(default=dict)
    # What it takes to run it again, encrypted, and without its secrets.
    request = models.TextField(blank=True, db_default="")

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{site.url}/runs/{self.key}/"

    @property
    def stopping_point(self) -> str:
        return self.message.partition("\n")[0].removeprefix(f"{self.label} ").removeprefix("was ")

    @property
    def outcome(self) -> str:
        if self.verdict == "passed" and self.attempt > 1:
            return "flaky"
        stopped = {"ERR_TASK_TIMEOUT": "timed out", "ERR_TASK_CANCELLED": "cancelled"}
        return stopped.get(self.error_code) or self.verdict or "running"


class RunStep(models.Model):
    """How one entry of a run's plan ended."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    verdict = models.CharField(max_length=12)
    elapsed_ms = models.FloatField()
    detail = models.TextField(blank=True)
    # The place of its last command in the run's trace.
    place = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return f"{self.run_id} step {self.position}"


def new_suite_id() -> str:
    return f"u-{secrets.token_hex(5)}"


class Suite(models.Model):
    """One `task test`."""

    key = models.CharField(max_length=12, unique=True, default=new_suite_id)
    title = models.TextField()
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="suites")
    ended_at = models.DateTimeField(default=timezone.now)
    elapsed_ms = models.FloatField()

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{site.url}/suites/{self.key}/"


class Case(models.Model):
    """The verdict that a suite gave one flow in one variant, as in its JUnit report."""

    suite = models.ForeignKey(Suite, on_delete=models.CASCADE, related_name="cases")
    source_name = models.TextField()
    variant = models.TextField(blank=True)
    outcome = models.CharField(max_length=12)
    message = models.TextField(blank=True)
    # Of its last attempt, and empty if it never began. The verdict stays when that run is deleted.
    run_key = models.CharField(max_length=12, blank=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.source_name} in suite {self.suite_id}"
