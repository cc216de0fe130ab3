"""Where stored files are kept."""

import os
import re
from importlib.util import find_spec
from typing import Any

from agentweb.core.errors import Code, CommandError
from agentweb.settings import environment


def _bucket() -> str:
    given = os.environ.get("AGENTWEB_S3_BUCKET", "").strip().removeprefix("s3://").rstrip("/")
    if given and not re.fullmatch(r"[\w.-]{3,255}(/[\w.-]+)*", given, re.ASCII):
        raise CommandError(
            Code.CANNOT_START,
            "AGENTWEB_S3_BUCKET is not a bucket's name.",
            "Give a name such as phones or phones/agentweb. The server's address goes in AWS_ENDPOINT_URL.",
        )
    if given and not environment.TEAM:
        raise CommandError(
            Code.CANNOT_START,
            "AGENTWEB_S3_BUCKET is set, and only a team's server keeps files in S3.",
            "Unset it, or set DATABASE_URL and REDIS_URL too.",
        )
    if given and not find_spec("boto3"):
        raise CommandError(
            Code.CANNOT_START,
            "AGENTWEB_S3_BUCKET is set, and the library for S3 is not installed.",
            "Install agentweb with its extras: `agentweb[team,s3]`.",
        )
    return given


S3_BUCKET = _bucket()
_on_disk = {
    "BACKEND": "traces.store.storage.AtomicFileStorage",
    "OPTIONS": {"location": environment.HOME / "files"},
}
_shared = {"BACKEND": "agentweb.operations.storage.shared.SharedStorage", "OPTIONS": {"bucket": S3_BUCKET}}

STORAGES: dict[str, Any] = {
    "default": _shared if environment.TEAM else _on_disk,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
