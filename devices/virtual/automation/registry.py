"""How a JSON-RPC method is declared, and how it fails."""

import inspect
from collections.abc import Callable
from typing import NamedTuple, TypeVar, get_origin

from ..system.android import Android
from ..ui.views import View
from . import selectors
from .selectors import Match, Selector

NOT_FOUND = "androidx.test.uiautomator.UiObjectNotFoundException"
_JSON_TYPES: dict[object, tuple[type, ...]] = {float: (int, float), str: (str, type(None))}

LONGEST_LOG_ENTRY = 4000

Handler = TypeVar("Handler", bound=Callable[..., object])


class JavaError(Exception):
    def __init__(self, java_class: str, detail: str) -> None:
        self.java_class = java_class
        self.detail = detail


class Method(NamedTuple):
    handler: Callable[..., object]
    types: list[tuple[type, ...]]
    required: int
    is_input: bool

    def accepts(self, params: list[object]) -> bool:
        fitting = (isinstance(value, types) for value, types in zip(params, self.types, strict=False))
        return self.required <= len(params) <= len(self.types) and all(fitting)


METHODS: dict[str, list[Method]] = {}  # a name can be overloaded


def method(name: str, is_input: bool = False) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        parameters = list(inspect.signature(handler).parameters.values())[1:]
        types = [
            _JSON_TYPES.get(p.annotation, (get_origin(p.annotation) or p.annotation,)) for p in parameters
        ]
        required = sum(parameter.default is parameter.empty for parameter in parameters)
        METHODS.setdefault(name, []).append(Method(handler, types, required, is_input))
        return handler

    return register


def log(android: Android, level: str, tag: str, message: str) -> None:
    android.log.write(level, tag, message[:LONGEST_LOG_ENTRY], android.automation_pid)


def node_info(view: View) -> str:
    """A part of what `AccessibilityNodeInfo.toString` gives."""
    return (
        f"android.view.accessibility.AccessibilityNodeInfo; packageName: {view.package}; "
        f"className: {view.class_name}; text: {view.text or 'null'}; "
        f"contentDescription: {view.description or 'null'}; viewIdResName: {view.resource_id or 'null'}"
    )


def require(android: Android, selector: Selector) -> Match:
    fields = (f"{key.upper()}={value}" for key, value in selector.items() if key != "mask" and value != [])
    wanted = f"UiSelector[{', '.join(fields)}]"
    with android.lock:
        if not (match := selectors.find(android.frame(), selector)):
            raise JavaError(NOT_FOUND, wanted)
        if not selectors.is_plain(selector):
            log(
                android,
                "I",
                "QueryController",
                f"Matched selector: {wanted} <<==>> [{node_info(match.view)}]",
            )
        return match
