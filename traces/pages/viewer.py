"""The viewer of a trace or a bundle. Its steps come as JSON, and the chosen one as HTML."""

import io
import json
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_safe
from PIL import Image

from agentweb.core.errors import CommandError
from agentweb.core.permissions import caller_of
from agentweb.core.verdicts import ExitCode
from devices.parsers.logcat import parse_line
from traces.failures import inbox
from traces.history import comparison, markdown
from traces.history.attachments import picture_in
from traces.history.verdicts import FAILED_STEP, refusals_of
from traces.models import Bundle, Failure, Step, Trace
from traces.network.pages import about_step
from traces.recording import lookup
from traces.recording.lookup import Named
from traces.recording.story import (
    error_of,
    is_event,
    log_of,
    outcome_of,
    reply_of,
    screen_lines,
    screen_of,
    step_outcome,
    target_of,
    toasts_of,
)
from traces.store import files
from traces.store.access import require_readable

# A page stays quick with this many rows. Of a longer history, it shows those around the chosen step.
MOST_STEPS = 5000
_LOG_LINES = 500
_REPLY_CHARS = 40_000
_OCCURRENCES = 12
_THUMBNAIL = (160, 160)


def _named(key: str) -> Named:
    try:
        return lookup.find(key)
    except CommandError:
        raise Http404 from None


def step_at(named: Named, place: int) -> Step:
    return get_object_or_404(named.trace.all_steps(), number=named.trace.number_at(min(place, 2**31 - 1)))


def _opening_step(named: Named) -> Step | None:
    """The failure that says most, else the first that did not work, else the last step."""
    steps = named.trace.all_steps()
    with_bundle = steps.filter(bundles__kind__in=[Bundle.Kind.CHECK, Bundle.Kind.CRASH, Bundle.Kind.ANR])
    unsure = steps.filter(exit_code=ExitCode.UNDETERMINED)
    return (
        named.step()
        or with_bundle.first()
        or steps.filter(FAILED_STEP).first()
        or unsure.first()
        or steps.last()
    )


@require_safe
@never_cache
def failure_page(request: HttpRequest, key: str) -> HttpResponse:
    return HttpResponseRedirect(f"/bundles/{_named(key).bundle}/")


@require_safe
@never_cache
def page(request: HttpRequest, key: str, place: int | None = None) -> HttpResponse:
    named = _named(key)
    step = _opening_step(named) if place is None else step_at(named, place)
    return render(request, "review/viewer.html", _context(named, step))


@require_safe
@never_cache
def step_parts(request: HttpRequest, key: str, place: int) -> HttpResponse:
    named = _named(key)
    return render(request, "review/parts/step.html", _context(named, step_at(named, place)))


@require_safe
@never_cache
def step_list(request: HttpRequest, key: str, first: int) -> JsonResponse:
    return listed_steps(_named(key).trace, first)


def listed_steps(trace: Trace, first: int) -> JsonResponse:
    columns = (
        *("number", "command", "route", "request", "headline", "exit_code", "crashed", "error_code"),
        *("in_browser", "elapsed_ms", "after_frame_file", "before_frame_file"),
    )
    wanted = trace.all_steps().filter(number__gte=trace.number_at(min(first, 2**31 - 1)))
    rows = list(wanted.values(*columns)[: MOST_STEPS + 1])
    steps = [
        {
            "place": trace.place_of(row["number"]),
            "command": row["command"],
            "target": target_of(row["request"])[:100],
            "headline": row["headline"][:160],
            "outcome": outcome_of(
                row["exit_code"],
                row["crashed"],
                row["error_code"],
                event=is_event(row["command"], row["route"]),
            ),
            "by_person": row["in_browser"],
            "ms": round(row["elapsed_ms"]),
            "frame": row["after_frame_file"] or row["before_frame_file"],
        }
        for row in rows[:MOST_STEPS]
    ]
    crashed = map(trace.place_of, trace.all_steps().filter(crashed=True).values_list("number", flat=True))
    return JsonResponse({"steps": steps, "more": len(rows) > MOST_STEPS, "crashed": list(crashed)})


@require_safe
@cache_control(private=True, max_age=31_536_000, immutable=True)
def picture(request: ASGIRequest, name: str) -> HttpResponse:
    """Its name is its content's hash, so a browser may keep it for ever."""
    require_readable(caller_of(request.scope), name.replace("\0", ""))
    return picture_reply(name, is_small="small" in request.GET)


def picture_reply(name: str, *, is_small: bool) -> HttpResponse:
    try:
        content = files.get(name)
        image = Image.open(io.BytesIO(content), formats=["JPEG", "PNG"])
        if not is_small:
            return HttpResponse(content, content_type=image.get_format_mimetype())
        image.thumbnail(_THUMBNAIL)
        small = HttpResponse(content_type="image/jpeg")
        image.convert("RGB").save(small, "JPEG", quality=80)  # type: ignore[arg-type]
    except (CommandError, OSError, Image.DecompressionBombError):
        raise Http404 from None
    return small


