"""The ASGI application. Django must be set up first, as `agentweb serve` does."""

import warnings
from typing import Any, cast

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.handlers.asgi import ASGIHandler
from django.urls import re_path

import devices.urls
import sessions_app.dashboard.review
import sessions_app.debugging.urls
import sessions_app.mirror.urls
import sessions_app.runs.pages
import sessions_app.urls
from agentweb.web.guard import guarded, no_such_socket, signed_in_only

# WhiteNoise has no async iterator. Its files are small enough to be read whole.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

_routes: list[Any] = [
    *devices.urls.websocket_urlpatterns,
    *sessions_app.urls.websocket_urlpatterns,
    *sessions_app.dashboard.review.websocket_urlpatterns,
    *sessions_app.debugging.urls.websocket_urlpatterns,
    *sessions_app.mirror.urls.websocket_urlpatterns,
    *sessions_app.runs.pages.websocket_urlpatterns,
    re_path("", cast(Any, no_such_socket)),
]
_websockets = AuthMiddlewareStack(cast(Any, signed_in_only(cast(Any, URLRouter(_routes)))))

application = guarded(cast(Any, ProtocolTypeRouter({"http": ASGIHandler(), "websocket": _websockets})))
