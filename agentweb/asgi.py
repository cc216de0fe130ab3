"""The ASGI application."""

import os
import warnings
from typing import Any, cast

import django
from channels.routing import URLRouter
from django.apps import apps
from django.urls import re_path

if not apps.ready:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentweb.settings")
    django.setup()

from agentweb.mcp import endpoint
from agentweb.operations.probes import with_probes
from agentweb.web.guard import guarded, no_such_socket
from agentweb.web.handler import Handler
from agentweb.web.protocol import Application, Receive, Scope, Send
from sessions_app.urls import websocket_urlpatterns

# WhiteNoise has no async iterator. Its files are small enough to be read whole.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

# The HTTP paths that Django does not serve.
mounts: dict[str, Application] = dict.fromkeys(endpoint.PATHS, endpoint.application)

_websockets = cast(Application, URLRouter([*websocket_urlpatterns, re_path("", cast(Any, no_such_socket))]))
_django = cast(Application, Handler())


async def _route(scope: Scope, receive: Receive, send: Send) -> None:
    chosen = _websockets if scope["type"] == "websocket" else mounts.get(scope["path"], _django)
    await chosen(scope, receive, send)


application = with_probes(guarded(_route))
