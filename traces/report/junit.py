"""A report as JUnit XML, within the schema of Jenkins's xUnit plugin (junit-10.xsd)."""

import re
from collections import Counter
from itertools import groupby
from pathlib import PurePath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from traces.report.markdown import Address
from traces.report.model import Failure, Journey, Report

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(report: Report, address: Address | None = None) -> bytes:
    """A suite for each file, and a case for each of its variants. What could not be judged is an error."""
    totals = _totals(report.journeys)
    del totals["skipped"]
    root = _element(None, "testsuites", name="agentweb", **totals | {"time": _seconds(report.elapsed_ms)})
    for source, group in groupby(report.journeys, lambda journey: journey.source):
        journeys = list(group)
        name, file = class_name(source), {"file": source} if source else {}
        suite = _element(root, "testsuite", name=name, **file, **_totals(journeys))
        if builds := dict.fromkeys(build for journey in journeys for build in journey.builds):
            properties = _element(suite, "properties")
            for build in builds:
                _element(properties, "property", name="build", value=build)
        for journey in journeys:
            _add_case(suite, name, journey, address)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def class_name(source: str) -> str:
    """Jenkins takes what follows the last dot for the class, and the rest for its package."""
    path = PurePath(source)
    names = [name for name in (*path.parent.parts, path.stem) if name not in (path.anchor, "..")]
    return ".".join(name.replace(".", "_") for name in names) or "trace"


def _seconds(ms: float | None) -> str:
    return f"{(ms or 0) / 1000:.3f}"


def _totals(journeys: list[Journey]) -> dict[str, object]:
    outcomes = Counter(journey.outcome for journey in journeys)
    return {
        "tests": len(journeys),
        "failures": outcomes["failed"],
        "errors": outcomes["undetermined"] + outcomes["invalid"],
        "skipped": outcomes["skipped"],
        "time": _seconds(sum(journey.elapsed_ms or 0 for journey in journeys)),
    }


def _add_case(suite: Element, name: str, journey: Journey, address: Address | None) -> None:
    case = _element(suite, "testcase", name=journey.title, classname=name, time=_seconds(journey.elapsed_ms))
    if journey.outcome == "skipped":
        _element(case, "skipped", message=" ".join(journey.notes))
        return
    if journey.went_wrong:
        tag = "failure" if journey.outcome == "failed" else "error"
        _element(case, tag, _text(journey), **_message_and_type(journey))
    for attempt in journey.earlier_attempts:
        tag = "flakyFailure" if journey.outcome == "flaky" else "rerunFailure"
        _element(_element(case, tag, **_message_and_type(attempt)), "stackTrace", _text(attempt))
    pictures = [
        frame.file for attempt, failure in journey.first_failures for frame in attempt.pictures_of(failure)
    ]
    # GitLab shows only the first, so a screenshot check leads with its difference.
    attached = [f"[[ATTACHMENT|{path}]]" for file in pictures[::-1] if address and (path := address(file))]
    # A line from the app must not name a file for the CI server to publish.
    notes = [note.replace("[[ATTACHMENT|", "[[ATTACHMENT ") for note in journey.notes]
    if lines := attached + ([] if journey.went_wrong else notes):
        _element(case, "system-out", "\n".join(lines))


def _message_and_type(journey: Journey) -> dict[str, str]:
    first = journey.failures[0] if journey.failures else Failure(title=f"It {journey.verb}.")
    return {"message": first.title, "type": first.code or journey.outcome}


def _text(journey: Journey) -> str:
    return "\n".join([*(failure.text for failure in journey.failures), *journey.notes])


def _element(parent: Element | None, tag: str, text: str = "", /, **named: object) -> Element:
    element = Element(tag, {key: _NOT_XML.sub("\ufffd", str(value)) for key, value in named.items()})
    element.text = _NOT_XML.sub("\ufffd", text) or None
    if parent is not None:
        parent.append(element)
    return element
