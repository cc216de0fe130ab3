"""JSON that the pages fetch. It is not part of the API, and may change with them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe

from agentweb.core.errors import CommandError
from agentweb.core.paced_socket import validated
from devices.screen import read_screen
from sessions_app.dashboard import history
from sessions_app.dashboard.questions import QUESTION, Question, Subject
from sessions_app.dashboard.trees import Tree, tree_and_listing_of
from sessions_app.models import Session, Snapshot


def as_json(view: Callable[..., dict[str, Any]]) -> Callable[..., JsonResponse]:
    @wraps(view)
    def respond(request: HttpRequest, **in_path: Any) -> JsonResponse:
        try:
            return JsonResponse(view(request, **in_path))
        except CommandError as refusal:
            return JsonResponse({"error": refusal.as_json()}, status=refusal.code.http_status)

    return respond


def question_in(request: HttpRequest) -> Question:
    return validated(QUESTION, {"ask": "tree", **request.GET.dict()})


@require_safe
@as_json
def steps_before(request: HttpRequest, session_id: str, step_id: int) -> dict[str, Any]:
    return history.latest_steps(get_object_or_404(Session, pk=session_id), before=step_id)


@require_safe
@as_json
def generation(request: HttpRequest, session_id: str, number: int) -> dict[str, Any]:
    return history.generation_json(get_object_or_404(Snapshot, session_id=session_id, generation=number))


@require_safe
@as_json
def ask_generation(request: HttpRequest, session_id: str, number: int) -> dict[str, Any]:
    snapshot = get_object_or_404(Snapshot, session_id=session_id, generation=number)
    tree, listing = tree_and_listing_of(snapshot)
    session = snapshot.session
    subject = Subject(tree, listing, None if session.closed_at else session_id, session.device.address)
    return subject.answer(question_in(request))


@require_POST
@as_json
def ask_dump(request: HttpRequest) -> dict[str, Any]:
    """The dump comes with each question, so none is ever stored."""
    return Subject(Tree(read_screen(request.body))).answer(question_in(request))
