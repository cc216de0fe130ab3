from django.urls import include, path

from agentweb.web import refusals

urlpatterns = [
    path(f"{refusals.API_PREFIX[1:]}/", include("agentweb.web.api")),
    path("", include("agentweb.accounts.urls")),
    path("", include("traces.urls")),
    path("", include("sessions_app.urls")),
    path("", include("sessions_app.dashboard.review")),
    path("", include("sessions_app.mirror.urls")),
    path("", include("sessions_app.runs.pages")),
]

handler404 = refusals.not_found
handler500 = refusals.server_error
