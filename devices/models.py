from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from devices.states import remedy_for


class Worker(models.Model):
    name = models.CharField(max_length=100, unique=True)
    # Why its adb server cannot be reached, and what to do. Empty when it can.
    adb_fault = models.TextField(blank=True)
    # False once it has stopped, or its heartbeat has. The rest is set only by a team's workers.
    is_alive = models.BooleanField(default=True)
    # On the database's clock.
    alive_until = models.DateTimeField(null=True)
    # When its term began, on the shared clock. It also tells one process from the next.
    began_at = models.FloatField(default=0)
    # A process with the same home holds that home's lock, so it knows that the one before it has ended.
    home_id = models.CharField(max_length=32, blank=True)
    key_id = models.CharField(max_length=32, blank=True)
    version = models.CharField(max_length=32, blank=True)

    def __str__(self) -> str:
        return self.name


class Device(models.Model):
    """A device that a worker has seen. The row stays when it is unplugged, as do its sessions."""

    READY = "device"
    ABSENT = "absent"
    WORKER_LOST = "worker lost"

    worker = models.ForeignKey(Worker, on_delete=models.PROTECT, related_name="devices")
    serial = models.CharField(max_length=255)
    # adb's word for it, ABSENT or WORKER_LOST.
    state = models.CharField(max_length=32, default=ABSENT)
    # False from the moment it is ready until the facts below have been read.
    probed = models.BooleanField(default=False)
    model = models.CharField(max_length=255, blank=True)
    sdk = models.PositiveIntegerField(null=True)
    is_rooted = models.BooleanField(default=False)
    is_emulator = models.BooleanField(default=False)
    is_virtual = models.BooleanField(default=False)
    # Set while an automation server of ours runs, so that one left by a crash is known and stopped.
    runs_our_automation = models.BooleanField(default=False)
    automation_answers = models.BooleanField(default=False)
    automation_fault = models.TextField(blank=True)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "serial"], name="one_row_per_device")]

    def __str__(self) -> str:
        return self.serial

    @property
    def full_address(self) -> str:
        return f"{self.serial}@{self.worker.name}"

    def is_named(self, given: str | None) -> bool:
        return given in (self.serial, self.full_address)

    @cached_property
    def address(self) -> str:
        """What names it in a command: its serial, unless another worker has a device with that serial."""
        twins = Device.objects.filter(serial=self.serial).exclude(pk=self.pk).exclude(state=self.ABSENT)
        return self.full_address if settings.TEAM and twins.exists() else self.serial

    @property
    def remedy(self) -> str | None:
        return remedy_for(self.state)


class Lease(models.Model):
    """A hold on a device against other users' input. One user may have several."""

    device = models.ForeignKey(Device, on_delete=models.CASCADE, related_name="leases")
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="leases")
    acquired_at = models.DateTimeField(db_default=Now())
    # Each use pushes it on. Past it, the device is free for whoever asks.
    expires_at = models.DateTimeField(db_default=Now())
    # The request for which the device is set aside, until its session opens.
    claim = models.CharField(max_length=32, blank=True, db_default="")

    def __str__(self) -> str:
        return f"{self.holder} holds {self.device}"


class Control(models.Model):
    """A person's takeover of a device. Their page renews it, so it lapses if they or the server go."""

    device = models.OneToOneField(Device, on_delete=models.CASCADE, related_name="control")
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="controls")
    # The websocket that renews it.
    page = models.CharField(max_length=200)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.holder} controls {self.device}"


class Work(models.Model):
    """A command that takes long, such as a bug report. Its row shows anybody how far it has come."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    key = models.CharField(max_length=32, unique=True)
    worker = models.ForeignKey(Worker, on_delete=models.CASCADE, related_name="work")
    # None for an emulator's boot.
    device = models.ForeignKey(Device, null=True, on_delete=models.CASCADE, related_name="work")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="work")
    command = models.CharField(max_length=64)
    # The serial, or the AVD's name.
    subject = models.CharField(max_length=255)
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    # What it is doing, or why it failed.
    stage = models.TextField(blank=True)
    # How much of the stage is done, if that is known.
    fraction = models.FloatField(null=True)
    # The shell line that removes its files from the device. It stays here until that has been done.
    clean_up = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.command} on {self.subject}"
