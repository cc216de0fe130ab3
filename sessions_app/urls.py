from django.urls import URLPattern, path

from sessions_app.dashboard import views

urlpatterns = [path("sessions/<str:session_id>/", views.session_page, name="session")]
websocket_urlpatterns: list[URLPattern] = []
