"""Who may reach the server, and how a browser proves who it is."""

import hashlib
from urllib.parse import urlsplit

from agentweb.settings import environment

_public = urlsplit(environment.PUBLIC_URL)
_is_https = _public.scheme == "https"

# As a browser writes it, without the scheme's own port. Empty when there is no public address.
PUBLIC_ORIGIN = environment.PUBLIC_URL.removesuffix(":443" if _is_https else ":80")
LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
_public_host = _public.netloc.removesuffix(f":{_public.port}")
ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *filter(None, [_public_host])]
CSRF_TRUSTED_ORIGINS = list(filter(None, [PUBLIC_ORIGIN]))

_FOR_HTTPS = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
MIDDLEWARE = [
    "agentweb.web.middleware.token_requests",
    *(_FOR_HTTPS if _is_https else ()),
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agentweb.web.middleware.BrowserRequests",
]

# The server does not speak TLS, so an https address means that a proxy stands before it.
BEHIND_PROXY = _is_https
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _is_https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _is_https else None
SECURE_SSL_HOST = PUBLIC_ORIGIN.removeprefix("https://") if _is_https else None
# A client of the API has sent its token by then, and the Unix socket has no https.
SECURE_REDIRECT_EXEMPT = ["^api/"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _is_https

# Browsers share cookies between ports, so each server has its own names.
_server = environment.PUBLIC_URL.encode() if environment.TEAM else bytes(environment.HOME)
_cookie_suffix = hashlib.sha256(_server).hexdigest()[:8]
SESSION_COOKIE_NAME = f"agentweb_{_cookie_suffix}"
CSRF_COOKIE_NAME = f"agentweb_csrf_{_cookie_suffix}"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "agentweb.web.refusals.csrf_failure"

_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
AUDIT_DAYS = environment.whole_number("AGENTWEB_AUDIT_DAYS", 90, largest=36_500)
