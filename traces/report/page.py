"""A report as HTML. It uses Django's template language alone, so it needs no settings."""

import base64
import hashlib
from collections import defaultdict
from typing import Any

from django.template import Context, Engine, Library
from django.utils.html import format_html

from agentweb.core.assets import ASSETS
from traces.report.markdown import Address
from traces.report.model import Failure, Frame, Journey, Report
from traces.report.wording import duration

register = Library()
register.filter(duration)

_TONES = {
    **dict.fromkeys(("done", "passed"), "good"),
    **dict.fromkeys(("failed", "crashed", "invalid"), "bad"),
    **dict.fromkeys(("undetermined", "flaky", "refused", "retried"), "warn"),
}


@register.filter
def tone(state: str) -> str:
    return _TONES.get(state, "")


@register.filter
def step_of(journey: Journey, failure: Failure) -> object:
    return None if failure.step is None else journey.steps[failure.step]


@register.filter
def pictures_of(journey: Journey, failure: Failure) -> list[Frame]:
    return journey.pictures_of(failure)


@register.simple_tag(takes_context=True)
def image(context: Context, file: str, caption: str) -> str:
    address, embedded = context["address"].of(file), context["embedded"]
    if not address:
        return format_html('<span class="absent">{}</span>', "This picture is not in the report.")
    if file in embedded:
        # The script copies it from its first use, which halves the file.
        return format_html('<img data-same="{}" alt="{}">', file[:16], caption)
    if address.startswith("data:"):
        embedded.add(file)
        return format_html('<img id="p{}" src="{}" alt="{}">', file[:16], address, caption)
    return format_html('<img src="{}" alt="{}" loading="lazy">', address, caption)


def styles() -> str:
    names = ("tokens.css", "report.css", "slider.css")
    return "".join((ASSETS / "static/css" / name).read_text("utf-8") for name in names)


def script() -> str:
    return (ASSETS / "static/js/report.js").read_text("utf-8")


class _Addresses:
    """A template would call a bare function, with no argument."""

    def __init__(self, address: Address) -> None:
        self.of = address


def page(report: Report, address: Address, *, is_one_file: bool = False) -> bytes:
    """In a folder its styles are a file of their own, since Jenkins serves a page without inline ones."""
    journeys = report.worst_first()
    context: dict[str, Any] = {
        "report": report,
        "started": f"{report.started_at:%Y-%m-%d %H:%M} UTC",
        "journeys": journeys,
        "counts": report.counts.items(),
        "galleries": _galleries(report, journeys),
        "address": _Addresses(address),
        "embedded": set(),
    }
    if is_one_file:
        digest = base64.b64encode(hashlib.sha256(script().encode()).digest()).decode()
        context |= {"styles": styles(), "script": script(), "script_hash": digest}
    engine = Engine(dirs=[str(ASSETS / "templates")], builtins=[__name__])
    html = engine.get_template("report/index.html").render(Context(context, use_l10n=False, use_tz=False))
    return html.encode(errors="replace")


def _galleries(report: Report, as_shown: list[Journey]) -> list[dict[str, Any]]:
    """Each screenshot of a flow that ran in several variants, with its picture from each."""
    numbers = {id(journey): number for number, journey in enumerate(as_shown, 1)}
    variants, taken = defaultdict(list), defaultdict[tuple[str, str], dict[str, Any]](dict)
    for journey in filter(lambda each: each.variant, report.journeys):
        variants[journey.source].append(journey)
        for step in journey.steps:
            for picture in step.pictures:
                taken[journey.source, picture.title][journey.variant] = {"picture": picture, "step": step}
    return [
        {
            "title": title,
            "source": source,
            "failed": sum(cell["step"].went_wrong for cell in by_variant.values()),
            "cells": [
                {"journey": journey, "number": numbers[id(journey)], **by_variant.get(journey.variant, {})}
                for journey in variants[source]
            ],
        }
        for (source, title), by_variant in taken.items()
    ]
