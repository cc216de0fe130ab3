"""Finds an app by its display name, which Android's shell cannot tell."""

import re
from collections.abc import Callable

from agentweb.core.errors import Code, CommandError
from devices.screen.selectors import write_term
from sessions_app.flows.model import Request, Running

_ICON_MS = 1000


def is_display_name(text: str) -> bool:
    return (
        bool(re.search(r"\w", text))
        and len(text) <= 100
        and text.isprintable()
        and (" " in text or "." not in text)
    )


def with_packages(requests: list[Request]) -> Callable[[Running], None]:
    """Runs requests whose `package` is a display name."""

    def program(run: Running) -> None:
        for command, fields in requests:
            key = f"app:{fields['package']}"
            if key not in run.values:
                run.values[key] = _named_alike(run, fields["package"]) or _behind_icon(run, fields["package"])
            run.ask(command, **fields | {"package": run.values[key]})

    return program


def _named_alike(run: Running, name: str) -> str | None:
    """The only package that has the name, or each of its words, between its dots."""
    words = re.findall(r"\w+", name.lower())
    parts_of = {package: {*package.lower().split(".")} for package in run.ask("app list")["packages"]}
    alike = [package for package, parts in parts_of.items() if "".join(words) in parts or parts >= {*words}]
    return alike[0] if len(alike) == 1 else None


def _behind_icon(run: Running, name: str) -> str:
    """Opens it as a person would, from the home screen or else the list of all apps."""
    icon = write_term("text", name)
    run.ask("action home", settle=True)
    launcher = run.ask("app current")["package"]
    is_there = run.holds("wait exists", ref=icon, timeout_ms=_ICON_MS)
    if not is_there:
        run.ask("action swipe", direction="up", settle=True)
        is_there = run.holds("action scroll-to", ref=icon)
    if is_there:
        run.ask("action tap", ref=f"{icon} nth:1", settle=True)
        if (package := run.ask("app current")["package"]) not in (launcher, None):
            return str(package)
    message = f"No one package is named like {name!r}, and no icon of the launcher opens an app of that name."
    raise CommandError(Code.PACKAGE_NOT_FOUND, message, "Write its package, as `agentweb app list` gives it.")
