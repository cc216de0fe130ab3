"""What each command of an .ad flow asks of the command table. Strokes are in `ad_strokes`."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from devices.screen import ad_selectors
from sessions_app.flows import values
from sessions_app.flows.ad_words import Arguments, joined, search, selector
from sessions_app.flows.errors import MistakeError
from sessions_app.flows.model import Request
from sessions_app.flows.values import Check

Build = Callable[[Arguments], list[Request]]

# As long as an action waits for its target.
_TARGET_MS = 3000
# `is` asserts now, but a step here follows the last one within milliseconds, in the middle of its transition.
_TRANSITION_MS = 1000
_LIKE_A_TERM = re.compile(
    rf"""(?i)({"|".join(ad_selectors.TEXT_KEYS + ad_selectors.FLAG_KEYS)})=|\b\w++=["']"""
)
_STATES = ("editable", "selected", "checked", "focused")
_LOCATORS = ("text", "label", "value", "role", "id")
_SETTLING: dict[str, Check | None] = {
    "--settle": None,
    "--timeout": values.milliseconds,
}
# The pause keeps a keyboard from dropping characters. Here the text is set whole, and read back.
_TYPING: dict[str, Check | None] = {"--delay-ms": values.number(0, 10_000, whole=True)}
_FIND_ACTIONS = ("click", "press", "tap", "focus", "fill", "type", "exists", "wait", "list", "get")


class Command(NamedTuple):
    kind: str
    usage: str
    flags: dict[str, Check | None]
    build: Build


COMMANDS: dict[str, Command] = {}


def command(kind: str, usage: str, flags: dict[str, Check | None] | None = None) -> Callable[[Build], Build]:
    def declare(build: Build) -> Build:
        shared = _SETTLING if kind == "action" else {}
        COMMANDS[usage.split()[0]] = Command(kind, usage, shared | (flags or {}), build)
        return build

    return declare


def ask(name: str, **fields: Any) -> list[Request]:
    return [Request(name, {key: value for key, value in fields.items() if value is not None})]


def _is_display_name(text: str) -> bool:
    is_a_label = bool(re.search(r"\w", text)) and len(text) <= 100 and text.isprintable()
    return is_a_label and (" " in text or "." not in text)


def _app(name: Any) -> str:
    """A package, or else the name under an icon, which the app's commands look up."""
    if str(name).lower() == "settings":
        return "com.android.settings"
    return str(name if _is_display_name(str(name)) else values.package(name))


def _link_or_none(text: Any) -> str:
    return text and str(values.link(text))


def _component(text: Any) -> tuple[str, str]:
    package, _, name = str(text).rpartition("/")
    return package and values.package(package), values.activity_class(name)


@command(
    "app",
    "open APP [URL] [--relaunch] [--launch-url URL] [--activity C]",
    {"--relaunch": None, "--launch-url": _link_or_none, "--activity": _component},
)
def _open(args: Arguments) -> list[Request]:
    is_link = bool(args.rest and values.LINK.fullmatch(args.rest[0].text))
    package = None if is_link else args.take("app", _app)
    links = [link for link in (args.maybe(_link_or_none), args.flags.get("--launch-url")) if link]
    owner, activity = args.flags.get("--activity", ("", None))
    if not package and (activity or "--relaunch" in args.flags):
        raise args.misuse("--relaunch and --activity need an app.")
    if owner and _is_display_name(package or ""):
        package = owner
    if owner not in ("", package):
        raise args.misuse("The activity belongs to another app.")
    requests = ask("app force-stop", package=package) if "--relaunch" in args.flags else []
    if activity or not links:
        requests += ask("app launch", package=package, activity=activity)
    return requests + [
        request for link in links for request in ask("app deeplink", uri=link, package=package)
    ]


@command("app", "close [APP]")
def _close(args: Arguments) -> list[Request]:
    return ask("app force-stop", package=args.take("app", _app)) if args.rest else []


