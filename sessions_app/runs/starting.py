"""The page that starts a run: of a flow that is pasted or uploaded, or of an earlier run's."""

import asyncio
import contextvars
import json
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from agentweb.core.database import in_thread
from agentweb.core.dispatch import execute
from agentweb.core.permissions import Role, caller_of, page_for
from agentweb.core.replies import Reply
from sessions_app.flows.reading import MAX_FLOW_BYTES, dialect_of
from sessions_app.flows.variables import SECRET_NAME
from sessions_app.models import Run, new_run_id
from sessions_app.runs import history, repeating

_LOOK_EVERY_S = 0.1

# The event loop keeps only a weak reference to a task.
_running: set[asyncio.Task[Reply]] = set()


@page_for(Role.OPERATOR)
@require_safe
@never_cache
def form(request: ASGIRequest) -> HttpResponse:
    context: dict[str, Any] = {"most_bytes": MAX_FLOW_BYTES, "secret_name": SECRET_NAME.pattern}
    if key := request.GET.get("again"):
        run = get_object_or_404(history.newest_first(), key=key.replace("\0", ""))
        kept = repeating.kept_of(run) if repeating.may_repeat(caller_of(request.scope), run) else None
        context |= {"run": run, "kept": kept, "kept_json": json.dumps(kept)}
    return render(request, "flows/new.html", context)


@page_for(Role.OPERATOR)
@require_POST
async def start(request: ASGIRequest) -> HttpResponseBase:
    """Answers once the run has begun. A request to the API would end its run when the page is left."""
    try:
        fields = {**json.loads(request.body), "run_id": (key := new_run_id())}
    except (ValueError, TypeError):
        return HttpResponse("The body is not a JSON object.", status=400, content_type="text/plain")
    is_task = dialect_of(str(fields.get("source_name"))) == "json"
    fields["task" if is_task else "script"] = fields.pop("text", "")
    running = execute("task json run" if is_task else "task script run", fields, caller_of(request.scope))
    # In a context of its own, since Django ends the request's threads with the request.
    _running.add(task := asyncio.create_task(running, context=contextvars.Context()))
    task.add_done_callback(_running.discard)
    while True:
        has_ended, _ = await asyncio.wait([task], timeout=_LOOK_EVERY_S)
        if await in_thread(Run.objects.filter(key=key).exists):
            return JsonResponse({"url": reverse("run", args=[key])})
        if has_ended:
            refusal = task.result()
            return HttpResponse(refusal.body, status=refusal.http_status, headers=refusal.headers())
