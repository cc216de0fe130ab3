from django.urls import include, path

from sessions_app.dashboard import urls as dashboard
from sessions_app.debugger import urls as debugger
from sessions_app.mirror import urls as mirror
from sessions_app.runs import pages as runs

urlpatterns = [path("", include(feature)) for feature in (dashboard, mirror, runs)]
websocket_urlpatterns = [
    route for feature in (dashboard, debugger, mirror) for route in feature.websocket_urlpatterns
]
