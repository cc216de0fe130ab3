"""The database, the broker and the channel layer: all that differs between working alone and as a team."""

from typing import Any

from agentweb.settings import environment

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environment.HOME / "agentweb.sqlite3",
        # Without all three, transactions that read and then write fail with "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        },
    }
}
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 1000}}
}

CELERY_BROKER_URL = "memory://localhost/"
CELERY_BROKER_TRANSPORT = "agentweb.core.broker:WakingTransport"
CELERY_TASK_IGNORE_RESULT = True
# A retried publish could send a tap twice.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