_PRESS_FLAGS: dict[str, Check | None] = {
    "--count": values.number(1, 200, whole=True),
    "--interval-ms": values.number(0, 10_000, whole=True),
    "--hold-ms": values.number(0, 30_000, whole=True),
    "--jitter-px": values.number(0, 100, whole=True),
    "--double-tap": None,
}


@command("action", "press TARGET", _PRESS_FLAGS)
@command("action", "click TARGET", _PRESS_FLAGS)
def _press(args: Arguments) -> list[Request]:
    hold_ms, is_double = args.flags.get("--hold-ms") or None, "--double-tap" in args.flags
    if hold_ms and is_double:
        raise MistakeError("A double tap cannot be held.", "Remove --hold-ms or --double-tap.")
    repeats = {
        name: args.flags.get(f"--{name.replace('_', '-')}") for name in ("count", "interval_ms", "jitter_px")
    }
    name = "action long-tap" if hold_ms else "action double-tap" if is_double else "action tap"
    return ask(name, ref=args.target(), duration_ms=hold_ms, **repeats)


@command("action", "longpress TARGET [MS]")
def _longpress(args: Arguments) -> list[Request]:
    duration_ms = args.last_number(values.duration, after=2 if args.is_at_point else 1)
    return ask("action long-tap", ref=args.target(), duration_ms=duration_ms)


def _fill_with(target: str, args: Arguments) -> list[Request]:
    text = args.all("text")
    if not text.text:
        return ask("action clear", ref=target)
    return ask("action set-text", ref=target, text=text.checked(values.words))


@command("action", "fill TARGET TEXT [--delay-ms N]", _TYPING)
def _fill(args: Arguments) -> list[Request]:
    return _fill_with(args.target(leaving=1), args)


@command("action", "type TEXT [--delay-ms N]", _TYPING)
def _type(args: Arguments) -> list[Request]:
    return ask("action type", text=args.all("text").checked(values.words))


def _showing(text: Any) -> str:
    return values.target(ad_selectors.PREFIX + ad_selectors.write("label", text, "*="))


@command("wait", "wait MS | SELECTOR [MS] | [text] WORDS [MS] | absent SELECTOR [MS] | stable [QUIET] [MS]")
def _wait(args: Arguments) -> list[Request]:
    if len(args.rest) == 1 and args.rest[0].is_number:
        return ask("wait time", duration_ms=args.take("time", values.milliseconds))
    form = args.keyword("text", "absent", "stable")
    if form == "stable":
        quiet_ms = args.maybe(values.number(1, 60_000, whole=True), 500)
        timeout_ms = args.maybe(values.milliseconds)
        if quiet_ms > (timeout_ms or 10_000):
            raise args.misuse("The screen is to hold still for longer than the wait lasts.")
        return ask("wait idle", quiet_ms=quiet_ms, timeout_ms=timeout_ms)
    timeout_ms = args.last_number(values.milliseconds)
    first = args.rest[0].text if args.rest else ""
    is_element = form == "absent" or (not form and (_LIKE_A_TERM.search(first) or re.match(r"@e\d", first)))
    target = _element(args) if is_element else args.all("text").checked(_showing)
    return ask("wait gone" if form == "absent" else "wait exists", ref=target, timeout_ms=timeout_ms)


def _element(args: Arguments) -> str:
    if args.is_at_point:
        raise args.misuse("A point is not an element.", args.rest[0].column)
    return args.target()


@command("wait", "is PREDICATE SELECTOR [VALUE]")
def _is(args: Arguments) -> list[Request]:
    predicates = values.one_of("a predicate", "exists", "absent", "visible", "hidden", *_STATES, "text")
    predicate = args.take("predicate", predicates)
    if predicate == "text":
        terms = [args.next("selector")]
        while len(args.rest) > 1 and re.match(r"\w+=|\|\|$", args.rest[0].written):
            terms.append(args.rest.pop(0))
        target = joined(terms).checked(selector)
        return ask("expect state", ref=target, text=args.all("value").text, timeout_ms=_TRANSITION_MS)
    if predicate in _STATES:
        return ask("expect state", ref=_element(args), state=predicate, timeout_ms=_TRANSITION_MS)
    name = "expect exists" if predicate in ("exists", "visible") else "expect gone"
    return ask(name, ref=_element(args), timeout_ms=_TRANSITION_MS)


