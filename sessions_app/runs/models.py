import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from traces.models import Trace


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

    def __str__(self) -> str:
        return self.key

    @property
    def url(self) -> str:
        return f"{settings.SITE_URL}/runs/{self.key}/"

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
