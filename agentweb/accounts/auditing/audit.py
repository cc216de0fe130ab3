"""What goes into the audit log, and how it is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet

from agentweb.accounts.auditing import audit_writer
from agentweb.accounts.models import AuditEntry, Token
from agentweb.core.calls import Call, Job
from agentweb.core.errors import Code
from agentweb.core.permissions import Caller
from agentweb.core.replies import Reply
from agentweb.core.signals import Act, Finished
from agentweb.core.table import Command

Kind = AuditEntry.Kind

# The POST commands that only look, by how their names begin. Any other is logged, so a new one is too.
# A batch is here because each of its commands is logged for itself.
_ONLY_LOOKS = (
    *("ui ", "wait ", "expect ", "batch", "mirror thumbnail", "work list", "artifact list"),
    *("app current", "app info", "app list", "app resolve-intent", "app task-stack"),
    *("action keyboard status", "device capabilities", "device settings", "system permissions list"),
    *("file list", "file find", "debug ping", "task json validate", "task script validate"),
    *("reliability meminfo", "reliability gfxinfo", "reliability process", "reliability crashes"),
)
_ABOUT_ACCESS = ("user ", "token ", "share ", "access ")
# The only fields that are kept. Not a selector, which may repeat what was typed.
_NAMING_FIELDS = (
    *("id", "name", "user", "role", "days", "package", "permission", "avd_name", "remote_path"),
    *("status", "assignee", "remove", "keep_days", "keep_mb", "dry_run", "wipe_data", "force"),
    *("all", "unknown"),
)
_LONGEST_VALUE = 200

_added_facts: dict[str, dict[str, str]] = {}


def add_facts(call: Call, **facts: str) -> None:
    """For a command on the web side whose fields do not say what it made or ended."""
    _added_facts[call.job.diagnostic_id] = facts


def on_command(finished: Finished, **_: object) -> None:
    if finished.command:
        _log_command(finished.command, finished.caller, finished.job, finished.reply)


def on_act(act: Act, **_: object) -> None:
    kind = Kind.DEVICE if act.serial else Kind.SERVER
    where = {"serial": _address(act.serial, act.worker), "session_key": act.session_id}
    audit_writer.add(kind=kind, action=act.action, about=act.about, **where, **_by(act.caller))


def log_sign_in(action: str, name: str, address: str, *, error_code: str = "") -> None:
    """`name` must be a user's: anything else in that field may be a password."""
    about = {"address": address}
    audit_writer.add(
        kind=Kind.ACCESS, action=action, user=name, via="browser", about=about, error_code=error_code
    )


def log_ending(caller: Caller, action: str, **about: str) -> None:
    """For a token or link that ended as a result of another command."""
    audit_writer.add(kind=Kind.ACCESS, action=action, about=about, **_by(caller))


def log_refused_token(token: Token, action: str, address: str) -> None:
    about = {"token": token.name, "state": token.state, "address": address}
    audit_writer.add_refusal(
        audit_writer.Refusal(token.user.username, token.key, action, tuple(about.items()))
    )


def address_of(scope: Mapping[str, Any]) -> str:
    """Only the last that is forwarded comes from our own proxy. A client can write the others."""
    forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    last = forwarded.rpartition(b",")[2].strip().decode("latin-1")
    address = (settings.BEHIND_PROXY and last) or (scope.get("client") or [""])[0]
    return str(address).replace("\0", "")[:64]


def _log_command(command: Command, caller: Caller, job: Job | None, reply: Reply) -> None:
    only_looks = command.method == "GET" or command.name.startswith(_ONLY_LOOKS)
    # Without a job it was malformed, or not allowed.
    if (only_looks or job is None) and reply.error_code != Code.FORBIDDEN.wire_name:
        return
    serial = _address(job.route.serial, job.route.worker) if job else ""
    is_about_access = job is not None and command.name.startswith(_ABOUT_ACCESS)
    if job and is_about_access and getattr(job.args, "dry_run", False):
        return
    audit_writer.add(
        kind=Kind.ACCESS if is_about_access else Kind.DEVICE if serial else Kind.SERVER,
        action=command.name,
        serial=serial,
        session_key=job.route.session_id if job else "",
        about=_naming_fields(job) | _added_facts.pop(job.diagnostic_id, {}) if job else {},
        error_code=reply.error_code or "",
        diagnostic_id=reply.diagnostic_id,
        **_by(caller),
    )


def _address(serial: str, worker: str) -> str:
    """Two of a team's workers may each have an emulator-5554."""
    return f"{serial}@{worker}" if settings.TEAM and serial and worker else serial


def _naming_fields(job: Job) -> dict[str, str]:
    return {
        name: (f"{value:g}" if isinstance(value, float) else str(value))[:_LONGEST_VALUE]
        for name, value in vars(job.args).items()
        if name in _NAMING_FIELDS and name not in job.command.typed_fields
        if value not in (None, "") and value is not False
    }


def _by(caller: Caller) -> dict[str, str]:
    return {"user": caller.name, "via": caller.token or ("browser" if caller.in_browser else "server token")}


@dataclass(frozen=True)
class Filters:
    user: str = ""
    kind: str = ""
    # The start of an action's name.
    action: str = ""
    serial: str = ""
    # Words from anywhere in an action's name.
    words: str = ""

    def entries(self) -> QuerySet[AuditEntry]:
        """The newest is first."""
        audit_writer.flush()
        wanted = {"user": self.user.lower(), "kind": self.kind, "action__startswith": self.action.lower()}
        given = Q(**{name: value.replace("\0", "") for name, value in wanted.items() if value})
        for word in self.words.replace("\0", "").split():
            given &= Q(action__icontains=word)
        if self.serial:
            given &= Q(serial=self.serial) | Q(serial__startswith=f"{self.serial}@")
        return AuditEntry.objects.filter(given).order_by("-at", "-pk")
