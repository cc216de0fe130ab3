from typing import Any, cast

from django.urls import URLPattern, path

from sessions_app.debugger.consumer import DebuggerConsumer

websocket_urlpatterns: list[URLPattern] = [path("ws/debugger/", cast(Any, DebuggerConsumer.as_asgi()))]