def _read(target: str, args: Arguments, what: str = "") -> list[Request]:
    waits = [] if target.startswith("coords:") else ask("wait exists", ref=target, timeout_ms=_TARGET_MS)
    attribute = "text" if (what or _text_or_attrs(args)) == "text" else None
    return waits + ask("ui get", ref=target, attribute=attribute)


def _text_or_attrs(args: Arguments) -> str:
    return str(args.take("kind of value", values.one_of("text or attrs", "text", "attrs")))


@command("ui", "get text|attrs TARGET")
def _get(args: Arguments) -> list[Request]:
    what = _text_or_attrs(args)
    return _read(args.target(), args, what)


@command(
    "action", "find [LOCATOR] QUERY [ACTION] [VALUE] [--first | --last]", {"--first": None, "--last": None}
)
def _find(args: Arguments) -> list[Request]:
    if len(args.flags) > 1:
        raise args.misuse("--first and --last contradict each other.")
    locator = (len(args.rest) > 1 and args.keyword(*_LOCATORS)) or "any"
    pick = "1" if "--first" in args.flags else "-1" if args.flags else ""
    query = args.next("query")
    target = query.checked(lambda text: search(locator, text, pick))
    actions = values.one_of("an action of find", *_FIND_ACTIONS, "get text", "get attrs")
    action, _, what = args.maybe(actions, "click").partition(" ")
    if action == "fill":
        return _fill_with(target, args)
    if action == "type":
        return ask("action type", ref=target, text=args.all("text").checked(values.words))
    if action == "get":
        return _read(target, args, what)
    if action == "list":
        return ask(
            "ui find",
            ref=target if pick else ad_selectors.PREFIX + ad_selectors.write(locator, query.text, "*="),
        )
    if action == "exists":
        return ask("expect exists", ref=target, timeout_ms=_TRANSITION_MS)
    if action == "wait":
        return ask("wait exists", ref=target, timeout_ms=args.maybe(values.milliseconds))
    return ask("action tap", ref=target)


def _plain(kind: str, usage: str, name: str) -> None:
    command(kind, usage)(lambda args: ask(name))


_plain("action", "back", "action back")
_plain("action", "home", "action home")
_plain("action", "app-switcher", "action recents")
_plain("app", "appstate", "app current")


@command("action", "keyboard status|get|dismiss|enter|return")
def _keyboard(args: Arguments) -> list[Request]:
    actions = values.one_of("an action of keyboard", "status", "get", "dismiss", "enter", "return")
    action = args.maybe(actions, "status")
    if action in ("enter", "return"):
        return ask("action key", key="enter")
    return ask("action keyboard dismiss" if action == "dismiss" else "action keyboard status")


@command(
    "ui",
    "snapshot [-i] [--raw] [-d N] [-s SCOPE]",
    {
        "-i": None,
        "--raw": None,
        "-d": values.number(0, 1000, whole=True),
        "-s": lambda text: search("any", text, "1"),
    },
)
def _snapshot(args: Arguments) -> list[Request]:
    mode = "full" if "--raw" in args.flags else None
    narrowed = {"interactive": "-i", "depth": "-d", "scope": "-s"}
    return ask("ui snapshot", mode=mode, **{field: args.flags.get(flag) for field, flag in narrowed.items()})


@command("ui", "screenshot [PATH]")
def _screenshot(args: Arguments) -> list[Request]:
    return ask("ui screenshot", save_as=args.maybe(values.words))


@command("action", "react-native dismiss-overlay")
def _react_native(args: Arguments) -> list[Request]:
    args.take("action", values.one_of("an action of react-native", "dismiss-overlay"))
    return ask("action dismiss-overlay")
