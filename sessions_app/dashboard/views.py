"""The dashboard's pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from sessions_app.models import Session


def session_page(request: HttpRequest, session_id: str) -> HttpResponse:
    session = get_object_or_404(Session, pk=session_id)
    return render(request, "dashboard/workbench.html", {"session": session, "device": session.device})
