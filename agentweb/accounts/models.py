"""A column called `digest` holds the SHA-256 of a secret that was shown once."""

import hashlib
import secrets
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from agentweb.core.permissions import Role
from traces.models import Bundle

# Before the hash of a restored password. Django takes any that begins with "!" for unusable.
SUSPENDED_PASSWORD = "!suspended:"


def digest_of(secret: str) -> str:
    """A secret is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_hex(24)


def new_token_id() -> str:
    return f"tk-{secrets.token_hex(5)}"


def new_share_id() -> str:
    return f"sh-{secrets.token_hex(5)}"


def new_delivery_id() -> str:
    return f"wh-{secrets.token_hex(10)}"


class Member(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, primary_key=True, on_delete=models.CASCADE)
    role = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return self.user.username


class Grants(models.QuerySet[Any]):
    def current(self) -> Self:
        """Those that work, or would if they were resumed."""
        return self.filter(revoked_at=None, expires_at__gt=timezone.now())

    def live(self) -> Self:
        return self.current().filter(is_suspended=False)

    def suspended(self) -> Self:
        return self.current().filter(is_suspended=True)

    def revoke(self) -> int:
        return self.filter(revoked_at=None).update(revoked_at=timezone.now())


class Grant(models.Model):
    """A secret that opens something until it expires or is revoked."""

    digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    # From a restore until an admin resumes it.
    is_suspended = models.BooleanField(default=False, db_default=False)

    objects = Grants.as_manager()

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        if self.revoked_at or self.expires_at <= timezone.now():
            return "revoked" if self.revoked_at else "expired"
        return "suspended" if self.is_suspended else "active"


class Invitation(Grant):
    """Lets its holder set the user's password, be it the first or a forgotten one. Using it revokes it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="invitations")
    # The token that made it, with which it ends.
    parent = models.ForeignKey("Token", null=True, on_delete=models.CASCADE, related_name="+")
    was_used = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return self.user.username


class Token(Grant):
    key = models.CharField(max_length=13, unique=True, default=new_token_id)
    name = models.CharField(max_length=60)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="tokens")
    role = models.PositiveSmallIntegerField()
    # The token that made it, with which it ends.
    parent = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="children")
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.key

    @property
    def role_now(self) -> Role:
        return Role(min(self.role, self.user.member.role))


class Share(Grant):
    key = models.CharField(max_length=13, unique=True, default=new_share_id)
    bundle = models.ForeignKey(Bundle, on_delete=models.CASCADE, related_name="shares")
    # The token that made it, with which it ends.
    parent = models.ForeignKey(Token, null=True, on_delete=models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return self.key


class SignInAttempt(models.Model):
    """One that has failed, or is being checked. The name is hashed, since it may be a misplaced password."""

    name_hash = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    at = models.DateTimeField(db_default=Now(), db_index=True)

    def __str__(self) -> str:
        return self.address


class AuditEntry(models.Model):
    """It holds names and no foreign keys, so it outlives what it is about."""

    class Kind(models.TextChoices):
        ACCESS = "access"
        SERVER = "server"
        DEVICE = "device"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    kind = models.CharField(max_length=6, choices=Kind)
    user = models.CharField(max_length=150, blank=True)
    # A token's id, "browser", or "server token".
    via = models.CharField(max_length=16)
    action = models.CharField(max_length=64)
    serial = models.CharField(max_length=255, blank=True)
    session_key = models.CharField(max_length=40, blank=True)
    about = models.JSONField(default=dict)
    error_code = models.CharField(max_length=64, blank=True)
    diagnostic_id = models.CharField(max_length=12, blank=True)
    # How often it happened within the hour from `at`. Only a refused token's calls are counted together.
    count = models.PositiveIntegerField(default=1, db_default=1)

    class Meta:
        indexes = [models.Index(fields=["kind", "at"])]

    def __str__(self) -> str:
        return f"{self.user}: {self.action}"


class Webhook(models.Model):
    """There is at most one."""

    # Only its scheme and host, since the rest of a chat service's address is a secret too.
    address = models.TextField()
    # The whole address and the signing secret, encrypted with the secret key.
    sealed = models.TextField(blank=True, db_default="")
    # Release 0.1.0 kept it here in clear, with the whole address above. The next start encrypts both.
    secret = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return "webhook"


class Delivery(models.Model):
    key = models.CharField(max_length=23, unique=True, default=new_delivery_id)
    webhook = models.ForeignKey(Webhook, on_delete=models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=32)
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    # By the database's clock, which all hosts share. Null once it is delivered or given up.
    due_at = models.DateTimeField(null=True, db_index=True)
    is_delivered = models.BooleanField(default=False)
    # Of the last attempt, such as "HTTP 500".
    result = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return self.key

    @property
    def state(self) -> str:
        return "delivered" if self.is_delivered else "pending" if self.due_at else "failed"
