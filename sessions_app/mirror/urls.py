from typing import Any, cast

from django.urls import URLPattern, path

from sessions_app.mirror import viewer, views

urlpatterns: list[URLPattern] = [
    path("devices/<int:device_id>/thumbnail.jpg", views.thumbnail, name="device-thumbnail"),
]
websocket_urlpatterns: list[URLPattern] = [path("devices/<int:device_id>/mirror/", cast(Any, viewer.serve))]