def _context(named: Named, step: Step | None) -> dict[str, Any]:
    """`story`, plus what a shared link must not show: comments, people and other occurrences."""
    trace, key = named.trace, (named.bundle or named.trace).key
    here = named.bundle
    if step and not (here and here.step_id == step.pk):
        here = step.bundles.select_related("failure").first()
    others = here.failure.bundles.select_related("trace") if here and here.failure else None
    comments = inbox.comments_on(trace, named.failure)
    return story(named, step, here) | {
        "base": f"/{'bundles' if named.bundle else 'traces'}/{key}/",
        "steps_at": f"/review/{key}",
        "files_at": "/review",
        "failure": named.failure,
        "occurrences": None if others is None else others.order_by("-pk")[:_OCCURRENCES],
        "statuses": Failure.Status.choices,
        "people": inbox.people(),
        "baseline": comparison.last_passing(trace) if trace.verdict != "passed" else None,
        "comments": [{"row": each, "place": inbox.place_in(trace, each)} for each in comments],
    }


def story(named: Named, step: Step | None, bundle_of_step: Bundle | None) -> dict[str, Any]:
    """What happened at a step. It holds nothing from outside the trace, so a shared link may show it."""
    place = named.trace.place_of(step.number) if step else 0
    context = {
        "trace": named.trace,
        "refusals": refusals_of(named.trace),
        "bundle": named.bundle,
        "key": (named.bundle or named.trace).key,
        "place": place,
        "first_place": max(1, place - MOST_STEPS + 500),
    }
    return context | (_about(named.trace, step, bundle_of_step) if step else {})


def _about(trace: Trace, step: Step, bundle: Bundle | None) -> dict[str, Any]:
    sides = _sides(step, bundle)
    # A step that only looked shows what has changed since the screen was last seen.
    old = step.tree_files("before")
    with_a_screen = trace.all_steps().exclude(after_dump_file="", before_dump_file="")
    if not old and (earlier := with_a_screen.filter(number__lt=step.number).last()):
        old = earlier.tree_files("after") or earlier.tree_files("before")
    screens = screen_of(old), screen_of(step.tree_files("after"))
    log_file = (bundle and bundle.log_file) or step.log_file
    log = log_of(log_file).split("\n")[-_LOG_LINES - 1 : -1]
    reply = reply_of(step)
    picture = picture_in(reply)
    # An archive does not carry them.
    compared = picture if picture and files.exists(picture.file) else None
    both = compared.model_dump() if compared and compared.baseline_file else None
    return {
        "step": step,
        "outcome": step_outcome(step),
        "target": target_of(step.request),
        "error": error_of(step),
        "warning": reply.get("warning"),
        "toasts": toasts_of(reply),
        "sides": json.dumps({"sides": sides, "touches": step.touches, "compared": both}),
        "accept": (compared and compared.command) or None,
        "changes": comparison.changed_lines(*map(screen_lines, screens)) if all(screens) else None,
        "request_json": json.dumps(step.request, indent=2, ensure_ascii=False),
        "reply_json": json.dumps(reply, indent=2, ensure_ascii=False)[:_REPLY_CHARS],
        "log": [parse_line(line) or {"message": line} for line in log],
        "log_file": log_file,
        "network": about_step(trace, step),
        "here": bundle,
        "app": bundle and markdown.app_line(bundle),
        "device": markdown.device_line(trace.device_facts),
    }


def _sides(step: Step, bundle: Bundle | None) -> list[dict[str, Any]]:
    sides = [
        {"name": "Before", "tree": step.tree_files("before"), "picture": step.before_frame_file},
        {"name": "After", "tree": step.tree_files("after"), "picture": step.after_frame_file},
    ]
    if not (step.before_dump_file or step.touches or step.before_frame_file):
        sides[1]["name"] = "Screen"
    if bundle and (bundle.dump_file or bundle.picture_file):
        name = "Screen" if bundle.kind == Bundle.Kind.REQUESTED else "At the failure"
        sides[1] = {"name": name, "tree": bundle.tree_files(), "picture": bundle.picture_file}
    return [side for side in sides if side["tree"] or side["picture"]]


@require_safe
@never_cache
def compare_page(request: HttpRequest, key: str, baseline_key: str) -> HttpResponse:
    trace, baseline = _named(key).trace, _named(baseline_key).trace
    found = comparison.first_difference(trace, baseline)
    pairs = ((baseline, found.baseline_step), (trace, found.step)) if found else ()
    context = {
        "trace": trace,
        "baseline": baseline,
        "found": found,
        "changes": found and found.tree_diff(),
        "marked_file": found and found.picture_file(),
        "columns": [
            {
                "trace": each,
                "step": step,
                "place": step and each.place_of(step.number),
                "target": step and target_of(step.request),
                "outcome": step and step_outcome(step),
                "picture": step and found and found.frame_of(step),
            }
            for each, step in pairs
        ],
    }
    return render(request, "review/compare.html", context)
