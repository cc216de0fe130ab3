"""The server's log and the request log."""

from agentweb import home
from agentweb.settings import environment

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
            "filename": environment.HOME / "diagnostics" / "requests.ndjson",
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
