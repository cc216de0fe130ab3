"""Django's settings. Importing them writes nothing: `agentweb.home.create` makes the state."""

from django.utils.functional import SimpleLazyObject
from django.utils.module_loading import import_string

from agentweb.core.assets import ASSETS
from agentweb.settings import environment
from agentweb.settings.logs import *  # noqa: F403
from agentweb.settings.security import *  # noqa: F403
from agentweb.settings.services import *  # noqa: F403
from agentweb.settings.static import *  # noqa: F403
from agentweb.settings.storage import *  # noqa: F403

DEBUG = False
HOME = environment.HOME
TEAM = environment.TEAM
SECRET_KEY: object = environment.SECRET_KEY
if TEAM and not SECRET_KEY:
    SECRET_KEY = SimpleLazyObject(lambda: import_string("agentweb.server.team.shared_secret_key")())
# Masks typed secrets in the logs.
SECRET_MASKER = "traces.masking.without_any_secret"
OWNER_TOKEN = environment.OWNER_TOKEN
PUBLIC_URL = environment.PUBLIC_URL
# True in agentweb.settings.worker.
IS_WORKER = False
# How long a worker may go without a heartbeat before it stops acting, and counts as lost.
WORKER_LAPSE_S = environment.whole_number("AGENTWEB_WORKER_LAPSE_SECONDS", 15, largest=3600)
LEASE_IDLE_S = environment.whole_number("AGENTWEB_LEASE_SECONDS", 1800)
# The automation server blocks other tools and opens a port without a password, so an unused one stops.
AUTOMATION_IDLE_S = environment.whole_number("AGENTWEB_IDLE_SECONDS", 600)
SCRIPT_HOSTS = environment.script_hosts()
HOST_PORTS = environment.host_ports()
KEEP_DAYS = environment.whole_number("AGENTWEB_KEEP_DAYS", 30, largest=36_500)
KEEP_MB = environment.whole_number("AGENTWEB_KEEP_MB", 5120)
MIN_FREE_MB = environment.whole_number("AGENTWEB_MIN_FREE_MB", 16)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "devices",
    "traces",
    "sessions_app",
    "agentweb.accounts",
    "agentweb.operations",
    "agentweb.server",
]
ROOT_URLCONF = "agentweb.urls"
ASGI_APPLICATION = "agentweb.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
USE_I18N = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024
