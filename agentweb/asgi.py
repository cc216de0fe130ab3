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

from agentweb.core import installation
from agentweb.mcp import endpoint
from agentweb.operations.probes import with_probes
from agentweb.web.guard import guarded, no_such_socket
from agentweb.web.handler import Handler
from agentweb.web.protocol import Application, Receive, Scope, Send, respond
from agentweb.web.refusals import API_PREFIX
from sessions_app.urls import websocket_urlpatterns

# WhiteNoise has no async iterator. Its files are small enough to be read whole.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

# The HTTP paths that Django does not serve.
mounts: dict[str, Application] = dict.fromkeys(endpoint.PATHS, endpoint.application)

_websockets = cast(Application, URLRouter([*websocket_urlpatterns, re_path("", cast(Any, no_such_socket))]))
_django = cast(Application, Handler())


async def _ask_for_a_restart(scope: Scope, receive: Receive, send: Send) -> None:
    """In plain text, since the templates no longer fit this process's code."""
    said = f"agentweb was upgraded while this server ran.\n{installation.HOW_TO_RESTART}\n"
    headers = {"content-type": "text/plain; charset=utf-8", "cache-control": "no-store"}
    await respond(send, 503, headers, said.encode())


async def _route(scope: Scope, receive: Receive, send: Send) -> None:
    chosen = _websockets if scope["type"] == "websocket" else mounts.get(scope["path"], _django)
    if scope["type"] == "http" and not scope["path"].startswith(API_PREFIX) and installation.was_replaced():
        chosen = _ask_for_a_restart
    await chosen(scope, receive, send)


application = with_probes(guarded(_route))
