"""Where stored files are kept."""

from agentweb.settings import environment

STORAGES = {
    "default": {
        "BACKEND": "traces.storage.AtomicFileStorage",
        "OPTIONS": {"location": environment.HOME / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
