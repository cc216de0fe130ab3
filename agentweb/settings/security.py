"""Who may reach the server, and how a browser proves who it is."""

import hashlib

from agentweb.settings import environment

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
MIDDLEWARE = [
    "agentweb.web.middleware.token_requests",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agentweb.web.middleware.browser_requests",
]

# Browsers share cookies between ports, so each server has its own names.
_server = environment.PUBLIC_URL.encode() if environment.TEAM else bytes(environment.HOME)
_cookie_suffix = hashlib.sha256(_server).hexdigest()[:8]
SESSION_COOKIE_NAME = f"agentweb_{_cookie_suffix}"
CSRF_COOKIE_NAME = f"agentweb_csrf_{_cookie_suffix}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "agentweb.web.refusals.csrf_failure"
