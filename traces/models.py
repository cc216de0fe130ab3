from django.conf import settings
from django.db import models

from devices.models import Device


class Trace(models.Model):
    """The history of one session."""

    device = models.ForeignKey(Device, on_delete=models.PROTECT, related_name="traces")
    started_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"trace {self.pk}"


class Step(models.Model):
    """One answered command."""

    trace = models.ForeignKey(Trace, on_delete=models.CASCADE, related_name="steps")
    diagnostic_id = models.CharField(max_length=12)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="steps")
    in_browser = models.BooleanField()
    command = models.CharField(max_length=64)
    # Typed text is masked before it gets here.
    request = models.JSONField()
    headline = models.TextField()
    error_code = models.CharField(max_length=64, blank=True)
    exit_code = models.PositiveSmallIntegerField()
    # [x, y] of where a finger came down and, for a stroke, where it lifted.
    touches = models.JSONField()
    elapsed_ms = models.FloatField()
    finished_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.command}: {self.headline}"
