from django.urls import include, path

from agentweb.web import refusals

urlpatterns = [
    path(f"{refusals.API_PREFIX[1:]}/", include("agentweb.web.api")),
    path("", include("agentweb.accounts.urls")),
    path("", include("traces.urls")),
    path("", include("sessions_app.urls")),
]

handler404 = refusals.not_found
handler500 = refusals.server_error
