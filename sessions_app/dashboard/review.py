"""What the review pages need of the dashboard: the inspector on a stored tree, and word of changes."""

from typing import Any, cast

from django.http import Http404, HttpRequest
from django.urls import path
from django.views.decorators.http import require_safe

from agentweb.core.database import in_thread
from agentweb.core.paced_socket import PacedConsumer
from sessions_app.dashboard.data_views import as_json, question_in
from sessions_app.dashboard.questions import Subject
from sessions_app.dashboard.trees import tree_of
from traces.failures.bundles import REVIEW_GROUP
from traces.models import Trace
from traces.recording.recorder import group_of
from traces.recording.story import text_of


@require_safe
@as_json
def ask_stored_tree(request: HttpRequest, dump_file: str, windows_file: str = "") -> dict[str, Any]:
    # A file from a device is not masked, and never has these extensions.
    if not dump_file.endswith(".xml") or (windows_file and not windows_file.endswith(".txt")):
        raise Http404
    return Subject(tree_of(text_of(dump_file), text_of(windows_file))).answer(question_in(request))


class ReviewConsumer(PacedConsumer):
    """Tells a page when to draw itself again. That of a trace also hears of its new steps."""

    rereads = ("changed",)

    async def connect(self) -> None:
        trace = await in_thread(Trace.objects.filter(key=self.scope["url_route"]["kwargs"].get("key")).first)
        is_growing = trace and not trace.stopped_at
        await self.belong_to(REVIEW_GROUP, *([group_of(trace.root_id)] if trace and is_growing else []))
        await super().connect()
        # Something may have changed since the page was rendered.
        self.mark("changed")

    async def review_changed(self, event: dict[str, Any]) -> None:
        self.mark("changed")

    step_recorded = step_crashed = review_changed

    async def gather(self, stale: set[str]) -> dict[str, Any]:
        return {"changed": True}


urlpatterns = [
    path("review/trees/<str:dump_file>/ask", ask_stored_tree),
    path("review/trees/<str:dump_file>/<str:windows_file>/ask", ask_stored_tree),
]
websocket_urlpatterns = [
    path("ws/review/", cast(Any, ReviewConsumer.as_asgi())),
    path("ws/review/<slug:key>/", cast(Any, ReviewConsumer.as_asgi())),
]
