"""What a shared link opens: the viewer, on one bundle and the steps that led to it."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentweb.accounts.access import shares
from agentweb.accounts.models import Share
from agentweb.core.permissions import page_for
from sessions_app.dashboard.review import ask_stored_tree
from traces.history.archive.bundle_zip import last_steps_of
from traces.history.attachments import picture_in
from traces.models import Step, Trace
from traces.pages import viewer
from traces.recording.lookup import Named
from traces.recording.story import reply_of
from traces.store import files

View = Callable[..., HttpResponse]

_FILE_COLUMNS = [field.name for field in Step._meta.fields if field.name.endswith("_file")]


class Opened:
    def __init__(self, share: Share, secret: str) -> None:
        self.share, self.root = share, f"/shared/{secret}"
        self.named = Named(last_steps_of(share.bundle), share.bundle)

    def context(self, place: int | None) -> dict[str, Any]:
        step = self.share.bundle.step if place is None else viewer.step_at(self.named, place)
        own = self.share.bundle if step == self.share.bundle.step else None
        where = {"base": f"{self.root}/", "steps_at": self.root, "files_at": self.root}
        return viewer.story(self.named, step, own) | where | {"share": self.share}

    def require_own(self, *names: str) -> None:
        rows = self.named.trace.all_steps().values_list(*_FILE_COLUMNS)
        if not set(names) <= self.share.bundle.file_names().union(*rows, self._compared()) | {""}:
            raise Http404

    def _compared(self) -> Iterator[str]:
        """The pictures of its screenshot checks. An imported reply could name any stored file."""
        if self.named.trace.kind != Trace.Kind.IMPORTED:
            for step in self.named.trace.all_steps().filter(command="expect screenshot"):
                if picture := picture_in(reply_of(step)):
                    yield from (picture.file, picture.baseline_file, picture.difference_file)


def _by_link(view: View) -> View:
    @page_for(None)
    @require_safe
    @never_cache
    @wraps(view)
    def opened(request: HttpRequest, secret: str, **in_path: Any) -> HttpResponse:
        response = view(request, Opened(shares.opened_by(secret), secret), **in_path)
        response["X-Robots-Tag"] = "noindex"
        return response

    return opened


@_by_link
def page(request: HttpRequest, opened: Opened, place: int | None = None) -> HttpResponse:
    return render(request, "review/viewer.html", opened.context(place))


@_by_link
def step_parts(request: HttpRequest, opened: Opened, place: int) -> HttpResponse:
    return render(request, "review/parts/step.html", opened.context(place))


@_by_link
def step_list(request: HttpRequest, opened: Opened, first: int) -> HttpResponse:
    return viewer.listed_steps(opened.named.trace, first)


@_by_link
def picture(request: HttpRequest, opened: Opened, name: str) -> HttpResponse:
    opened.require_own(name)
    return viewer.picture_reply(name, is_small="small" in request.GET)


@_by_link
def tree(request: HttpRequest, opened: Opened, dump_file: str, windows_file: str = "") -> HttpResponse:
    opened.require_own(dump_file, windows_file)
    return ask_stored_tree(request, dump_file=dump_file, windows_file=windows_file)


@_by_link
def log(request: HttpRequest, opened: Opened, name: str) -> HttpResponse:
    opened.require_own(name)
    return HttpResponse(files.get(name), content_type="text/plain; charset=utf-8")
