"""Which flow owns a span. The CLI asks this of the files on the caller's disk."""

from collections.abc import Mapping
from difflib import get_close_matches

from agentweb.core.errors import CommandError
from sessions_app.flows.headers import Headers
from traces.spans.codes import SpanCode

_OLDER_TAG = "sentry-"


def spans_of(headers: Headers) -> list[str]:
    tagged = [tag.removeprefix(_OLDER_TAG) for tag in headers.tags if tag.startswith(_OLDER_TAG)]
    return [*headers.spans, *tagged]


def owner_of(span: str, flows: Mapping[str, Headers], where: str) -> str:
    owners = [name for name, headers in flows.items() if span in spans_of(headers)]
    canonical = [name for name in owners if flows[name].measure == "canonical"]
    if len(chosen := canonical or owners) == 1:
        return chosen[0]
    if chosen:
        raise CommandError(
            SpanCode.SPAN_OWNER,
            f"{len(chosen)} flows own the span {span!r}: {', '.join(map(repr, chosen[:10]))}.",
            "Keep its header in one of them, or give exactly one `# @measure canonical`.",
            flows=chosen[:100],
        )
    known = {each.lower(): each for headers in flows.values() for each in spans_of(headers)}
    if close := get_close_matches(span.lower()[:200], known, 1):
        remediation = f"Did you mean {known[close[0]]!r}? Case matters."
    elif known:
        remediation = f"Those with a flow are {', '.join(map(repr, sorted(known.values())[:20]))}."
    else:
        remediation = (
            "Add `# @span NAME` to one flow, or name their folder with --flows. Hidden ones are skipped."
        )
    raise CommandError(
        SpanCode.SPAN_OWNER, f"No flow in {where!r} owns the span {span[:200]!r}.", remediation
    )
