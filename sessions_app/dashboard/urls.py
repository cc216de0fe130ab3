from typing import Any, cast

from django.urls import path

from sessions_app.dashboard import data_views, device_page, views
from sessions_app.dashboard.overview import OverviewConsumer
from sessions_app.dashboard.workbench import WorkbenchConsumer

urlpatterns = [
    path("", views.wall, name="wall"),
    path("devices/<int:device_id>/", views.device_page, name="device"),
    path("devices/<int:device_id>/manage/", device_page.manage, name="device-manage"),
    path("sessions/", views.session_list, name="sessions"),
    path("sessions/<str:session_id>/", views.session_page, name="session"),
    path("sessions/<str:session_id>/steps/before/<int:step_id>", data_views.steps_before),
    path("sessions/<str:session_id>/generations/<int:number>", data_views.generation),
    path("sessions/<str:session_id>/generations/<int:number>/ask", data_views.ask_generation),
    path("inspect/", views.dump_page, name="dump"),
    path("inspect/ask", data_views.ask_dump),
]
websocket_urlpatterns = [
    path("ws/overview/", cast(Any, OverviewConsumer.as_asgi())),
    path("ws/devices/<int:device_id>/", cast(Any, WorkbenchConsumer.as_asgi())),
    path("ws/sessions/<str:session_id>/", cast(Any, WorkbenchConsumer.as_asgi())),
]
