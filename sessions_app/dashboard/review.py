"""The inspector on a stored tree, for the review pages."""

from typing import Any

from django.http import Http404, HttpRequest
from django.views.decorators.http import require_safe

from sessions_app.dashboard.data_views import as_json, question_in
from sessions_app.dashboard.questions import Subject
from sessions_app.dashboard.trees import tree_of
from traces.recording.story import text_of


@require_safe
@as_json
def ask_stored_tree(request: HttpRequest, dump_file: str, windows_file: str = "") -> dict[str, Any]:
    # A file from a device is not masked, and never has these extensions.
    if not dump_file.endswith(".xml") or (windows_file and not windows_file.endswith(".txt")):
        raise Http404
    return Subject(tree_of(text_of(dump_file), text_of(windows_file))).answer(question_in(request))
