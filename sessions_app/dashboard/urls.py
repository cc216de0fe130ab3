from typing import Any, cast

from django.urls import path

from devices.fleet.phone import DEVICES_GROUP
from sessions_app.dashboard import data_views, review, views
from sessions_app.dashboard.changes import ChangeConsumer, ReviewConsumer
from sessions_app.dashboard.workbench import WorkbenchConsumer
from sessions_app.runs.journal import RUNS_GROUP
from sessions_app.session.lifecycle import SESSIONS_GROUP
from traces.failures.bundles import REVIEW_GROUP

urlpatterns = [
    path("", views.wall, name="wall"),
    path("devices/<int:device_id>/", views.device_page, name="device"),
    path("devices/<int:device_id>/manage/", views.manage_page, name="device-manage"),
    path("sessions/", views.session_list, name="sessions"),
    path("sessions/<str:session_id>/", views.session_page, name="session"),
    path("sessions/<str:session_id>/steps/before/<int:step_id>", data_views.steps_before),
    path("sessions/<str:session_id>/generations/<int:number>", data_views.generation),
    path("sessions/<str:session_id>/generations/<int:number>/ask", data_views.ask_generation),
    path("inspect/", views.dump_page, name="dump"),
    path("inspect/ask", data_views.ask_dump),
    path("review/trees/<str:dump_file>/ask", review.ask_stored_tree),
    path("review/trees/<str:dump_file>/<str:windows_file>/ask", review.ask_stored_tree),
]
websocket_urlpatterns = [
    path("ws/overview/", cast(Any, ChangeConsumer.as_asgi(follows=[DEVICES_GROUP, SESSIONS_GROUP]))),
    path("ws/runs/", cast(Any, ChangeConsumer.as_asgi(follows=[RUNS_GROUP]))),
    path("ws/review/", cast(Any, ReviewConsumer.as_asgi(follows=[REVIEW_GROUP]))),
    path("ws/review/<slug:key>/", cast(Any, ReviewConsumer.as_asgi(follows=[REVIEW_GROUP]))),
    path("ws/devices/<int:device_id>/", cast(Any, WorkbenchConsumer.as_asgi())),
    path("ws/sessions/<str:session_id>/", cast(Any, WorkbenchConsumer.as_asgi())),
]
