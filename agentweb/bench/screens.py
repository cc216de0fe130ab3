"""The screens to measure: those of the virtual phone's app, or the user's own."""

import re
from dataclasses import dataclass

from agentweb.cli.arguments import UsageError

FIXTURE_APP = "dev.agentweb.bench"
_APP = re.compile(r"([A-Za-z][\w.]*)(?:/([\w.$]+))?", re.ASCII)


@dataclass(frozen=True)
class Screen:
    name: str
    package: str
    activity: str | None
    # These two are each an element's id, its whole text or its whole description.
    anchor: str
    target: str | None
    link: str | None = None


def _fixture(name: str, activity: str, anchor: str) -> Screen:
    return Screen(name, FIXTURE_APP, f".{activity}Activity", anchor, "counter")


FIXTURES = {
    screen.name: screen
    for screen in (
        _fixture("quiet", "Quiet", "Quiet"),
        _fixture("list", "List", "chapters"),
        _fixture("nested-scroll", "NestedScroll", "volumes"),
        _fixture("alert", "Alert", "Keep counting?"),
        _fixture("system-surface", "SystemSurface", "The keyboard is up"),
        _fixture("stress", "Stress", "Stress"),
    )
}
DEEP = _fixture("deep", "Deep", "Deep button")


def chosen_fixtures(names: list[str]) -> list[Screen]:
    for name in names:
        if name not in FIXTURES:
            raise UsageError(f"Without --device, --screen takes one of {', '.join(FIXTURES)}.", "bench")
    return [FIXTURES[name] for name in dict.fromkeys(names or FIXTURES)]


def named_by_user(apps: list[str], anchors: list[str], targets: list[str]) -> list[Screen]:
    app_of = _pairs("--screen", apps)
    anchor_of = _pairs("--anchor", anchors)
    target_of = _pairs("--tap", targets)
    if not app_of:
        example = "--screen list=com.android.settings --anchor list=Settings"
        raise UsageError(f"With --device, name each screen's app and anchor: {example}", "bench")
    for name in (anchor_of | target_of).keys() - app_of.keys():
        raise UsageError(f"No --screen is called {name}.", "bench")
    screens = []
    for name, app in app_of.items():
        if not (parts := _APP.fullmatch(app)):
            raise UsageError(f"--screen {name}= takes PACKAGE or PACKAGE/ACTIVITY, not {app!r}.", "bench")
        if name not in anchor_of:
            raise UsageError(f"--screen {name} needs --anchor {name}=ID_OR_TEXT.", "bench")
        screens.append(Screen(name, parts[1], parts[2], anchor_of[name], target_of.get(name)))
    return screens


def _pairs(flag: str, given: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        name, _, value = pair.partition("=")
        if not (value and re.fullmatch(r"[\w-]{1,40}", name)):
            raise UsageError(f"With --device, {flag} takes NAME=VALUE, not {pair!r}.", "bench")
        if pairs.setdefault(name, value) != value:
            raise UsageError(f"{flag} names {name} twice.", "bench")
    return pairs
