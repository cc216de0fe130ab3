"""The dashboard's scripts and styles. A page needs dozens of them, so a browser may keep them."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from agentweb.core.assets import ASSETS

# django-ninja is here only for its copy of Swagger UI.
_ninja = find_spec("ninja")
assert _ninja is not None
assert _ninja.origin
STATICFILES_DIRS = [ASSETS / "static", Path(_ninja.origin).with_name("static")]

# The address changes with any file, and is the same on each of a team's hosts. ninja's file has its version.
_files = [*sorted(filter(Path.is_file, STATICFILES_DIRS[0].rglob("[!.]*"))), Path(_ninja.origin)]
STATIC_URL = f"/static/{hashlib.sha256(b''.join(map(Path.read_bytes, _files))).hexdigest()[:12]}/"

WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600
WHITENOISE_ALLOW_ALL_ORIGINS = False
