"""Django's settings. Importing them writes nothing: `agentweb.home.create` makes the state."""

import hashlib
import os
from pathlib import Path

from agentweb import home
from agentweb.core.errors import Code, CommandError


def _whole_number(variable: str, default: int, largest: int = 2**31) -> int:
    given = os.environ.get(variable) or str(default)
    if not given.isdecimal() or not 0 < int(given[:12]) <= largest:
        raise CommandError(
            Code.CANNOT_START,
            f"{variable} is {given!r}.",
            f"Give a whole number from 1 to {largest}, such as {default}.",
        )
    return int(given)


HOME = home.directory()
_secrets = home.read_secrets()
_package = Path(__file__).parent
# A wheel has the templates and static files inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = False
SECRET_KEY = _secrets["secret_key"] if _secrets else ""
OWNER_TOKEN = _secrets["token"] if _secrets else ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
# The start of every `url` in a reply. The server sets it once it has a port.
SITE_URL = ""
# Not the host's name, which changes with the network and would orphan the sessions.
WORKER_NAME = "local"
# The automation server blocks other tools and opens a port without a password, so an unused one stops.
AUTOMATION_IDLE_S = _whole_number("AGENTWEB_IDLE_SECONDS", 600)
KEEP_DAYS = _whole_number("AGENTWEB_KEEP_DAYS", 30, largest=36_500)
KEEP_MB = _whole_number("AGENTWEB_KEEP_MB", 5120)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",
    "devices",
    "traces",
    "sessions_app",
]
MIDDLEWARE = [
    "agentweb.web.middleware.token_requests",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agentweb.web.middleware.browser_requests",
]
ROOT_URLCONF = "agentweb.urls"
ASGI_APPLICATION = "agentweb.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
USE_I18N = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024

# Browsers share cookies between ports, so each home has its own names.
_cookie_suffix = hashlib.sha256(bytes(HOME)).hexdigest()[:8]
SESSION_COOKIE_NAME = f"agentweb_{_cookie_suffix}"
CSRF_COOKIE_NAME = f"agentweb_csrf_{_cookie_suffix}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "agentweb.web.refusals.csrf_failure"

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "agentweb.sqlite3",
        # Without all three, transactions that read and then write fail with "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        },
    }
}
STORAGES = {
    "default": {"BACKEND": "traces.storage.AtomicFileStorage", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
WHITENOISE_ALLOW_ALL_ORIGINS = False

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

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"dated": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "server": {
            "class": "logging.handlers.RotatingFileHandler",
            "filename": home.log_file(),
            "maxBytes": 10 * 1024 * 1024,
            "backupCount": 1,
            "formatter": "dated",
            "encoding": "utf-8",
            "delay": True,
        },
        "requests": {
            "class": "logging.handlers.RotatingFileHandler",
            "filename": HOME / "diagnostics" / "requests.ndjson",
            "maxBytes": 10 * 1024 * 1024,
            "backupCount": 3,
            "delay": True,
        },
    },
    # Never lower: uiautomator2 logs typed text at debug level.
    "root": {"handlers": ["server"], "level": "WARNING"},
    "loggers": {
        "agentweb.requests": {"handlers": ["requests"], "level": "INFO", "propagate": False},
        "django.request": {"level": "ERROR"},
    },
}
